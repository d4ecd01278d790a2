/* The stepping loop that simulate, sweep and every FMU run. This file includes the rest of the runtime. */

#include <math.h>
#include <string.h>

#include "run.h"
#include "vector.h"

#include "common.c"

#include "band.c"
#include "history.c"

#include "evaluate.c"

#include "instants.c"
#include "solvers.c"

#include "crossings.c"

/* Point a run at its arrays, which follow it in memory, and return the size of it all in bytes. */
static int64_t lay_out(const Model *m, Run *r) {
    int64_t n = m->states, used = 0;
    struct {
        double **array;
        int64_t size;
    } parts[] = {
        {&r->x, n},
        {&r->due, m->timers},
        {&r->was, m->events},
        {&r->fired_at, m->events},
        {&r->lines, m->delays * (int64_t)(sizeof(Line) / sizeof(double))},
        {&r->before, n + discrete_size(m) + 2 * m->events},
        {&r->k, BT_STAGES * (n + 1)},
        {&r->v, m->values + m->workspace}, /* its values are the last thing that is saved */
        {&r->next, n},
        {&r->trial, n},
        {&r->known, n},
        {&r->out, m->scratch},
        {&r->samples, NODES * m->events},
        {&r->nodes, m->delays},
        {&r->loop_work, 4 * m->unknowns + band_size(&m->loop_band)},
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; used += parts[i++].size) {
        *parts[i].array = (double *)((uintptr_t)(r + 1) + 8 * (uintptr_t)used);
        if (parts[i].array == &r->v) r->saved_size = (int64_t)sizeof(Progress) + 8 * (used + m->values);
    }
    return (int64_t)sizeof(Run) + 8 * used;
}

BT_API int64_t bt_size(const Model *m) { return lay_out(m, &(Run){0}); }
BT_API int64_t bt_tangent_size(const Tangent *tangent) { return tangent->scratch; }
BT_API int64_t bt_matrices_size(const Tangent *tangent) { return tangent->scratch + 2 * band_size(&tangent->band); }
BT_API int64_t bt_history_width(const Model *m) { return history_width(m); }

/* Begin a run in bt_size bytes of zeros. The caller then sets the solvers, the settings and the values. */
BT_API void bt_open(Run *r, const Model *m, const double *tables) {
    lay_out(m, r);
    r->model = m, r->tables = tables, r->jacobian_age = -1;
    r->now.fresh = r->now.dirty = 1;
    r->now.max_step = INFINITY, r->now.last_error = 1, r->now.patience = 16;
}

/* Bring the present moment up to date with its inputs and parameters. */
BT_API Status bt_settle(Run *r) { return r->now.dirty || r->now.retuned ? instant(r) : BT_OK; }

/* Leave every signal at the present moment in `out`. */
BT_API Status bt_signals(Run *r) {
    TRY(bt_settle(r));
    TRY(evaluate(r, MODEL(r)->signal_values, r->now.t, r->x, r->out));
    return all_finite(r->out, MODEL(r)->signals) ? BT_OK : not_finite(r, r->now.t, r->x);
}

/* Leave the signals at the point of a failure in `out`, and the rates in the second slope. */
BT_API void bt_fault_values(Run *r) {
    evaluate(r, MODEL(r)->rates, r->now.fault_time, r->trial, slope(r, 1));
    evaluate(r, MODEL(r)->signal_values, r->now.fault_time, r->trial, r->out);
}

/* Leave in `out` the derivatives of the rates and outputs along `direction`, at the present moment. */
BT_API Status bt_differentiate(Run *r) {
    double *direction = r->v + MODEL(r)->at_direction;
    int64_t n = MODEL(r)->states + MODEL(r)->inputs;
    TRY(evaluate(r, MODEL(r)->rates, r->now.t, r->x, r->out));
    differentiate(r, r->now.t, r->x, r->out);
    clear(direction, n);
    return BT_OK;
}

