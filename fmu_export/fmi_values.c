/* Setting and getting variables, and their derivatives along a direction. */

static double host_time(const Instance *in) { return in->type == fmi2ModelExchange ? in->at->time : in->run->now.t; }

/* Work out the present instant, and hand the host the states that jump in it. */
static Status settle(Instance *in) {
    Run *r = in->run;
    if (!r->now.dirty && !r->now.retuned) return BT_OK;
    forget(in);
    if (in->type == fmi2CoSimulation) return bt_settle(r);
    double *earlier = in->rates;
    copy(earlier, r->x, bt_model.states);
    Status status = bt_settle(r);
    for (int64_t i = 0; i < bt_model.states; i++)
        if (r->x[i] != earlier[i]) in->x[i] = r->x[i], in->at->moved = 1;
    copy(in->inputs, r->v + bt_model.at_input, bt_model.inputs);
    return status;
}

/* Whether the host may just be trying these values out, so that a fault in them is not yet the run's. */
static int is_trial(const Instance *in) {
    int64_t mode = in->at->mode;
    return mode != STEPPING && (mode != EVENT_MODE || in->run->now.fresh);
}

/* Make the model ready to evaluate at the host's point. */
static fmi2Status catch_up(Instance *in) {
    Run *r = in->run;
    int is_between_events = in->at->mode & (CONTINUOUS_MODE | TERMINATED) && in->type == fmi2ModelExchange;
    if (is_between_events && !(r->now.fresh && r->now.retuned)) {
        if (r->now.retuned) call(r, bt_model.prepare, r->now.t, r->x, r->out);
        return fmi2OK;
    }
    Status status = in->at->mode == FAILED ? BT_OK : settle(in);
    int is_from_values = status == BT_REQUIREMENT || status == BT_NOT_FINITE || status == BT_UNSOLVED_LOOP;
    return is_from_values && is_trial(in) ? fmi2OK : report(in, status);
}

/* A solver of the host's may recover from a bad point by taking a shorter step. */
static fmi2Status reject_point(Instance *in, Status status) {
    if (in->at->mode != CONTINUOUS_MODE) return report(in, status);
    LOG(in, LOG_DISCARDS, fmi2Discard, "At t = %.6g s, '%s' has no value.", in->at->time, first_not_finite(in->run));
    return fmi2Discard;
}

static fmi2Status check_finite(Instance *in, const double *values, int64_t n) {
    return all_finite(values, n) ? fmi2OK : reject_point(in, not_finite(in->run, host_time(in), in->x));
}

static fmi2Status compute(Instance *in, Equations *f, double *out) {
    if (catch_up(in)) return fmi2Error;
    Status status = evaluate(in->run, f, host_time(in), in->x, out);
    return status ? (not_finite(in->run, host_time(in), in->x), reject_point(in, status)) : fmi2OK;
}

static fmi2Status compute_signals(Instance *in) {
    if (in->has_signals) return fmi2OK;
    fmi2Status status = compute(in, bt_model.signal_values, in->signals);
    if (!status && !is_trial(in)) status = check_finite(in, in->signals, bt_model.signals);
    in->has_signals = !status;
    return status;
}

static fmi2Status compute_rates(Instance *in) {
    fmi2Status status = in->has_rates ? fmi2OK : compute(in, bt_model.rates, in->rates);
    in->has_rates = !status;
    return status;
}

static const Scalar *find(Instance *in, fmi2ValueReference reference, ValueType type) {
    static const char *const type_names[] = {"Real", "Integer", "Boolean", "String"};
    if (reference < description.scalar_count && description.scalars[reference].type == type)
        return description.scalars + reference;
    (void)FAIL(in, "No %s variable has the value reference %u.", type_names[type], reference);
    return 0;
}

static inline fmi2Status get_values(Instance *in, ValueType type, const fmi2ValueReference *references, size_t n,
                                    void *values) {
    for (size_t i = 0; i < n; i++) {
        const Scalar *s = find(in, references[i], type);
        if (!s) return fmi2Error;
        double value;
        if (s->setting) {
            value = least(most(in->run->v[s->index], -description.infinity), description.infinity);
        } else {
            fmi2Status status = s->use == USE_RATE ? compute_rates(in) : compute_signals(in);
            value = (s->use == USE_RATE ? in->rates : in->signals)[s->index];
            if (status || (status = check_finite(in, &value, 1))) return status;
        }
        DEMAND(type == TYPE_REAL || fabs(value) <= INT32_MAX, "'%s' is %g, too large for an Integer.", s->name, value);
        if (type == TYPE_REAL) ((fmi2Real *)values)[i] = value;
        else ((fmi2Integer *)values)[i] = (fmi2Integer)value;
    }
    return fmi2OK;
}

