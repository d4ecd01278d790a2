/* Small things that every part of the scheduler uses. */

#ifndef MODEL /* an FMU has one model, and naming it lets the compiler drop what that one does not need */
#define MODEL(r) ((r)->model)
#endif

#define EPSILON 2.220446049250313e-16
#define TRY(call)                           \
    do {                                    \
        Status failure_ = (call);           \
        if (failure_) return failure_;      \
    } while (0)

static inline double least(double a, double b) { return b < a ? b : a; }
static inline double most(double a, double b) { return b > a ? b : a; }
static inline int finite_value(double a) { return fabs(a) < INFINITY; }
static inline void copy(double *to, const double *from, int64_t n) { memcpy(to, from, (size_t)n * sizeof *to); }
static inline void clear(double *to, int64_t n) { memset(to, 0, (size_t)n * sizeof *to); }

static inline void swap(double *a, double *b) {
    double kept = *a;
    *a = *b, *b = kept;
}

static inline int all_finite(const double *values, int64_t n) {
    bits4 finite = ~(bits4){0};
    for (; n >= 4; n -= 4, values += 4) finite &= (bits4)(BT_ABS(*(const v4 *)values) < INFINITY);
    int all = BT_EVERY(finite);
    while (n--) all &= finite_value(values[n]);
    return all;
}

/* Times within this of t are t: three periods of 0.1 s end where one of 0.3 s does. */
static inline double tolerance(const Run *r, double t) {
    return most(r->now.slack, 32 * EPSILON * most(fabs(t), fabs(r->now.start)));
}

static inline int reached(const Run *r, double t, double target) { return target <= t + tolerance(r, t); }

static inline Status blame(Run *r, Status status, int64_t culprit) {
    r->now.culprit = culprit;
    return status;
}

/* Note where to look for the signal that is NaN or infinite. */
static Status not_finite(Run *r, double t, const double *x) {
    r->now.fault_time = t;
    if (x != r->trial) copy(r->trial, x, MODEL(r)->states);
    return BT_NOT_FINITE;
}
