/* What takes no time: initial values, ticks, jumps and events.

   The instant at t stays open until time moves on. If the caller changes an input at t, it is worked out
   again from the state before it, so a sampled block sees the input of that moment and not the one before. */

static int64_t discrete_size(const Model *m) { return m->at_delayed - m->at_count; }

/* Copy what an instant changes to `before`, or back from it. */
static void exchange(Run *r, int restore) {
    const Model *m = MODEL(r);
    double *parts[] = {r->x, r->v + m->at_count, r->was, r->fired_at}, *kept = r->before;
    int64_t sizes[] = {m->states, discrete_size(m), m->events, m->events};
    for (int i = 0; i < 4; kept += sizes[i++])
        if (sizes[i]) copy(restore ? parts[i] : kept, restore ? kept : parts[i], sizes[i]);
}

static void update_due(Run *r) {
    call(r, MODEL(r)->due, r->now.t, r->x, r->due);
    r->now.next_due = INFINITY;
    for (int64_t i = 0; i < MODEL(r)->timers; i++) r->now.next_due = least(r->now.next_due, r->due[i]);
}

/* Count, without ticking, all the firings before the start. Doubling finds even a billion quickly. */
static void skip_past_firings(Run *r) {
    int64_t n = MODEL(r)->timers;
    double *count = r->v + MODEL(r)->at_count, early = r->now.t - tolerance(r, r->now.t);
    clear(count, n);
    update_due(r);
    for (double leap = 0x1p52; r->now.next_due < early && leap >= 1; leap /= 2) {
        for (int64_t i = 0; i < n; i++) count[i] += leap - 1;
        call(r, MODEL(r)->due, r->now.t, r->x, r->due);
        for (int64_t i = 0; i < n; i++) count[i] += r->due[i] < early ? 1 : 1 - leap;
    }
    update_due(r);
}

/* Fire the timers that are due. `jumped` tells whether any of them was not a sample period. */
static Status fire_timers(Run *r, int *jumped) {
    const Model *m = MODEL(r);
    while (reached(r, r->now.t, r->now.next_due)) {
        for (int64_t i = 0; i < m->timers; i++) {
            if (!reached(r, r->now.t, r->due[i])) continue;
            if (m->is_clock[i] && r->v[m->at_tick + i] != 0) return blame(r, BT_BAD_TIMING, i);
            r->v[m->at_count + i]++, r->v[m->at_tick + i] = 1;
            *jumped |= !m->is_clock[i];
        }
        update_due(r);
    }
    return BT_OK;
}

static Status call_foreign(Run *r, int64_t i, Phase phase, int *stale) {
    const Model *m = MODEL(r);
    const ForeignSlot *slot = m->foreign_slots + i;
    if (r->v[m->at_tick + slot->timer] == 0) return BT_OK;
    if (*stale) TRY(evaluate(r, m->foreign_inputs, r->now.t, r->x, r->out));
    *stale = phase != PHASE_LATCH;
    double *outputs = r->v + m->at_memory + slot->outputs;
    int answer = r->foreign[i].call(r->foreign[i].context, phase, r->now.t, r->out + slot->inputs, outputs);
    r->now.finished |= answer == ANSWER_FINISH;
    return answer == ANSWER_OK || answer == ANSWER_FINISH ? BT_OK : blame(r, BT_FOREIGN, i);
}

static Status run_foreigners(Run *r, Phase phase) {
    const Model *m = MODEL(r);
    int stale = 1;
    for (int64_t i = 0; i < m->foreign_calls; i++) TRY(call_foreign(r, m->foreign_order[i], phase, &stale));
    for (int64_t i = 0; phase == PHASE_OUTPUT && i < m->foreigners; i++) TRY(call_foreign(r, i, PHASE_LATCH, &stale));
    return BT_OK;
}

/* Take the states and memory from `out`. Returns the first that changed, or -1. */
static int64_t adopt(Run *r) {
    const Model *m = MODEL(r);
    int64_t changed = -1;
    for (int64_t i = m->states + m->memories - 1; i >= 0; i--) {
        double *value = i < m->states ? r->x + i : r->v + m->at_memory + (i - m->states), fresh = r->out[i];
        int same = fresh == *value || fabs(fresh - *value) <= 1e-13 * fabs(fresh) || (fresh != fresh && *value != *value);
        *value = fresh;
        if (!same) changed = i;
    }
    return changed;
}

static Status start_delays(Run *r) {
    const Model *m = MODEL(r);
    call(r, m->delay_settings, r->now.t, r->x, r->out);
    r->now.shortest_delay = INFINITY;
    for (int64_t i = 0; i < m->delays; i++) {
        if (!(r->out[i] > 1e3 * tolerance(r, r->now.t))) return blame(r, BT_BAD_TIMING, m->timers + i);
        ((Line *)r->lines)[i] = (Line){r->out[i], r->out[m->delays + i], 0, 0};
        r->now.shortest_delay = least(r->now.shortest_delay, r->out[i]);
    }
    return BT_OK;
}

/* Initial values may depend on each other, so repeat until none changes. Every sampled block runs, so that
   one whose first tick is later has an output to hold. */
