/* Banded LU with row pivoting. A dense matrix is the case whose band is as wide as it. */

/* Row i holds the columns from i - below on. Pivoting can widen the band above by `below`. */
static inline int64_t band_width(const Band *b) { return 2 * b->below + b->above + 1; }
static int64_t band_size(const Band *b) { return b->size * (band_width(b) + 2); }
static inline double *band_row(const Band *b, double *m, int64_t i) { return m + i * band_width(b) + b->below - i; }
static inline int64_t band_end(const Band *b, int64_t i) { return i < b->size ? i + 1 : b->size; }

/* Columns this far apart share no row, so one directional derivative gives them all. */
static int64_t band_groups(const Band *b) { return band_end(b, b->below + b->above); }

static void band_seed(const Band *b, int64_t group, double *direction, double value) {
    for (int64_t j = group; j < b->size; j += band_groups(b)) direction[b->order[j]] = value;
}

static void band_store(const Band *b, double *m, int64_t group, const double *derivative) {
    for (int64_t j = group; j < b->size; j += band_groups(b))
        for (int64_t i = j > b->above ? j - b->above : 0; i < band_end(b, j + b->below); i++)
            band_row(b, m, i)[j] = derivative[b->order[i]];
}

/* Returns -1, or the unknown at which the matrix is singular. */
static int64_t band_factor(const Band *b, double *m) {
    double *pivots = m + b->size * band_width(b);
    for (int64_t k = 0; k < b->size; k++) {
        int64_t rows = band_end(b, k + b->below), columns = band_end(b, k + b->below + b->above), best = k;
        for (int64_t i = k + 1; i < rows; i++)
            if (fabs(band_row(b, m, i)[k]) > fabs(band_row(b, m, best)[k])) best = i;
        pivots[k] = (double)best;
        double *top = band_row(b, m, k), *other = band_row(b, m, best);
        for (int64_t j = k; j < columns && best != k; j++) swap(top + j, other + j);
        if (top[k] == 0 || !finite_value(top[k])) return b->order[k];
        for (int64_t i = k + 1; i < rows; i++) {
            double *row = band_row(b, m, i), factor = row[k] /= top[k];
            if (factor == 0) continue;
            int64_t j = k + 1;
            for (; j + 4 <= columns; j += 4) *(v4 *)(row + j) -= factor * *(const v4 *)(top + j);
            for (; j < columns; j++) row[j] -= factor * top[j];
        }
    }
    return -1;
}

static void band_solve(const Band *b, double *m, double *vector) {
    double *pivots = m + b->size * band_width(b), *y = pivots + b->size;
    for (int64_t i = 0; i < b->size; i++) y[i] = vector[b->order[i]];
    for (int64_t k = 0; k < b->size; k++) {
        swap(y + k, y + (int64_t)pivots[k]);
        for (int64_t i = k + 1; i < band_end(b, k + b->below); i++) y[i] -= band_row(b, m, i)[k] * y[k];
    }
    for (int64_t i = b->size - 1; i >= 0; i--) {
        const double *row = band_row(b, m, i);
        for (int64_t j = i + 1; j < band_end(b, i + b->below + b->above); j++) y[i] -= row[j] * y[j];
        vector[b->order[i]] = y[i] /= row[i];
    }
}
