/* One step of a solver: explicit or diagonally implicit, fixed or with error control. */

/* A step from `from` to `to` whose slopes are in k and whose end state is in `next`. */
typedef struct {
    const Tableau *method;
    double from, to;
    const double *inputs; /* null if they are held, or else those at both ends, to move between */
} Step;

/* to = x + h·Σ weights·k, over the first `stages` slopes, which lie n + 1 apart. */
static void add_slopes(int64_t n, double *restrict to, const double *restrict x, double h,
                              const double *weights, const double *restrict k, int stages) {
    int64_t i = 0;
    for (; i + 4 <= n; i += 4) {
        v4 sum = {0};
        for (int j = 0; j < stages; j++) sum += weights[j] * *(const v4 *)(k + j * (n + 1) + i);
        *(v4 *)(to + i) = *(const v4 *)(x + i) + h * sum;
    }
    for (; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < stages; j++) sum += weights[j] * k[j * (n + 1) + i];
        to[i] = x[i] + h * sum;
    }
}

static inline double *slope(const Run *r, int stage) { return r->k + stage * (MODEL(r)->states + 1); }
static inline double *last_slope(const Run *r, const Step *step) { return slope(r, (int)step->method->stages - 1); }

static const double *state_at(Run *r, const Step *step, double t) {
    if (t == step->to) return r->next;
    double weights[BT_STAGES], h = step->to - step->from, s = (t - step->from) / h;
    for (int j = 0; j < (int)step->method->stages; j++) {
        const double *p = step->method->dense + 4 * j;
        weights[j] = s * (p[0] + s * (p[1] + s * (p[2] + s * p[3])));
    }
    add_slopes(MODEL(r)->states, r->trial, r->x, h, weights, r->k, (int)step->method->stages);
    return r->trial;
}

static Status evaluate_within(Run *r, const Step *step, Equations *f, double t, double *out) {
    for (int64_t i = 0, n = step->inputs ? MODEL(r)->inputs : 0; i < n; i++) {
        double first = step->inputs[i], change = step->inputs[n + i] - first;
        r->v[MODEL(r)->at_input + i] = first + change * (t - step->from) / (step->to - step->from);
    }
    return evaluate(r, f, t, state_at(r, step, t), out);
}

/* The largest element, in tolerances. A mean would let one state hide among many. */
static double scaled_size(Run *r, const double *values, const double *near) {
    double worst = 0;
    for (int64_t i = 0; i < MODEL(r)->states; i++) {
        double size = fabs(values[i]) / (r->now.atol + r->now.rtol * most(fabs(r->x[i]), fabs(near[i])));
        if (!(size <= worst) && worst == worst) worst = size, r->now.culprit = i;
    }
    return worst;
}

static double *jacobian(const Run *r) { return r->matrices + r->tangent->scratch; }

static void update_jacobian(Run *r) {
    const Band *band = &r->tangent->band;
    double *direction = r->v + MODEL(r)->at_direction;
    evaluate(r, MODEL(r)->rates, r->now.t, r->x, r->out);
    clear(jacobian(r), band_size(band));
    for (int64_t group = 0; group < band_groups(band); group++) {
        band_seed(band, group, direction, 1);
        differentiate(r, r->now.t, r->x, r->out);
        band_seed(band, group, direction, 0);
        band_store(band, jacobian(r), group, r->out);
    }
    r->jacobian_age = 0, r->factored_h = 0, r->jacobian_norm = 0;
    for (int64_t i = 0; i < band->size; i++) {
        double *row = jacobian(r) + i * band_width(band), sum = 0;
        for (int64_t j = 0; j < band_width(band); j++) {
            if (!finite_value(row[j])) row[j] = 0; /* the slope of a square root at zero, say */
            sum += fabs(row[j]);
        }
        r->jacobian_norm = most(r->jacobian_norm, sum);
    }
}

