/* An instance: its life, its modes and its messages. */

enum {
    INSTANTIATED = 1,
    INITIALISING = 2,
    EVENT_MODE = 4,
    CONTINUOUS_MODE = 8,
    STEPPING = 16,
    TERMINATED = 32,
    FAILED = 64,
    RUNNING = EVENT_MODE | CONTINUOUS_MODE | STEPPING,
    ANY_MODE = 127,
};
static const char *const mode_names[] = {
    "before fmi2EnterInitializationMode", "in initialization mode", "in event mode", "in continuous-time mode",
    "during co-simulation", "after fmi2Terminate", "after an error",
};

enum { LOG_ERRORS, LOG_DISCARDS, CATEGORIES };
static const char *const category_names[] = {"logStatusError", "logStatusDiscard"};

/* What is saved beside the run. Only Model Exchange uses `time` and what follows it. */
typedef struct {
    int64_t mode;
    double stop;
    double time;       /* the host's, which may be a trial */
    double next_event; /* as last told to the host */
    int64_t moved;     /* the states have jumped since the host was told */
    double arrays[];   /* where the instance's `x`, `inputs` and `shown` lie */
} Hosted;

typedef struct {
    fmi2CallbackFunctions host;
    fmi2Type type;
    char *name;
    int logs[CATEGORIES];
    int has_signals, has_rates;
    Run *run;
    Hosted *at;
    double *x;      /* the states that the host sees */
    double *inputs; /* at the last accepted point, then at the next */
    double *shown;  /* the signals after the last event */
    double *signals, *rates, *matrices, *history;
} Instance;

/* Users' text is only ever an argument, never the format. */
#define LOG(in, category, status, ...)                                                                       \
    ((in)->logs[category] && (in)->host.logger                                                               \
         ? (in)->host.logger((in)->host.componentEnvironment, (in)->name, status, category_names[category], \
                             __VA_ARGS__)                                                                    \
         : (void)0)
#define FAIL(in, ...) (LOG(in, LOG_ERRORS, fmi2Error, __VA_ARGS__), (in)->at->mode = FAILED, fmi2Error)
#define DEMAND(condition, ...) \
    if (!(condition)) return FAIL(in, __VA_ARGS__)
#define DEMAND_POINTERS(given) DEMAND(given, "%s was given a null pointer.", __func__)
#define ENTER(modes)                  \
    Instance *in = c;                 \
    if (!in) return fmi2Error;        \
    DEMAND(in->at->mode & (modes), "%s cannot be called %s.", __func__, mode_names[__builtin_ctzll(in->at->mode)])

static int same_text(const char *a, const char *b) { return a && !strcmp(a, b); }

static size_t hosted_size(void) {
    return sizeof(Hosted) + 8 * (size_t)(bt_model.states + 2 * bt_model.inputs + bt_model.signals);
}

static void forget(Instance *in) { in->has_signals = in->has_rates = 0; }

static void begin(Instance *in) {
    Run *r = in->run;
    memset(r, 0, (size_t)bt_size(&bt_model));
    bt_open(r, &bt_model, description.tables);
    r->nonstiff = description.nonstiff, r->stiff = description.stiff, r->now.use_stiff = !r->nonstiff;
    r->tangent = &bt_tangent, r->matrices = in->matrices;
    r->history = in->history, r->history_capacity = description.history_rows;
    r->now.step = description.step, r->now.max_step = description.max_step;
    r->now.rtol = description.rtol, r->now.atol = description.atol;
    for (const Scalar *s = description.scalars; s < description.scalars + description.scalar_count; s++)
        if (s->setting) r->v[s->index] = s->setting->start;
    if (in->type == fmi2CoSimulation && !r->stiff) r->v[bt_model.at_step] = description.step;

    memset(in->at, 0, hosted_size());
    in->at->mode = INSTANTIATED, in->at->stop = INFINITY, in->x = r->x;
    in->inputs = in->at->arrays + bt_model.states, in->shown = in->inputs + 2 * bt_model.inputs;
    if (in->type == fmi2ModelExchange) {
        in->x = in->at->arrays;
        r->now.step = 1;     /* the host's steps are taken as they come */
        r->now.slack = 1e-9; /* hosts find time events only so closely */
    }
    forget(in);
}

static const char *name_of(Use use, int64_t partial) {
    for (const Scalar *s = description.scalars; s < description.scalars + description.scalar_count; s++)
        if (s->use == use && s->partial == partial) return s->name;
    return "a discrete state";
}

/* The table lists the signals in the order in which they are computed. */
static const char *first_not_finite(Run *r) {
    bt_fault_values(r);
    for (const Scalar *s = description.scalars; s < description.scalars + description.scalar_count; s++)
        if (!s->setting && !finite_value((s->use == USE_RATE ? slope(r, 1) : r->out)[s->index])) return s->name;
    return "a discrete state";
}

