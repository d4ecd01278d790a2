/* Looking inside a step: for events, for the moment a requirement fails, and for the delays' history. */

static int any_rose(const Run *r, const double *margins) {
    for (int64_t i = 0; i < MODEL(r)->events; i++)
        if (margins[i] > 0 && !(r->was[i] > 0)) return 1;
    return 0;
}

static int event_by(Run *r, const Step *step, double t) {
    evaluate_within(r, step, MODEL(r)->margins, t, r->out);
    return any_rose(r, r->out);
}

static int failure_by(Run *r, const Step *step, double t) {
    evaluate_within(r, step, MODEL(r)->rates, t, r->out);
    return r->out[MODEL(r)->states] == 0;
}

/* The first time in (low, high] at which something has happened, to the last bit. */
static double bisect(Run *r, const Step *step, double low, double high, int (*by)(Run *, const Step *, double)) {
    while (high - low > EPSILON * most(fabs(high), 1e-6 * (step->to - step->from))) {
        double middle = low + (high - low) / 2;
        *(by(r, step, middle) ? &high : &low) = middle;
    }
    return high;
}

/* Move the search on to t, or return 1 with the time of an event before it. */
static int search_to(Run *r, const Step *step, double *searched, double t) {
    if (t <= *searched) return 0;
    int found = event_by(r, step, t);
    if (!found) copy(r->was, r->out, MODEL(r)->events);
    *searched = found ? bisect(r, step, *searched, t, event_by) : t;
    return found;
}

/* Where, in quarters of the step, a margin may have peaked above zero between samples. Also keeps the
   next step short enough for five samples to follow each margin. */
static double hidden_peak(Run *r, const Step *step) {
    int64_t n = MODEL(r)->events;
    double first = INFINITY;
    for (int64_t i = 0; i < n; i++) {
        double y[NODES], size = 0;
        for (int j = 0; j < NODES; j++) size = most(size, fabs(y[j] = r->samples[j * n + i]));
        for (int j = 1; j < NODES - 1; j++) {
            double bend = y[j - 1] - 2 * y[j] + y[j + 1], at = (y[j - 1] - y[j + 1]) / (2 * bend);
            int is_near = y[j] - bend * at * at / 2 > bend / 8; /* the parabola's top, with room for its error */
            if (bend < 0 && y[j] < 0 && fabs(at) < 1 && is_near) first = least(first, j + at);
        }
        double wiggle = fabs(y[0] - 4 * (y[1] + y[3]) + 6 * y[2] + y[4]) / (0.01 * size);
        if (wiggle > 0.01)
            r->now.h = least(r->now.h, most(0.5, 1 / sqrt(sqrt(wiggle))) * most(step->to - step->from, r->now.h / 5));
    }
    return first;
}

/* How early in the step to look after a reset. A ball that has just bounced is still on the floor, and may leave
   it only briefly. But a margin that moves off in a straight line hides only rounding, which would fire it again. */
static double first_look(Run *r, const Step *step) {
    int64_t n = MODEL(r)->events;
    evaluate_within(r, step, MODEL(r)->margins, step->from + (step->to - step->from) * 0x1p-12, r->out);
    for (int64_t i = 0; i < n; i++)
        if (r->fired_at[i] == step->from && fabs(r->out[i]) < 0x1p-14 * fabs(r->samples[n + i])) return 0x1p-45;
    return 0x1p-12;
}

/* Returns 1 if an event falls in the step, and then moves `end` back to it. */
static int find_event(Run *r, const Step *step, double *end) {
    int64_t n = MODEL(r)->events;
    double h = step->to - step->from, times[NODES];
    copy(r->samples, r->was, n);
    for (int j = 1; j < NODES; j++) {
        times[j] = j == NODES - 1 ? step->to : step->from + h * j / 4;
        evaluate_within(r, step, MODEL(r)->margins, times[j], r->samples + j * n);
    }
    double peak = step->from + h * hidden_peak(r, step) / 4;
    *end = step->from;
    for (double part = r->now.rearming ? first_look(r, step) : 1; part < 0.25; part *= 8)
        if (search_to(r, step, end, step->from + h * part)) return 1;
    r->now.rearming = 0;
    for (int j = 1; j < NODES; j++) {
        if (peak < times[j] && search_to(r, step, end, peak)) return 1;
        if (any_rose(r, r->samples + j * n)) {
            *end = bisect(r, step, *end, times[j], event_by);
            return 1;
        }
        copy(r->was, r->samples + j * n, n);
        *end = times[j];
    }
    return 0;
}

/* Add rows from `from` to `to`, splitting in at most `spare` places until a quartic fits the signals.
   Returns 0 if they are too few. */
static int add_rows(Run *r, const Step *step, double from, double to, int *spare) {
    const Model *m = MODEL(r);
    double *row = history_row(r, r->now.history_rows), *values = r->nodes;
    int checks = r->now.step == 0 && to - from > 1e3 * tolerance(r, to) + 1e-12;
    double misfit = 0;
    row[0] = from, row[1] = to;
    for (int j = 0; j < NODES; j++) {
        evaluate_within(r, step, m->delay_inputs, j == NODES - 1 ? to : from + (to - from) * j / 4, values);
        for (int64_t i = 0; i < m->delays; i++) line_entry(row, i)[1 + j] = values[i];
    }
    for (int side = 0; checks && side < 2; side++) {
        double fraction = side ? 0.9 : 0.1;
        evaluate_within(r, step, m->delay_inputs, from + (to - from) * fraction, values);
        for (int64_t i = 0; i < m->delays; i++) {
            const double *y = line_entry(row, i) + 1;
            double allowed = r->now.atol + r->now.rtol * most(fabs(y[0]), fabs(y[4]));
            misfit = most(misfit, fabs(quartic(y, fraction) - values[i]) / allowed);
        }
    }
    if (misfit > 1 && *spare > 0) {
        --*spare;
        double middle = from + (to - from) / 2;
        return add_rows(r, step, from, middle, spare) && add_rows(r, step, middle, to, spare);
    }
    if (misfit > 1e3) return 0; /* less may be the signal's own rounding, which no splitting mends */
    for (int64_t i = 0; i < m->delays; i++) {
        double *entry = line_entry(row, i);
        double earlier = r->now.history_rows ? line_entry(row - history_width(m), i)[NODES] : NAN;
        int continues = fabs(entry[1] - earlier) <= r->now.atol + r->now.rtol * fabs(earlier);
        entry[0] = continues ? (double)r->now.roughness : ROUGHEST;
    }
    r->now.roughness = 0, r->now.history_rows++;
    return 1;
}

/* Add a step to the history. If the signals change too often within it, take it back and return 0. */
static int remember(Run *r, const Step *step, double end) {
    Progress *now = &r->now;
    int64_t rows = now->history_rows, roughness = now->roughness;
    if (add_rows(r, step, step->from, end, &(int){ROWS_A_STEP - 1})) return 1;
    copy(r->was, r->samples, MODEL(r)->events); /* where find_event kept it */
    now->history_rows = rows, now->roughness = roughness, now->rearming = 1;
    now->h = (end - step->from) / 8, now->rejected++;
    return 0;
}
