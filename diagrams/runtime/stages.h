/* The arithmetic of a Runge-Kutta step. The scheduler uses it with any size and tableau. A model's own
   loop of fixed steps uses it with constant ones, which the compiler then unrolls. */
#ifndef BT_STAGES_H
#define BT_STAGES_H

/* to = x + h·Σ weights·k, over the first `stages` slopes, which lie n + 1 apart. */
static inline void add_slopes(int64_t n, double *restrict to, const double *restrict x, double h,
                              const double *weights, const double *restrict k, int stages) {
    for (int64_t i = 0; i < n; i++) to[i] = x[i];
    for (int j = 0; j < stages; j++)
        if (weights[j] != 0)
            for (int64_t i = 0; i < n; i++) to[i] += h * weights[j] * k[j * (n + 1) + i];
}

#endif
