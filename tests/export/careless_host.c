/* Calls an FMU's functions in random order, with sound and unsound arguments, for the sanitisers to watch.
   It prints how many calls succeeded, how many were refused, and the most steps that one run took. */

#include <stdarg.h>
#include <stdio.h>

#define FMI2_OVERRIDE_FUNCTION_PREFIX
#include "model.c"

static void format_message(void *environment, fmi2String name, fmi2Status status, fmi2String category,
                           fmi2String message, ...) {
    char text[2000];
    va_list arguments;
    va_start(arguments, message);
    vsnprintf(text, sizeof text, message, arguments);
    va_end(arguments);
}

static int rarely(void) { return rand() % 40 == 0; }
#define OR_NULL(pointer) (rarely() ? 0 : pointer)

static double number(double sound) {
    const double unsound[] = {NAN, INFINITY, -INFINITY, 0, -1, 1e-320};
    return rarely() ? unsound[rand() % 6] : sound;
}

static fmi2Status copy_through_bytes(fmi2Component c, fmi2FMUstate *state) {
    size_t size = 0;
    if (fmi2SerializedFMUstateSize(c, *state, OR_NULL(&size))) return fmi2Error;
    char *bytes = malloc(size);
    fmi2Status status = fmi2SerializeFMUstate(c, *state, OR_NULL(bytes), size - rarely());
    if (!status) {
        if (rand() % 2) bytes[rand() % (rand() % 2 ? 16 : size)] ^= (char)(1 << rand() % 8);
        fmi2FreeFMUstate(c, state);
        status = fmi2DeSerializeFMUstate(c, OR_NULL(bytes), rarely() ? rand() % size : size, OR_NULL(state));
    }
    free(bytes);
    return status;
}

static fmi2Status any_call(Instance *in, fmi2FMUstate *state) {
    void *c = OR_NULL(in);
    size_t n = (size_t)bt_model.states + rarely();
    fmi2ValueReference vr = rarely() ? (unsigned)rand() : rand() % description.scalar_count, input = 0;
    double x[bt_model.states + bt_model.events + 2], value = number(1 + rand() % 9 / 9.0), t = host_time(in);
    int whole = rand() % 3, flag;
    fmi2String text = "logStatusDiscard";
    fmi2EventInfo info;
    for (int64_t i = 0; i <= bt_model.states; i++) x[i] = number(i < bt_model.states ? in->x[i] - 0.02 : 0);
    switch (rand() % 32) {
    case 0: return fmi2SetupExperiment(c, whole, number(1e-6), number(0), whole == 1, number(50));
    case 1: return fmi2EnterInitializationMode(c);
    case 2: return fmi2ExitInitializationMode(c);
    case 3: return rarely() ? fmi2Terminate(c) : rarely() ? fmi2Reset(c) : fmi2CancelStep(c);
    case 4: return fmi2GetReal(c, OR_NULL(&vr), 1, OR_NULL(&value));
    case 5: return fmi2SetReal(c, OR_NULL(whole ? &input : &vr), 1, OR_NULL(&value));
    case 6: return fmi2GetInteger(c, &vr, 1, OR_NULL(&whole)) & fmi2GetBoolean(c, &vr, 1, OR_NULL(&whole));
    case 7: return fmi2SetInteger(c, &vr, 1, OR_NULL(&whole)) & fmi2SetBoolean(c, &vr, 1, OR_NULL(&whole));
    case 8: return fmi2GetString(c, &vr, whole > 0, &text) & fmi2SetString(c, &vr, whole > 0, &text);
    case 9: return fmi2GetFMUstate(c, OR_NULL(state));
    case 10: return rarely() ? fmi2SetFMUstate(c, *state) : fmi2FreeFMUstate(c, 0);
    case 11: return copy_through_bytes(c, state);
    case 12: return fmi2GetDirectionalDerivative(c, &vr, 1, OR_NULL(&input), 1, &value, OR_NULL(x));
    case 13: return fmi2SetDebugLogging(c, whole, whole > 0, OR_NULL(&text));
    case 14: return fmi2GetRealStatus(c, whole, OR_NULL(&value)) & fmi2GetBooleanStatus(c, whole + 1, OR_NULL(&flag));
    case 15: return fmi2EnterEventMode(c);
    case 16: return fmi2NewDiscreteStates(c, OR_NULL(&info));
    case 17: return fmi2SetContinuousStates(c, OR_NULL(x), n);
    case 18: return fmi2GetContinuousStates(c, OR_NULL(x), n);
    case 19: return fmi2GetDerivatives(c, OR_NULL(x), n);
    case 20: return fmi2GetNominalsOfContinuousStates(c, OR_NULL(x), n);
    case 21: return fmi2GetEventIndicators(c, OR_NULL(x), (size_t)bt_model.events + rarely());
    case 22 ... 23: return fmi2EnterContinuousTimeMode(c);
    case 24 ... 26: return fmi2SetTime(c, number(t + (rand() % 5 - 1) * 0.02));
    case 27 ... 29: return fmi2CompletedIntegratorStep(c, 1, OR_NULL(&whole), OR_NULL(&flag));
    default: return fmi2DoStep(c, number(t), number(0.03), 1);
    }
}

int main(void) {
    fmi2CallbackFunctions callbacks = {format_message, calloc, free};
    long answers[2] = {0}, steps = 0;
    for (int round = 0; round < 200; round++) {
        Instance *in = fmi2Instantiate(OR_NULL("careless"), round % 2 + 2 * rarely(), OR_NULL(FMU_GUID), 0,
                                       OR_NULL(&callbacks), 0, 1);
        fmi2FMUstate state = 0;
        for (int i = 0; in && i < 2000; i++) {
            int64_t mode = in->at->mode;
            answers[any_call(in, &state) != fmi2OK]++;
            /* An error is final, so this host cheats to reach further. */
            if (in->at->mode == FAILED && rand() % 4000) in->at->mode = mode;
            if (in->run->now.steps > steps) steps = in->run->now.steps;
        }
        fmi2FreeFMUstate(in, &state);
        fmi2FreeInstance(in);
    }
    printf("%ld %ld %ld\n", answers[0], answers[1], steps);
}
