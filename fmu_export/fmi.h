/* What the generated description of a model gives the FMI layer. */
#ifndef BT_FMI_H
#define BT_FMI_H

/* The standard wants a prefix on the functions in sources, and none in a library. */
#if !defined(FMI2_FUNCTION_PREFIX) && !defined(FMI2_OVERRIDE_FUNCTION_PREFIX)
#define FMI2_FUNCTION_PREFIX FMU_PREFIX
#endif

#include "fmi2Functions.h"
#include "run.h"

typedef enum { TYPE_REAL, TYPE_INTEGER, TYPE_BOOLEAN, TYPE_STRING } ValueType;

/* The host sets the first three, and `index` locates them in v. It locates the next three among the
   signals, and a rate among the states. */
typedef enum { USE_INPUT, USE_TUNABLE, USE_FIXED, USE_STATE, USE_LOCAL, USE_OUTPUT, USE_RATE } Use;

typedef struct {
    double start, low, high;
} Setting;

/* A value reference is a position in the table of these. */
typedef struct {
    const char *name;
    uint8_t type, use;
    int32_t index;
    int32_t partial; /* its place in a direction, or among the derivatives along one; or -1 */
    const Setting *setting;
} Scalar;

typedef struct {
    Status status;
    int64_t culprit;
    const char *text;
} Reason;

typedef struct {
    const char *guid;
    const Scalar *scalars;
    size_t scalar_count;
    const Reason *reasons; /* ends with BT_OK */
    const char *switches;  /* the blocks that may chatter, in words */
    const double *tables;
    const Tableau *nonstiff, *stiff;
    const Tableau *hermite; /* a cubic from the slope at the start, the secant and the slope at the end */
    double step, max_step, rtol, atol;
    double infinity; /* what stands for it, since many hosts cannot read INF */
    int64_t history_rows;
    int64_t moving_starts; /* how many of the tangent's last outputs are the initial states: none or all */
} Description;

#endif