/* The scheduler's status as the host's, with the reason in the log. */
static fmi2Status report(Instance *in, Status status) {
    if (status == BT_OK) return fmi2OK;
    Run *r = in->run;
    int inside_step = status == BT_NOT_FINITE || status == BT_REQUIREMENT || status == BT_UNSOLVED_LOOP;
    double t = inside_step ? r->now.fault_time : r->now.t;
    for (const Reason *reason = description.reasons; reason->status; reason++)
        if (reason->status == status && reason->culprit == r->now.culprit)
            return FAIL(in, "At t = %.6g s, %s", t, reason->text);
    if (status == BT_NOT_FINITE) return FAIL(in, "At t = %.6g s, '%s' is not finite.", t, first_not_finite(r));
    if (status == BT_NEEDS_HISTORY)
        return FAIL(in, "At t = %.6g s, the delays have filled their history. Take longer steps, or export with "
                        "more than history_rows=%.0f.", t, (double)description.history_rows);
    const char *state = name_of(USE_STATE, r->now.culprit);
    if (status == BT_UNSETTLED) return FAIL(in, "The initial value of '%s' depends on itself.", state);
    return FAIL(in, "At t = %.6g s, the solver's step collapsed on '%s'. Look for a singularity or for chatter%s.",
                t, state, description.switches);
}

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

static Instance *refuse_instance(fmi2String name, const fmi2CallbackFunctions *host, const char *reason) {
    if (host && host->logger)
        host->logger(host->componentEnvironment, name ? name : "", fmi2Error, category_names[LOG_ERRORS],
                     "fmi2Instantiate failed: %s.", reason);
    return 0;
}

/* Everything that an instance will ever need is one allocation, made here. */
fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *host, fmi2Boolean visible, fmi2Boolean logging) {
    if (!name || !host || !host->allocateMemory || !host->freeMemory)
        return refuse_instance(name, host, "it needs a name and the memory functions");
    if (!same_text(guid, description.guid)) return refuse_instance(name, host, "the GUID is another model's");
    if (type != fmi2ModelExchange && type != fmi2CoSimulation) return refuse_instance(name, host, "no such type");

    int may_be_stiff = description.stiff && type == fmi2CoSimulation;
    size_t sizes[] = {
        sizeof(Instance),
        (size_t)bt_size(&bt_model),
        hosted_size(),
        8 * (size_t)bt_model.signals,
        8 * (size_t)(bt_model.states + 1),
        8 * (size_t)(may_be_stiff ? bt_matrices_size : bt_tangent_size)(&bt_tangent),
        8 * (size_t)(description.history_rows * bt_history_width(&bt_model)),
        strlen(name) + 1,
    };
    enum { PARTS = sizeof sizes / sizeof *sizes };
    size_t total = 0;
    for (int i = 0; i < PARTS; i++) total += sizes[i];
    void *parts[PARTS] = {host->allocateMemory(1, total)};
    if (!parts[0]) return refuse_instance(name, host, "there is not enough memory");
    for (int i = 1; i < PARTS; i++) parts[i] = (char *)parts[i - 1] + sizes[i - 1];

    Instance made = {
        .host = *host, .type = type, .logs = {1, logging}, .run = parts[1], .at = parts[2], .signals = parts[3],
        .rates = parts[4], .matrices = parts[5], .history = parts[6], .name = memcpy(parts[7], name, sizes[7]),
    };
    begin(&made);
    return memcpy(parts[0], &made, sizeof made);
}

void fmi2FreeInstance(fmi2Component c) {
    if (c) ((Instance *)c)->host.freeMemory(c);
}

/* Errors are not debugging, so they are logged unless their category is turned off by name. */
fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t count, const fmi2String names[]) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(names || !count);
    if (!count) in->logs[LOG_ERRORS] |= on != 0, in->logs[LOG_DISCARDS] = on;
    for (size_t i = 0; i < count; i++) {
        int category = 0;
        while (category < CATEGORIES && !same_text(names[i], category_names[category])) category++;
        DEMAND(category < CATEGORIES, "The log categories are logStatusError and logStatusDiscard.");
        in->logs[category] = on;
    }
    return fmi2OK;
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real rtol, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    ENTER(INSTANTIATED);
    Progress *now = &in->run->now;
    DEMAND(finite_value(start) && (!has_stop || stop >= start), "A run cannot go from %g s to %g s.", start, stop);
    DEMAND(!has_tolerance || (rtol >= 0 && rtol < 1), "The tolerance must be between 0 and 1, not %g.", rtol);
    if (has_tolerance && rtol > 0)
        now->rtol = most(rtol, 1e-14), now->atol = description.atol * (now->rtol / description.rtol);
    now->t = now->start = now->horizon = now->window_start = in->at->time = in->at->next_event = start;
    in->at->stop = has_stop ? stop : INFINITY;
    if (now->max_step == INFINITY && in->at->stop > start) now->max_step = (in->at->stop - start) / 1000;
    now->dirty = 1, forget(in);
    return fmi2OK;
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) {
    ENTER(INSTANTIATED);
    in->at->mode = INITIALISING;
    return fmi2OK;
}

/* Many hosts set inputs, and some even parameters, only after this. So the initial values are worked out
   when they are needed, and again after each change until time moves on. */
fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    ENTER(INITIALISING);
    in->at->mode = in->type == fmi2ModelExchange ? EVENT_MODE : STEPPING;
    forget(in);
    return fmi2OK;
}

fmi2Status fmi2Terminate(fmi2Component c) {
    ENTER(RUNNING | FAILED);
    if (in->at->mode != FAILED) in->at->mode = TERMINATED;
    return fmi2OK;
}

fmi2Status fmi2Reset(fmi2Component c) {
    ENTER(ANY_MODE);
    begin(in);
    return fmi2OK;
}
