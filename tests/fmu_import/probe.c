/* An FMU for the tests, as FMI 2 or 3 by the macro FMI. It refuses calls in the wrong order.

   x' = u - a x, with x(0) = u(0) if `follows`.    y = gains * u.    twice = 2 n.    negated = not flag.
   warmth = heat, in degrees Celsius, and reading is the same number with no unit. */

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { U, X, RATE, A, FOLLOWS, FAIL_AT, FAIL_WITH, STOP_AT, N, TWICE, FLAG, NEGATED, HEAT, READING, JOURNAL, GAINS, Y = 17, ALL = 19 };
enum { OK, WARNING, DISCARD, ERROR };
typedef enum { NEW, INITIALISING, EVENT, RUNNING, OVER } Mode;

typedef struct {
    double v[ALL], t;
    Mode mode;
    bool stopped;
} State;

typedef struct {
    State s;
    bool is_me;
    char journal[1024];
    void *environment, *logger;
} Probe;

#if FMI == 2
#define API(name) int fmi2##name
#define SAY(p, status, ...) ((void (*)(void *, const char *, int, const char *, const char *, ...))p->logger)(p->environment, "", status, "", __VA_ARGS__)
#define SIZE
#else
#define API(name) int fmi3##name
#define SAY(p, status, ...) do { char text[200]; snprintf(text, 200, __VA_ARGS__); ((void (*)(void *, int, const char *, const char *))p->logger)(p->environment, status, "", text); } while (0)
#define SIZE , size_t size
#endif
#define NEED(condition) if (!(condition)) { SAY(p, ERROR, "%s needs %s", __func__, #condition); return ERROR; }

static void note(Probe *p, const char *word) {
    FILE *file = *p->journal ? fopen(p->journal, "a") : NULL;
    if (file) fputs(word, file), fclose(file);
}

API(Reset)(Probe *p) {
    p->s = (State){.v = {[X] = 1, [A] = 1, [FAIL_AT] = 1e9, [FAIL_WITH] = ERROR, [STOP_AT] = 1e9, [GAINS] = 2, -1}};
    return OK;
}

static Probe *create(const char *token, void *environment, void *logger, bool is_me) {
    Probe *p = calloc(1, sizeof *p);
    p->environment = environment, p->logger = logger, p->is_me = is_me;
    if (strcmp(token, "probe")) {
        SAY(p, ERROR, "The token %s is wrong", token);
        return free(p), NULL;
    }
    return p;
}

static double *refresh(Probe *p) {
    double *v = p->s.v;
    if (p->s.mode == INITIALISING && v[FOLLOWS]) v[X] = v[U];
    v[RATE] = v[U] - v[A] * v[X], v[Y] = v[GAINS] * v[U], v[Y + 1] = v[GAINS + 1] * v[U];
    v[TWICE] = 2 * v[N], v[NEGATED] = !v[FLAG], v[READING] = v[HEAT];
    return v;
}

static int check_health(Probe *p) {
    if (p->s.t <= p->s.v[FAIL_AT]) return OK;
    int status = p->s.v[FAIL_WITH];
    SAY(p, status, "The pump is %d%% dry", 100);
    return status;
}

static int step(Probe *p, double t, double h) {
    double *v = p->s.v, rest = v[U] / v[A];
    NEED(p->s.mode == RUNNING && !p->s.stopped && h > 0 && fabs(t - p->s.t) < 1e-9)
    v[X] = rest + (v[X] - rest) * exp(-v[A] * h), p->s.t = t + h, p->s.stopped = p->s.t >= v[STOP_AT];
    return check_health(p);
}

#define WIDTH(r) (FMI == 3 && (r) >= GAINS ? 2 : 1)
#define ACCESS(Name, T) \
    API(Get##Name)(Probe *p, const uint32_t *r, size_t n, T *values SIZE) { \
        NEED(p->s.mode != NEW) \
        for (; n--; r++) for (int i = 0; i < WIDTH(*r); i++) *values++ = refresh(p)[*r + i]; \
        return OK; \
    } \
    API(Set##Name)(Probe *p, const uint32_t *r, size_t n, const T *values SIZE) { \
        for (; n--; r++) { \
            NEED(p->s.mode == NEW || *r == U || *r == HEAT || ((*r == N || *r == FLAG) && !(p->is_me && p->s.mode == RUNNING))) \
            for (int i = 0; i < WIDTH(*r); i++) p->s.v[*r + i] = *values++; \
        } \
        return OK; \
    }