/* Solve stage = known + gain·f(t, stage), with `stage` as the first guess. */
static Status solve_stage(Run *r, double t, double gain, double *stage, double *k) {
    const Band *band = &r->tangent->band;
    int64_t n = band->size;
    double *lu = jacobian(r) + band_size(band), before = INFINITY;
    if (!(fabs(r->factored_h / gain - 1) < 1e-6)) {
        for (int64_t i = 0; i < n * band_width(band); i++) lu[i] = -gain * jacobian(r)[i];
        for (int64_t i = 0; i < n; i++) band_row(band, lu, i)[i] += 1;
        r->factored_h = band_factor(band, lu) < 0 ? gain : 0;
        if (r->factored_h == 0) return BT_COLLAPSE;
    }
    for (int iteration = 0; iteration < 12; iteration++) {
        TRY(evaluate(r, MODEL(r)->rates, t, stage, k));
        if (!all_finite(k, n)) return not_finite(r, t, stage);
        for (int64_t i = 0; i < n; i++) k[i] = r->known[i] + gain * k[i] - stage[i];
        band_solve(band, lu, k);
        for (int64_t i = 0; i < n; i++) stage[i] += k[i];
        double size = scaled_size(r, k, stage);
        if (size < 0.003 || (size < 0.03 && iteration > 0)) {
            /* The slope from f itself would magnify what is left of the error by the stiffness. */
            for (int64_t i = 0; i < n; i++) k[i] = (stage[i] - r->known[i]) / gain;
            if (iteration > 3 && r->jacobian_age > 0) r->jacobian_age = 1000;
            return BT_OK;
        }
        if (!(size < before)) break;
        before = size;
    }
    return BT_COLLAPSE;
}

/* Work out the stages. The last one's state is left in `next`, and the one before it in `trial`. */
static Status try_step(Run *r, const Step *step) {
    const Tableau *method = step->method;
    int64_t n = MODEL(r)->states;
    int last = (int)method->stages - 1;
    double h = step->to - step->from, gain = h * method->diagonal;
    if (gain != 0 && (r->jacobian_age < 0 || r->jacobian_age > 50)) update_jacobian(r);
    for (int s = 1; s <= last; s++) {
        double t = s == last ? step->to : step->from + method->c[s] * h, *stage = s == last ? r->next : r->trial;
        add_slopes(n, gain != 0 ? r->known : stage, r->x, h, method->a + BT_STAGES * s, r->k, s);
        if (gain != 0) {
            add_slopes(n, stage, r->known, gain, (const double[]){1}, slope(r, s - 1), 1);
            TRY(solve_stage(r, t, gain, stage, slope(r, s)));
        } else {
            TRY(evaluate(r, MODEL(r)->rates, t, stage, slope(r, s)));
        }
        if (!all_finite(slope(r, s), n)) return not_finite(r, t, stage);
    }
    return all_finite(r->next, n) ? BT_OK : not_finite(r, step->to, r->next);
}

/* Write the present time and the ends of the next fixed steps, up to the first that `limit` cuts or that
   reaches `last`. Returns the number of steps. */
static inline int64_t plan_steps(Run *r, double limit, double last, double *times) {
    Progress *now = &r->now;
    while (reached(r, now->t, now->start + (now->grid + 1) * now->step)) now->grid++;
    double slack = tolerance(r, now->t + BT_STRIDE * now->step), enough = least(limit, last) - slack;
    int64_t count = 0;
    times[0] = now->t;
    do count++, times[count] = now->start + (now->grid + (double)count) * now->step;
    while (count < BT_STRIDE && times[count] < enough);
    if (reached(r, times[count], limit)) times[count] = limit;
    return count;
}

/* Take a fixed step. A model's own stride first runs through those in which there is nothing to look at. */
static inline Status fixed_step(Run *r, double limit, Step *step) {
    Progress *now = &r->now;
    const Tableau *method = now->use_stiff ? r->stiff : r->nonstiff;
    int strides = MODEL(r)->stride && method->error_order == 0;
    double times[BT_STRIDE + 1], sample = r->recorded < r->record_rows ? r->record_times[r->recorded] : INFINITY;
    int64_t count = plan_steps(r, limit, strides && !MODEL(r)->events ? sample : now->t, times);
    int64_t sound = strides ? MODEL(r)->stride(method, times, count, r->x, r->next, r->k, r->v, r->tables) : 0;
    int64_t passed = sound < count ? sound : count - 1;
    now->t = times[passed], now->grid += (double)passed, now->steps += passed;
    *step = (Step){method, now->t, times[passed + 1], 0};
    if (sound == count) return BT_OK;
    Status status = try_step(r, step);
    if (status != BT_COLLAPSE) return status;
    r->jacobian_age = -1;
    return try_step(r, step);
}