static Status initialise(Run *r) {
    const Model *m = MODEL(r);
    int jumped = 0;
    clear(r->x, m->states), clear(r->v + m->at_count, m->at_direction - m->at_count), clear(r->was, m->events);
    for (int64_t i = 0; i < m->events; i++) r->fired_at[i] = -INFINITY;
    skip_past_firings(r);
    exchange(r, 0);
    TRY(fire_timers(r, &jumped));
    for (int64_t i = 0; i < m->timers; i++) r->v[m->at_tick + i] = 1;
    r->v[m->at_instant] = 1;
    call(r, m->prepare, r->now.t, r->x, r->out);
    TRY(start_delays(r));
    for (int64_t pass = 0;; pass++) {
        double *memory = r->v + m->at_memory, *earlier = r->before + m->states + (m->at_memory - m->at_count);
        copy(earlier, memory, m->memories);
        if (pass > 0) TRY(run_foreigners(r, PHASE_INITIAL));
        int foreigners_settled = !m->foreigners || (pass > 0 && !memcmp(earlier, memory, (size_t)m->memories * 8));
        evaluate(r, m->start, r->now.t, r->x, r->out);
        int64_t changed = adopt(r);
        /* Foreign outputs that feed each other with no state between need not settle: each is then a sample late. */
        if (changed < 0 && (foreigners_settled || pass > m->start_passes)) break;
        if (pass > m->start_passes) return blame(r, BT_UNSETTLED, changed);
    }
    if (!all_finite(r->x, m->states)) { /* a requirement may say why */
        evaluate(r, m->rates, r->now.t, r->x, r->k);
        if (r->k[m->states] == 0) return unmet(r, r->now.t, r->x);
    }
    copy(r->v + m->at_count, r->before + m->states, 2 * m->timers); /* the first instant fires them anew */
    update_due(r);
    r->now.pending = r->now.finished = 0, r->now.roughness = ROUGHEST;
    return BT_OK;
}

/* Mark the events whose conditions have turned true. `any` tells whether there are some. */
static Status fire_events(Run *r, int *any) {
    const Model *m = MODEL(r);
    double t = r->now.t, too_soon = 1e-9 * least(1, r->now.horizon - r->now.start) + 4 * tolerance(r, t);
    TRY(evaluate(r, m->margins, t, r->x, r->out));
    for (int64_t i = 0; i < m->events; i++) {
        int is_switch = m->event_kind[i] == EVENT_SWITCH, fires = r->out[i] > 0 && (is_switch || !(r->was[i] > 0));
        r->was[i] = r->out[i], r->v[m->at_fired + i] = fires;
        if (fires && t > r->fired_at[i]) r->now.haste = t - r->fired_at[i] < too_soon ? r->now.haste + 1 : 0;
        /* One hasty repeat may be a graze. But a ball that is left on the floor would next fall through it. */
        int is_left_true = !fires && r->out[i] > 0 && r->fired_at[i] == t;
        if (r->now.haste > (is_left_true ? 0 : 20)) return blame(r, BT_CHATTER, i);
        if (!fires) continue;
        r->fired_at[i] = t, r->now.culprit = i, r->now.roughness = ROUGHEST, *any = 1;
        r->now.rearming |= !is_switch;
        r->now.finished |= m->event_kind[i] == EVENT_FINISH;
    }
    return BT_OK;
}

/* Tick the sampled blocks, then apply events until they cause no more. */
static Status apply_changes(Run *r) {
    const Model *m = MODEL(r);
    r->v[m->at_instant] = 1;
    TRY(run_foreigners(r, PHASE_OUTPUT));
    for (int pass = 0, again = 1; again; pass++) {
        if (pass > 100 + m->events) return BT_CHATTER;
        if (m->memories || m->events || m->checks) {
            TRY(evaluate(r, m->update, r->now.t, r->x, r->out));
            if (r->out[m->states + m->memories] == 0) return unmet(r, r->now.t, r->x);
            if (!all_finite(r->out, m->states + m->memories)) return adopt(r), not_finite(r, r->now.t, r->x);
            adopt(r);
        }
        r->v[m->at_instant] = 0, again = 0;
        clear(r->v + m->at_tick, m->timers + m->events);
        if (m->events) TRY(fire_events(r, &again));
    }
    return BT_OK;
}

static Status instant(Run *r) {
    const Model *m = MODEL(r);
    Progress *now = &r->now;
    int jumped = 0;
    if (now->fresh) TRY(initialise(r));
    exchange(r, now->pending != 0);
    if (now->pending) update_due(r), now->finished = 0;
    now->pending = 1;
    TRY(fire_timers(r, &jumped));
    if (jumped) now->roughness = ROUGHEST;
    if (jumped || now->retuned) call(r, m->prepare, now->t, r->x, r->out);
    TRY(apply_changes(r));
    TRY(evaluate(r, m->rates, now->t, r->x, r->k));
    if (r->k[m->states] == 0) return unmet(r, now->t, r->x);
    if (!all_finite(r->k, m->states) || !all_finite(r->x, m->states)) return not_finite(r, now->t, r->x);
    now->dirty = now->retuned = 0;
    return BT_OK;
}