API(SetString)(Probe *p, const uint32_t *r, size_t n, const char **values) { return strcpy(p->journal, *values), OK; }
API(ExitInitializationMode)(Probe *p) { NEED(p->s.mode == INITIALISING) return refresh(p), p->s.mode = p->is_me ? EVENT : RUNNING, OK; }
API(Terminate)(Probe *p) { NEED(p->s.mode >= EVENT) return p->s.mode = OVER, note(p, "terminated "), OK; }
API(FreeInstance)(Probe *p) { return note(p, "freed"), free(p), OK; }
API(EnterEventMode)(Probe *p) { NEED(p->s.mode == RUNNING) return p->s.mode = EVENT, OK; }
API(EnterContinuousTimeMode)(Probe *p) { NEED(p->s.mode == EVENT) return p->s.mode = RUNNING, OK; }
API(SetTime)(Probe *p, double t) { return p->s.t = t, OK; }
API(SetContinuousStates)(Probe *p, const double *x) { NEED(p->s.mode == RUNNING) return p->s.v[X] = *x, OK; }
API(GetContinuousStates)(Probe *p, double *x) { return *x = p->s.v[X], OK; }
API(GetNominalsOfContinuousStates)(Probe *p, double *x) { return *x = 1, OK; }

static int get_state(Probe *p, State **state) { return *state = malloc(sizeof(State)), **state = p->s, OK; }

#if FMI == 2
ACCESS(Real, double) ACCESS(Integer, int) ACCESS(Boolean, int)

Probe *fmi2Instantiate(const char *name, int type, const char *token, const char *resources, void **callbacks) {
    Probe *p = create(token, callbacks[4], callbacks[0], type == 0);
    return p ? fmi2Reset(p), p : NULL;
}
API(SetupExperiment)(Probe *p, int has_tolerance, double tolerance, double start) { return p->s.t = start, OK; }
API(EnterInitializationMode)(Probe *p) { NEED(p->s.mode == NEW) return p->s.mode = INITIALISING, OK; }
API(DoStep)(Probe *p, double t, double h) { int status = step(p, t, h); return p->s.stopped ? DISCARD : status; }
API(GetBooleanStatus)(Probe *p, int kind, int *value) { return *value = p->s.stopped, OK; }
API(GetDerivatives)(Probe *p, double *rate) { return *rate = refresh(p)[RATE], OK; }
API(NewDiscreteStates)(Probe *p, int *info) { NEED(p->s.mode == EVENT) return memset(info, 0, 20), OK; }
API(CompletedIntegratorStep)(Probe *p, int _, int *event, int *stop) { return *event = 0, *stop = p->s.t >= p->s.v[STOP_AT], check_health(p); }
API(GetFMUstate)(Probe *p, State **state) { return get_state(p, state); }
API(SetFMUstate)(Probe *p, State *state) { return p->s = *state, OK; }
API(FreeFMUstate)(Probe *p, State **state) { return free(*state), OK; }
#else
ACCESS(Float64, double) ACCESS(Float32, float) ACCESS(Int8, int8_t) ACCESS(Int32, int32_t) ACCESS(Int64, int64_t) ACCESS(Boolean, bool)

Probe *fmi3InstantiateModelExchange(const char *name, const char *token, const char *resources, bool visible, bool logs, void *environment, void *logger) {
    Probe *p = create(token, environment, logger, true);
    return p ? fmi3Reset(p), p : NULL;
}
Probe *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, bool visible, bool logs, bool events, bool early, void *wanted, size_t count, void *environment, void *logger) {
    Probe *p = create(token, environment, logger, false);
    return p ? fmi3Reset(p), p : NULL;
}
API(EnterInitializationMode)(Probe *p, bool has_tolerance, double tolerance, double start) { NEED(p->s.mode == NEW) return p->s.t = start, p->s.mode = INITIALISING, OK; }
API(DoStep)(Probe *p, double t, double h, bool _, bool *event, bool *stop) { int status = step(p, t, h); return *stop = p->s.stopped, status; }
API(GetContinuousStateDerivatives)(Probe *p, double *rate) { return *rate = refresh(p)[RATE], OK; }
API(UpdateDiscreteStates)(Probe *p) { NEED(p->s.mode == EVENT) return OK; }
API(CompletedIntegratorStep)(Probe *p, bool _, bool *event, bool *stop) { return *event = 0, *stop = p->s.t >= p->s.v[STOP_AT], check_health(p); }
API(GetFMUState)(Probe *p, State **state) { return get_state(p, state); }
API(SetFMUState)(Probe *p, State *state) { return p->s = *state, OK; }
API(FreeFMUState)(Probe *p, State **state) { return free(*state), OK; }
#endif
