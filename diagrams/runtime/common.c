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

static double least(double a, double b) { return b < a ? b : a; }
static double most(double a, double b) { return b > a ? b : a; }
static int finite_value(double a) { return fabs(a) < INFINITY; }
static void copy(double *to, const double *from, int64_t n) { memcpy(to, from, (size_t)n * sizeof *to); }
static void clear(double *to, int64_t n) { memset(to, 0, (size_t)n * sizeof *to); }

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b, *b = kept;
}

static int all_finite(const double *values, int64_t n) {
    int all = 1;
    for (int64_t i = 0; i < n; i++) all &= finite_value(values[i]);
    return all;
}

/* Times within this of t are t: three periods of 0.1 s end where one of 0.3 s does. */
static double tolerance(const Run *r, double t) {
    return most(r->now.slack, 32 * EPSILON * most(fabs(t), fabs(r->now.start)));
}

static int reached(const Run *r, double t, double target) { return target <= t + tolerance(r, t); }

static Status blame(Run *r, Status status, int64_t culprit) {
    r->now.culprit = culprit;
    return status;
}

/* Note where to look for the signal that is NaN or infinite. */
static Status not_finite(Run *r, double t, const double *x) {
    r->now.fault_time = t;
    if (x != r->trial) copy(r->trial, x, MODEL(r)->states);
    return BT_NOT_FINITE;
}
