/* Model Exchange: the host integrates, and the scheduler accepts each of its steps as if it were its own.

   The run stays at the last accepted point, so trial points change nothing. OpenModelica also calls steps
   complete while it is still searching for an event. So a step that ends in an event is accepted only on
   entering event mode, and a step back in time undoes what came after it. */

#define ENTER_EXCHANGE(modes) \
    ENTER(modes);             \
    DEMAND(in->type == fmi2ModelExchange, "%s is for Model Exchange.", __func__)
#define DEMAND_ARRAY(array, n, wanted)                                                                      \
    DEMAND(n == (size_t)(wanted), "%s takes %.0f values, not %.0f.", __func__, (double)(wanted), (double)n); \
    DEMAND_POINTERS(array || !n)

static void go_back(Instance *in) {
    Run *r = in->run;
    int64_t *rows = &r->now.history_rows;
    while (*rows > 0 && history_row(r, *rows - 1)[0] >= in->at->time) --*rows;
    for (Line *line = (Line *)r->lines; line < (Line *)r->lines + bt_model.delays; line++)
        line->limit = least(line->limit, (double)*rows);
    r->now.t = in->at->time, r->now.fresh = r->now.pending = 0;
    copy(r->x, in->x, bt_model.states), copy(r->k, in->rates, bt_model.states + 1);
}

/* Whether an event's condition, true at both ends of the step after it fired, was false in between. The host
   then saw no crossing, and a ball that is coming to rest would fall through the floor. */
static int host_missed_event(Run *r, const Step *step) {
    double *at_end = r->samples;
    evaluate_within(r, step, bt_model.margins, step->to, at_end);
    for (double part = 0x1p-45; part < 1; part *= 4) {
        evaluate_within(r, step, bt_model.margins, step->from + (step->to - step->from) * part, r->out);
        for (int64_t i = 0; i < bt_model.events; i++)
            if (r->fired_at[i] == step->from && r->was[i] > 0 && r->out[i] < 0 && at_end[i] > 0)
                return r->now.culprit = i, 1;
    }
    return 0;
}

/* Whether a repeated event's condition has turned true where the equations lead straight out of it. The host's
   error is then larger than the motion, and a ball that is still rising would be bounced down through the floor. */
static int host_made_up_event(Instance *in) {
    Run *r = in->run;
    double t = in->at->time, soon = tolerance(r, t), *at_end = r->samples;
    copy(r->v + bt_model.at_input, in->inputs, bt_model.inputs); /* what an input causes is no error */
    evaluate(r, bt_model.margins, t, in->x, at_end);
    if (!any_rose(r, at_end)) return 0;
    for (int64_t i = 0; i < bt_model.states; i++) r->trial[i] = in->x[i] + soon * in->rates[i];
    evaluate(r, bt_model.margins, t + soon, r->trial, r->out);
    for (int64_t i = 0; i < bt_model.events; i++) {
        int repeats = bt_model.event_kind[i] == EVENT_RESET && finite_value(r->fired_at[i]);
        if (repeats && !(r->was[i] > 0) && at_end[i] > 0 && r->out[i] < 0) return r->now.culprit = i, 1;
    }
    return 0;
}

static Status go_forward(Instance *in) {
    Run *r = in->run;
    int64_t n = bt_model.states;
    Step step = {description.hermite, r->now.t, in->at->time, .inputs = in->inputs};
    TRY(make_room(r));
    for (int64_t i = 0; i < n; i++) slope(r, 1)[i] = (in->x[i] - r->x[i]) / (step.to - step.from);
    copy(slope(r, 2), in->rates, n + 1), copy(r->next, in->x, n);
    if (r->now.rearming && host_missed_event(r, &step)) return BT_CHATTER;
    if (bt_model.events && host_made_up_event(in)) return BT_CHATTER;
    copy(r->v + bt_model.at_input, in->inputs + bt_model.inputs, bt_model.inputs);
    r->now.rearming = 0, r->now.horizon = most(r->now.horizon, step.to);
    return accept_step(r, &step, step.to, 0);
}

/* Move the run to the host's point. */
static fmi2Status accept_point(Instance *in) {
    Run *r = in->run;
    double *inputs = r->v + bt_model.at_input, *latest = in->inputs + bt_model.inputs;
    Status status = evaluate(r, bt_model.rates, in->at->time, in->x, in->rates);
    if (!status && !all_finite(in->rates, bt_model.states)) status = not_finite(r, in->at->time, in->x);
    if (status) return report(in, status);
    copy(latest, inputs, bt_model.inputs);
    if (in->at->time > r->now.t) status = go_forward(in);
    else go_back(in);
    copy(inputs, latest, bt_model.inputs), copy(in->inputs, latest, bt_model.inputs);
    forget(in);
    return report(in, status);
}

/* Whether the host is still at the last instant, which can then be worked out again with newer inputs. */
static int is_at_instant(const Instance *in) {
    const Run *r = in->run;
    return (r->now.pending || r->now.fresh) && fabs(in->at->time - r->now.t) <= tolerance(r, r->now.t);
}

/* A comparison that no block locates can still change an integer or a boolean, which hosts read at events. */
static int discrete_output_changed(Instance *in) {
    for (const Scalar *s = description.scalars; s < description.scalars + description.scalar_count; s++)
        if (s->use == USE_OUTPUT && s->type != TYPE_REAL && !compute_signals(in))
            if (in->signals[s->index] != in->shown[s->index]) return 1;
    return 0;
}

