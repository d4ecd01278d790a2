/* Steers a boat with a heading controller's FMU, and prints the least time that a step took, in seconds:
   fmi2DoStep with the inputs held, then a whole cycle of fmi2SetReal, fmi2GetReal and fmi2DoStep.

   Arguments: the GUID, then the value references of psi_d, psi_d_dot, psi_d_ddot, psi, r and delta. */

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "fmi2Functions.h"

enum { STEPS = 10000, INPUTS = 5, REPEATS = 50 };
static const double STEP = 1e-3;
static double recorded[STEPS][INPUTS];

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void restart(fmi2Component c) {
    if (fmi2Reset(c) || fmi2SetupExperiment(c, 0, 0, 0, 0, 0) || fmi2EnterInitializationMode(c) ||
        fmi2ExitInitializationMode(c))
        exit(1);
}

static double cycle(fmi2Component c, const fmi2ValueReference *ports, int k) {
    double delta;
    if (fmi2SetReal(c, ports, INPUTS, recorded[k]) || fmi2GetReal(c, ports + INPUTS, 1, &delta) ||
        fmi2DoStep(c, k * STEP, STEP, 1))
        exit(1);
    return delta;
}

int main(int count, char **arguments) {
    fmi2ValueReference ports[INPUTS + 1];
    for (int i = 0; i <= INPUTS; i++) ports[i] = atoi(arguments[2 + i]);
    fmi2CallbackFunctions callbacks = {0, calloc, free};
    fmi2Component c = fmi2Instantiate("pilot", fmi2CoSimulation, arguments[1], "", &callbacks, 0, 0);

    /* The closed loop runs once, and its inputs are replayed, so that only the FMU is timed. */
    restart(c);
    double psi = 0, r = 0;
    for (int k = 0; k < STEPS; k++) {
        double *u = recorded[k], angle = 0.2 * k * STEP;
        u[0] = 0.5 * sin(angle), u[1] = 0.1 * cos(angle), u[2] = -0.02 * sin(angle), u[3] = psi, u[4] = r;
        psi += STEP * r, r += STEP * 1.525 * (cycle(c, ports, k) - 0.35 * r - 0.3 * r * r * r);
    }

    double held = INFINITY, whole = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        restart(c);
        double began = now();
        for (int k = 0; k < STEPS; k++) cycle(c, ports, k);
        double middle = now();
        for (int k = STEPS; k < 2 * STEPS; k++)
            if (fmi2DoStep(c, k * STEP, STEP, 1)) return 1;
        held = fmin(held, now() - middle), whole = fmin(whole, middle - began);
    }
    printf("%g %g\n", held / STEPS, whole / STEPS);
    fmi2FreeInstance(c);
}
