/* Evaluating the model at a point: read the delays, solve the algebraic loops, call the equations. */

static inline void call(Run *r, Equations *f, double t, const double *x, double *out) { f(t, x, r->v, r->tables, out); }

static double residual_size(Run *r, double t, const double *x, double *residuals) {
    double sum = 0;
    call(r, MODEL(r)->residuals, t, x, residuals);
    for (int64_t i = 0; i < MODEL(r)->unknowns; i++) sum += residuals[i] * residuals[i];
    return sum;
}

static double *loop_matrix(const Run *r) { return r->loop_work + 3 * MODEL(r)->unknowns; }

static int factor_loops(Run *r, double t, const double *x) {
    const Model *m = MODEL(r);
    const Band *band = &m->loop_band;
    double *direction = r->v + m->at_direction + m->states + m->inputs, *column = r->loop_work;
    clear(loop_matrix(r), band_size(band));
    for (int64_t group = 0; group < band_groups(band); group++) {
        band_seed(band, group, direction, 1);
        call(r, m->loop_tangent, t, x, column);
        band_seed(band, group, direction, 0);
        band_store(band, loop_matrix(r), group, column);
    }
    int64_t singular = band_factor(band, loop_matrix(r));
    if (singular >= 0) r->now.culprit = singular;
    return singular < 0;
}

/* Whether a change of the unknowns is lost in the rounding of the signals that they are worked out from. */
static int is_rounding(Run *r, double t, const double *x, const double *change) {
    double largest = 0;
    call(r, MODEL(r)->signal_values, t, x, r->out);
    for (int64_t i = 0; i < MODEL(r)->signals; i++) largest = most(largest, fabs(r->out[i]));
    for (int64_t i = 0; i < MODEL(r)->unknowns; i++)
        if (!(fabs(change[i]) <= 64 * EPSILON * largest)) return 0;
    return finite_value(largest);
}

/* Newton's method from the present unknowns, halving any step that makes the residuals worse. */
static int newton(Run *r, double t, const double *x) {
    int64_t n = MODEL(r)->unknowns;
    double *z = r->v + MODEL(r)->at_unknown, *change = r->loop_work + n, *from = change + n;
    double size = residual_size(r, t, x, change);
    for (int iteration = 0; iteration < 50; iteration++) {
        if (!factor_loops(r, t, x)) return 0;
        band_solve(&MODEL(r)->loop_band, loop_matrix(r), change);
        copy(from, z, n);
        double worst = 0;
        for (int64_t i = 0; i < n; i++) {
            double relative = fabs(change[i]) / (1e-14 + 1e-10 * fabs(z[i]));
            if (!(relative <= worst) && worst == worst) worst = relative, r->now.culprit = i;
        }
        /* Within an instant, a comparison that has just turned must not be turned back by rounding. */
        if (iteration == 0 && t == r->now.t && worst <= 0.1 && is_rounding(r, t, x, change)) return 1;
        for (int64_t i = 0; i < n; i++) z[i] -= change[i];
        if (worst <= 1) return 1;
        double before = size, fraction = 1;
        while (!((size = residual_size(r, t, x, r->loop_work)) < before)) {
            if ((fraction /= 2) < 1e-9) return worst <= 1e3 || is_rounding(r, t, x, change);
            for (int64_t i = 0; i < n; i++) z[i] = from[i] - fraction * change[i];
        }
        copy(change, r->loop_work, n);
    }
    return 0;
}

static Status solve_loops(Run *r, double t, const double *x) {
    static const double guesses[] = {0, 1, -1, 0.1, 10, -10, 1e3, -1e3, 1e6};
    enum { GUESSES = sizeof guesses / sizeof *guesses };
    int64_t n = MODEL(r)->unknowns;
    double *z = r->v + MODEL(r)->at_unknown, *last = loop_matrix(r) + band_size(&MODEL(r)->loop_band);
    copy(last, z, n);
    if (newton(r, t, x)) return BT_OK;
    for (int attempt = 0; attempt < GUESSES; attempt++) {
        for (int64_t i = 0; i < n; i++) z[i] = guesses[attempt];
        /* No one guess need lie in the domains of all the loops. */
        for (int other = 0; other < GUESSES && !finite_value(residual_size(r, t, x, r->loop_work)); other++)
            for (int64_t i = 0; i < n; i++)
                if (!finite_value(r->loop_work[i])) z[i] = guesses[(attempt + 1 + other) % GUESSES];
        if (newton(r, t, x)) return BT_OK;
    }
    copy(z, last, n);
    r->now.fault_time = t;
    return finite_value(residual_size(r, t, x, r->loop_work)) ? BT_UNSOLVED_LOOP : not_finite(r, t, x);
}

static inline Status evaluate(Run *r, Equations *f, double t, const double *x, double *out) {
    Status status = BT_OK;
    if (MODEL(r)->delays) read_history(r, t);
    if (MODEL(r)->unknowns) status = solve_loops(r, t, x);
    call(r, f, t, x, out);
    return status;
}

/* The derivatives of the rates and outputs along the states' and inputs' part of `direction`, at the point
   that was last evaluated. The loops' unknowns move so that their residuals stay zero. */
static void differentiate(Run *r, double t, const double *x, double *out) {
    const Model *m = MODEL(r);
    double *direction = r->v + m->at_direction + m->states + m->inputs;
    call(r, r->tangent->along, t, x, r->matrices);
    if (m->unknowns) {
        double *residuals = r->matrices + m->states + m->outputs;
        band_solve(&m->loop_band, loop_matrix(r), residuals);
        for (int64_t i = 0; i < m->unknowns; i++) direction[i] = -residuals[i];
        call(r, r->tangent->along, t, x, r->matrices);
        clear(direction, m->unknowns);
    }
    copy(out, r->matrices, m->states + m->outputs);
}

/* Find the requirement that is not met at a point. */
static Status unmet(Run *r, double t, const double *x) {
    not_finite(r, t, x);
    evaluate(r, MODEL(r)->check_values, t, x, r->out);
    int64_t check = 0;
    while (check < MODEL(r)->checks - 1 && r->out[check] != 0) check++;
    return blame(r, BT_REQUIREMENT, check);
}