/* h times the fastest decay rate that the last two stages, which share a time, reveal. */
static double stiffness(const Run *r, const Step *step) {
    const double *last = last_slope(r, step), *before = last - MODEL(r)->states - 1;
    double slopes = 0, states = 0;
    for (int64_t i = 0; i < MODEL(r)->states; i++) {
        slopes += (last[i] - before[i]) * (last[i] - before[i]);
        states += (r->next[i] - r->trial[i]) * (r->next[i] - r->trial[i]);
    }
    return states > 0 ? (step->to - step->from) * sqrt(slopes / states) : 0;
}

/* Try the stiff solver when stability seems to limit the step and far is left to go. Keep it only while its
   steps are long enough to pay for their cost, and wait longer each time before trying again. */
static void choose_solver(Run *r, const Step *step, double limit) {
    Progress *now = &r->now;
    if (!r->stiff || !r->nonstiff) return;
    double h = step->to - step->from;
    if (!now->use_stiff) {
        /* Compiling the Jacobian takes as long as many steps do. */
        int far = r->tangent ? limit - now->t > 10 * h : now->horizon - now->t > 5e4 * h;
        now->suspicion += far && stiffness(r, step) > 1 ? 1 : now->suspicion > 0 ? -1 : 0;
        if (now->suspicion < now->patience) return;
        now->explicit_h = h, r->jacobian_age = -1;
    } else {
        int pays = now->h > 4 * most(now->explicit_h, 1 / r->jacobian_norm);
        now->suspicion = pays ? 0 : now->suspicion + 1;
        if (now->suspicion < 30) return;
        now->patience = now->patience < 4096 ? 2 * now->patience : now->patience;
    }
    now->use_stiff = !now->use_stiff, now->suspicion = 0;
}

static Status controlled_step(Run *r, double limit, Step *step) {
    Progress *now = &r->now;
    const Tableau *method = now->use_stiff ? r->stiff : r->nonstiff;
    int64_t n = MODEL(r)->states;
    if (now->h == 0) {
        double size = scaled_size(r, r->x, r->x), speed = scaled_size(r, r->k, r->x);
        /* Small, and no round fraction of the run, which could be whole cycles of a sine. */
        now->h = least(3.4557e-6 * (now->horizon - now->t), speed > 0 ? 0.01 * most(size, 1e3) / speed : INFINITY);
    }
    for (double growth = 5;; growth = 1, now->rejected++) {
        double h = least(most(now->h, 4 * EPSILON * fabs(now->t)), now->max_step), error = INFINITY;
        int cut = reached(r, now->t + 1.01 * h, limit);
        *step = (Step){method, now->t, cut ? limit : now->t + h, 0};
        h = step->to - step->from;
        Status status = try_step(r, step);
        if (status == BT_OK) {
            clear(r->known, n);
            add_slopes(n, r->out, r->known, h, method->error, r->k, (int)method->stages);
            error = scaled_size(r, r->out, r->next);
        }
        double power = 1 / (method->error_order + 1);
        if (error <= 1) {
            /* Gustafsson's PI control, which does not hunt at the edge of stability. */
            error = most(error, 1e-10);
            double factor = least(0.9 * pow(error, -0.85 * power) * pow(now->last_error, 0.2 * power), growth);
            if (now->use_stiff && factor > 1 && factor < 1.2) factor = 1; /* keeps the factored matrix */
            now->h = cut && factor >= 1 ? most(now->h, h * factor) : h * factor;
            now->last_error = most(error, 1e-4);
            choose_solver(r, step, limit);
            return BT_OK;
        }
        if (h <= 16 * EPSILON * most(fabs(now->t), 1e-10 * (now->horizon - now->start)))
            return status ? status : BT_COLLAPSE;
        if (r->jacobian_age > 0) r->jacobian_age = -1;
        now->h = h * most(0.9 * pow(error, -power), 0.2);
    }
}
