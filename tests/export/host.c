/* A plain C host for Linux and Windows. Twice over, it loads an FMU's library, steps it, prints, and unloads it.

   The test writes case.h: LIBRARY, GUID, TYPE, STATES, STEP, STEPS, and the arrays `settable`, `values` and `outputs`. */

#include <stdlib.h>

#include "case.h"
#include "fmi2FunctionTypes.h"

int printf(const char *, ...);
#ifdef _WIN32
#include "fmu_export/windows.c"
void *LoadLibraryA(const char *), *GetProcAddress(void *, const char *);
int FreeLibrary(void *);
#define dlopen(path, flags) LoadLibraryA(path)
#define dlsym GetProcAddress
#define dlclose FreeLibrary
#else
#include <dlfcn.h>
#endif

#define FMI(name) ((fmi2##name##TYPE *)dlsym(library, "fmi2" #name))
#define COUNT(array) (sizeof array / sizeof *array)

/* Euler's method, with an event wherever the FMU asks for one. */
static int exchange(void *library, fmi2Component c) {
    static double x[STATES + 1], rates[STATES + 1];
    int status = 0, has_event = 1, finished;
    fmi2EventInfo info;
    for (double t = 0, step;; t += step) {
        if (has_event)
            status |= FMI(EnterEventMode)(c) || FMI(NewDiscreteStates)(c, &info) || FMI(EnterContinuousTimeMode)(c);
        if (status || t > STEPS * STEP - 1e-12) return status;
        int is_due = info.nextEventTimeDefined && info.nextEventTime < t + STEP + 1e-12;
        step = is_due ? info.nextEventTime - t : STEP;
        status |= FMI(GetContinuousStates)(c, x, STATES) || FMI(GetDerivatives)(c, rates, STATES);
        for (int i = 0; i < STATES; i++) x[i] += step * rates[i];
        status |= FMI(SetTime)(c, t + step) || FMI(SetContinuousStates)(c, x, STATES) ||
                  FMI(CompletedIntegratorStep)(c, 1, &has_event, &finished);
        has_event |= is_due;
    }
}

static int run(void) {
    volatile char large_frame[200000]; /* which on Windows goes through the FMUs' own stack probe */
    large_frame[0] = 0;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library) return 1;
    fmi2CallbackFunctions callbacks = {0, calloc, free};
    fmi2Component c = FMI(Instantiate)("plain", TYPE, GUID, "", &callbacks, 0, 0);
    int status = FMI(SetupExperiment)(c, 0, 0, 0, 0, 0) || FMI(SetReal)(c, settable, COUNT(settable), values) ||
                 FMI(EnterInitializationMode)(c) || FMI(ExitInitializationMode)(c);
    if (TYPE == fmi2ModelExchange) status |= exchange(library, c);
    else for (int k = 0; k < STEPS; k++) status |= FMI(DoStep)(c, k * STEP, STEP, 1);
    for (size_t i = 0; i < COUNT(outputs); i++) {
        double value;
        status |= FMI(GetReal)(c, outputs + i, 1, &value);
        printf("%.17g ", value);
    }
    printf("\n");
    status |= FMI(Terminate)(c);
    FMI(FreeInstance)(c);
    dlclose(library);
    return status;
}

void start(void) { exit(run() || run()); }

#ifndef _WIN32
int main(void) { start(); }
#endif
