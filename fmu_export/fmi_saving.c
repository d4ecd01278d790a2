/* Saving and restoring an instance. A saved state is flat, so it is its own serial form. */

typedef struct {
    uint64_t checksum; /* of all that follows, and of the GUID and the type of the instance */
    uint64_t size;     /* in bytes, with this header */
    uint64_t parts[];  /* the instance's `at`, the run's memory, then the rows of history */
} Saved;

static uint64_t checksum(const Instance *in, const Saved *saved) {
    uint64_t sum = saved->size + (uint64_t)in->type;
    for (const char *letter = description.guid; *letter; letter++) sum = bt_scramble(sum ^ (uint64_t)*letter);
    for (size_t i = 0; i < (saved->size - sizeof *saved) / 8; i++) sum = bt_scramble(sum ^ saved->parts[i]);
    return sum;
}

static size_t history_size(const Run *r) { return 8 * (size_t)(r->now.history_rows * bt_history_width(&bt_model)); }
static size_t fixed_size(const Run *r) { return sizeof(Saved) + hosted_size() + (size_t)r->saved_size; }

static int is_intact(const Instance *in, const Saved *saved) {
    size_t spare = 8 * (size_t)(description.history_rows * bt_history_width(&bt_model));
    return saved->size - fixed_size(in->run) <= spare && saved->checksum == checksum(in, saved);
}

#define DEMAND_INTACT(intact) DEMAND(intact, "%s was given a state that is damaged, or is another model's.", __func__)

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *state) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(state);
    Run *r = in->run;
    size_t size = fixed_size(r) + history_size(r);
    Saved *saved = *state;
    if (!saved || saved->size != size) {
        DEMAND(saved = in->host.allocateMemory(1, size), "There is not enough memory to save the state.");
        if (*state) in->host.freeMemory(*state);
    }
    memcpy(saved->parts, in->at, hosted_size());
    memcpy((char *)saved->parts + hosted_size(), &r->now, (size_t)r->saved_size);
    memcpy((char *)saved + fixed_size(r), r->history, history_size(r));
    saved->size = size, saved->checksum = checksum(in, saved);
    *state = saved;
    return fmi2OK;
}

fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate state) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(state);
    Run *r = in->run;
    const Saved *saved = state;
    DEMAND_INTACT(is_intact(in, saved));
    memcpy(in->at, saved->parts, hosted_size());
    memcpy(&r->now, (const char *)saved->parts + hosted_size(), (size_t)r->saved_size);
    memcpy(r->history, (const char *)saved + fixed_size(r), history_size(r));
    r->jacobian_age = -1;
    forget(in);
    return fmi2OK;
}

fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *state) {
    ENTER(ANY_MODE);
    if (state && *state) in->host.freeMemory(*state), *state = 0;
    return fmi2OK;
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate state, size_t *size) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(state && size);
    *size = ((Saved *)state)->size;
    return fmi2OK;
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(state && bytes);
    size_t needed = ((Saved *)state)->size;
    DEMAND(size >= needed, "The state takes %.0f bytes, not %.0f.", (double)needed, (double)size);
    memcpy(bytes, state, needed);
    return fmi2OK;
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    ENTER(ANY_MODE);
    DEMAND_POINTERS(bytes && state);
    Saved header, *saved;
    DEMAND_INTACT(size >= fixed_size(in->run));
    memcpy(&header, bytes, sizeof header);
    DEMAND_INTACT(header.size >= sizeof header && header.size <= size);
    DEMAND(saved = in->host.allocateMemory(1, header.size), "There is not enough memory to read the state.");
    int intact = is_intact(in, memcpy(saved, bytes, header.size));
    if (!intact) in->host.freeMemory(saved);
    DEMAND_INTACT(intact);
    *state = saved;
    return fmi2OK;
}