/* Record the rows that fall inside a step, before `end`; or, with no step, those at the present moment. */
static Status record(Run *r, const Step *step, double end) {
    for (; r->recorded < r->record_rows; r->recorded++) {
        double t = r->record_times[r->recorded], *row = r->record + r->recorded * r->record_columns;
        if (step ? t >= end - tolerance(r, end) : !reached(r, end, t)) break;
        if (!step) t = end;
        const double *x = step ? state_at(r, step, t) : r->x;
        TRY(evaluate(r, MODEL(r)->signal_values, t, x, r->out));
        if (!all_finite(r->out, MODEL(r)->signals)) return not_finite(r, t, x);
        for (int64_t i = 0; i < r->record_columns; i++) row[i] = r->out[r->record_signals[i]];
    }
    return BT_OK;
}

/* Move on to `end` within a step. `has_event` asks for an instant there. */
static inline Status accept_step(Run *r, const Step *step, double end, int has_event) {
    const Model *m = MODEL(r);
    Progress *now = &r->now;
    int fails = end == step->to ? last_slope(r, step)[m->states] == 0 : failure_by(r, step, end);
    /* A little past the edge, where rounding cannot hide which requirement it is. */
    if (fails) end -= (1 - 1e-6) * (end - bisect(r, step, step->from, end, failure_by));
    if (m->delays && !fails && !remember(r, step, end)) return BT_OK;
    TRY(record(r, step, end));
    if (fails) return unmet(r, end, state_at(r, step, end));
    copy(r->x, state_at(r, step, end), m->states);
    copy(r->k, last_slope(r, step), m->states + 1);
    now->t = end, now->fresh = now->pending = 0;
    now->steps++, now->stiff_steps += step->method->diagonal != 0;
    if (r->jacobian_age >= 0) r->jacobian_age++;
    now->dirty = (m->delays && pass_rough_rows(r, &(double){0})) || has_event || reached(r, end, now->next_due);
    return BT_OK;
}

/* The latest time at which the next step may end. */
static inline double step_limit(Run *r, double until) {
    double limit = least(until, r->now.next_due), rough;
    if (!MODEL(r)->delays) return limit;
    pass_rough_rows(r, &rough);
    rough = least(rough, r->now.t + r->now.shortest_delay); /* a longer step would read its own future */
    return reached(r, rough, limit) ? limit : rough;
}

/* Give up when steps that the solver chose are so short that the run would need a hundred million. */
static inline Status watch_progress(Run *r, int was_cut, int has_event) {
    Progress *now = &r->now;
    enum { WINDOW = 10000 };
    if (!was_cut && ++now->window_steps < WINDOW) return BT_OK;
    if (!was_cut && now->t - now->window_start < WINDOW * 1e-8 * (now->horizon - now->start))
        return has_event ? BT_CHATTER : BT_COLLAPSE;
    now->window_start = now->t, now->window_steps = 0;
    return BT_OK;
}

/* Run to `until`, or for `budget` steps. Pausing changes no result. */
BT_API Status bt_advance(Run *r, double until, int64_t budget) {
    Progress *now = &r->now;
    now->horizon = most(now->horizon, until);
    TRY(bt_settle(r));
    for (;; budget--) {
        TRY(record(r, 0, now->t));
        if (now->finished) return BT_FINISHED;
        if (reached(r, now->t, until)) break;
        if (budget <= 0) return BT_PAUSED;
        if (now->use_stiff && !r->tangent) return BT_NEEDS_TANGENT;
        if (MODEL(r)->delays) TRY(make_room(r));

        Step step;
        double limit = step_limit(r, until);
        TRY(now->step != 0 ? fixed_step(r, limit, &step) : controlled_step(r, limit, &step));
        double end = step.to;
        int has_event = MODEL(r)->events && find_event(r, &step, &end);
        TRY(accept_step(r, &step, end, has_event));
        TRY(bt_settle(r));
        TRY(watch_progress(r, end == limit || (now->step != 0 && !has_event), has_event));
    }
    r->jacobian_age = -1; /* the matrices are not saved, so a restored run must not differ by them */
    return BT_OK;
}