/* Whether any event's condition has changed, either way, since the last accepted point. */
static int has_crossed(Instance *in) {
    Run *r = in->run;
    if (!bt_model.events || compute(in, bt_model.margins, r->samples)) return 0;
    for (int64_t i = 0; i < bt_model.events; i++)
        if ((r->samples[i] > 0) != (r->was[i] > 0)) return 1;
    return 0;
}

fmi2Status fmi2CompletedIntegratorStep(fmi2Component c, fmi2Boolean will_not_go_back, fmi2Boolean *has_event,
                                       fmi2Boolean *terminate) {
    ENTER_EXCHANGE(CONTINUOUS_MODE | EVENT_MODE);
    DEMAND_POINTERS(has_event && terminate);
    Run *r = in->run;
    *has_event = *terminate = 0;
    if (catch_up(in)) return fmi2Error;
    if (in->at->mode == EVENT_MODE) return fmi2OK;
    *has_event = has_crossed(in) || r->now.retuned;
    if (is_at_instant(in)) return fmi2OK;
    *has_event = *has_event || in->at->time > in->at->next_event || discrete_output_changed(in);
    return *has_event ? fmi2OK : accept_point(in);
}

fmi2Status fmi2EnterEventMode(fmi2Component c) {
    ENTER_EXCHANGE(CONTINUOUS_MODE | EVENT_MODE);
    Run *r = in->run;
    if (in->at->mode == CONTINUOUS_MODE) {
        if (catch_up(in)) return fmi2Error;
        int has_late_inputs = r->now.fresh && r->now.dirty; /* from which the run should begin again */
        int is_new = !is_at_instant(in) || (!has_late_inputs && has_crossed(in));
        if (is_new && accept_point(in)) return fmi2Error;
    }
    in->at->mode = EVENT_MODE, r->now.dirty = 1;
    forget(in);
    return fmi2OK;
}

fmi2Status fmi2NewDiscreteStates(fmi2Component c, fmi2EventInfo *info) {
    ENTER_EXCHANGE(EVENT_MODE);
    DEMAND_POINTERS(info);
    if (report(in, settle(in)) || compute_signals(in)) return fmi2Error;
    copy(in->shown, in->signals, bt_model.signals);
    double next = in->at->next_event = step_limit(in->run, INFINITY);
    *info = (fmi2EventInfo){
        .terminateSimulation = in->run->now.finished != 0,
        .valuesOfContinuousStatesChanged = in->at->moved != 0,
        .nextEventTimeDefined = finite_value(next),
        .nextEventTime = least(next, description.infinity),
    };
    in->at->moved = 0;
    return fmi2OK;
}

fmi2Status fmi2EnterContinuousTimeMode(fmi2Component c) {
    ENTER_EXCHANGE(EVENT_MODE);
    if (catch_up(in)) return fmi2Error;
    in->at->mode = CONTINUOUS_MODE;
    return fmi2OK;
}

fmi2Status fmi2SetTime(fmi2Component c, fmi2Real time) {
    ENTER_EXCHANGE(INSTANTIATED | INITIALISING | EVENT_MODE | CONTINUOUS_MODE);
    DEMAND(finite_value(time), "The time cannot be %g.", time);
    if (time == in->at->time) return fmi2OK;
    in->at->time = time;
    forget(in);
    return fmi2OK;
}

fmi2Status fmi2SetContinuousStates(fmi2Component c, const fmi2Real x[], size_t n) {
    ENTER_EXCHANGE(EVENT_MODE | CONTINUOUS_MODE);
    DEMAND_ARRAY(x, n, bt_model.states);
    if (catch_up(in)) return fmi2Error;
    if (!all_finite(x, bt_model.states)) return reject_point(in, not_finite(in->run, in->at->time, x));
    if (n) copy(in->x, x, bt_model.states);
    forget(in);
    return fmi2OK;
}

fmi2Status fmi2GetContinuousStates(fmi2Component c, fmi2Real x[], size_t n) {
    ENTER_EXCHANGE(ANY_MODE);
    DEMAND_ARRAY(x, n, bt_model.states);
    if (catch_up(in)) return fmi2Error;
    if (n) copy(x, in->x, bt_model.states);
    return check_finite(in, in->x, bt_model.states);
}

fmi2Status fmi2GetNominalsOfContinuousStates(fmi2Component c, fmi2Real nominals[], size_t n) {
    ENTER_EXCHANGE(ANY_MODE);
    DEMAND_ARRAY(nominals, n, bt_model.states);
    for (size_t i = 0; i < n; i++) nominals[i] = 1;
    return fmi2OK;
}

fmi2Status fmi2GetDerivatives(fmi2Component c, fmi2Real rates[], size_t n) {
    ENTER_EXCHANGE(ANY_MODE & ~INSTANTIATED);
    DEMAND_ARRAY(rates, n, bt_model.states);
    fmi2Status status = compute_rates(in);
    if (n) copy(rates, in->rates, bt_model.states);
    return status ? status : check_finite(in, in->rates, bt_model.states);
}

fmi2Status fmi2GetEventIndicators(fmi2Component c, fmi2Real indicators[], size_t n) {
    ENTER_EXCHANGE(ANY_MODE & ~INSTANTIATED);
    DEMAND_ARRAY(indicators, n, bt_model.events);
    return n ? compute(in, bt_model.margins, indicators) : fmi2OK;
}