static inline fmi2Status set_values(Instance *in, ValueType type, const fmi2ValueReference *references, size_t n,
                                    const void *values) {
    Run *r = in->run;
    for (size_t i = 0; i < n; i++) {
        const Scalar *s = find(in, references[i], type);
        if (!s) return fmi2Error;
        DEMAND(s->setting, "'%s' cannot be set, since the model works it out.", s->name);
        double value = type == TYPE_REAL ? ((const fmi2Real *)values)[i] : ((const fmi2Integer *)values)[i];
        if (type == TYPE_BOOLEAN) value = value != 0;
        if (fabs(value) >= description.infinity) value *= INFINITY;
        if (value == r->v[s->index]) continue;
        DEMAND(value >= s->setting->low && value <= s->setting->high, "'%s' cannot be %g: it is out of range.",
               s->name, value);
        DEMAND(s->use != USE_FIXED || r->now.fresh, "'%s' is fixed once time has advanced.", s->name);
        r->v[s->index] = value;
        *(s->use == USE_INPUT ? &r->now.dirty : &r->now.retuned) = 1;
        forget(in);
    }
    return fmi2OK;
}

#define ACCESSORS(Name, type)                                                                                   \
    fmi2Status fmi2Get##Name(fmi2Component c, const fmi2ValueReference vr[], size_t n, fmi2##Name values[]) {   \
        ENTER(ANY_MODE);                                                                                        \
        DEMAND_POINTERS((vr && values) || !n);                                                                  \
        return get_values(in, type, vr, n, values);                                                             \
    }                                                                                                           \
    fmi2Status fmi2Set##Name(fmi2Component c, const fmi2ValueReference vr[], size_t n,                          \
                             const fmi2##Name values[]) {                                                       \
        ENTER(INSTANTIATED | INITIALISING | RUNNING);                                                           \
        DEMAND_POINTERS((vr && values) || !n);                                                                  \
        return set_values(in, type, vr, n, values);                                                             \
    }

ACCESSORS(Real, TYPE_REAL)
ACCESSORS(Integer, TYPE_INTEGER)
ACCESSORS(Boolean, TYPE_BOOLEAN)
ACCESSORS(String, TYPE_STRING)

static int is_among(Instance *in, const fmi2ValueReference *references, size_t n, Use first, Use second) {
    for (size_t i = 0; i < n; i++) {
        const Scalar *s = find(in, references[i], TYPE_REAL);
        if (!s || (s->use != first && s->use != second)) return 0;
    }
    return 1;
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component c, const fmi2ValueReference unknowns[], size_t rows,
                                        const fmi2ValueReference knowns[], size_t columns, const fmi2Real seed[],
                                        fmi2Real derivatives[]) {
    ENTER(RUNNING | TERMINATED | INITIALISING);
    DEMAND_POINTERS(((unknowns && derivatives) || !rows) && ((knowns && seed) || !columns));
    DEMAND(is_among(in, unknowns, rows, USE_OUTPUT, USE_RATE) && is_among(in, knowns, columns, USE_INPUT, USE_STATE),
           "Directional derivatives are of outputs and state derivatives, along inputs and continuous states.");
    Run *r = in->run;
    fmi2Status status = compute(in, bt_model.rates, r->out);
    if (status) return status;
    double *direction = r->v + bt_model.at_direction;
    for (size_t i = 0; i < columns; i++) direction[description.scalars[knowns[i]].partial] += seed[i];
    differentiate(r, host_time(in), in->x, r->out);
    int64_t moving = in->at->mode == INITIALISING ? description.moving_starts : 0;
    for (int64_t pass = 0; moving && pass < bt_model.start_passes; pass++) { /* they may follow each other too */
        copy(direction, r->out + bt_model.outputs, moving);
        differentiate(r, host_time(in), in->x, r->out);
    }
    clear(direction, bt_model.states + bt_model.inputs);
    for (size_t i = 0; i < rows; i++) derivatives[i] = r->out[description.scalars[unknowns[i]].partial];
    return fmi2OK;
}
