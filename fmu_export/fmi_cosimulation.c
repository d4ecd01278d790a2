/* Co-Simulation: the scheduler takes its own steps up to each communication point. */

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real from, fmi2Real length, fmi2Boolean will_not_go_back) {
    ENTER(STEPPING);
    Run *r = in->run;
    double until = from + length, leeway = 1e-3 * length + 1e-9 + 2 * tolerance(r, from);
    DEMAND(length >= 0 && finite_value(until), "A step cannot be %g s long, from %g s.", length, from);
    DEMAND(fabs(from - r->now.t) <= leeway || r->now.finished,
           "The step begins at %.15g s, but the model is at %.15g s.", from, r->now.t);
    DEMAND(until <= in->at->stop + leeway, "The step ends at %.15g s, after the stop time of %.15g s.", until,
           in->at->stop);
    /* A host that sums its steps gains a rounding error with each, and must still meet the ticks. */
    if (length > 0) r->now.slack = least(1e-3 * length, (until - r->now.start) / length * EPSILON * fabs(until));
    forget(in);
    Status status = bt_advance(r, until, INT64_MAX);
    return status == BT_FINISHED ? fmi2Discard : report(in, status);
}

fmi2Status fmi2GetRealStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Real *value) {
    ENTER(STEPPING | TERMINATED | FAILED);
    DEMAND_POINTERS(value);
    if (kind != fmi2LastSuccessfulTime) return fmi2Discard;
    *value = in->run->now.t;
    return fmi2OK;
}

fmi2Status fmi2GetBooleanStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Boolean *value) {
    ENTER(STEPPING | TERMINATED | FAILED);
    DEMAND_POINTERS(value);
    if (kind != fmi2Terminated) return fmi2Discard;
    *value = in->run->now.finished != 0;
    return fmi2OK;
}

/* The rest are for capabilities that the model description does not claim. Hosts still look them up. */

static fmi2Status no_status(Instance *in) { return in ? fmi2Discard : fmi2Error; }
fmi2Status fmi2GetStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Status *value) { return no_status(c); }
fmi2Status fmi2GetIntegerStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Integer *value) { return no_status(c); }
fmi2Status fmi2GetStringStatus(fmi2Component c, const fmi2StatusKind kind, fmi2String *value) { return no_status(c); }

static fmi2Status unsupported(Instance *in, const char *function) {
    return in ? FAIL(in, "%s is not supported.", function) : fmi2Error;
}

fmi2Status fmi2CancelStep(fmi2Component c) { return unsupported(c, __func__); }

fmi2Status fmi2SetRealInputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                                       const fmi2Integer orders[], const fmi2Real values[]) {
    return unsupported(c, __func__);
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                                        const fmi2Integer orders[], fmi2Real values[]) {
    return unsupported(c, __func__);
}
