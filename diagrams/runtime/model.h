/* What a generated model gives the scheduler. */
#ifndef BT_MODEL_H
#define BT_MODEL_H

#include <stdint.h>

#ifndef BT_API
#if defined(_WIN32)
#define BT_API __declspec(dllexport)
#else
#define BT_API __attribute__((visibility("default")))
#endif
#endif

/* `x` is the continuous state. `v` holds every other value, in the regions that Model locates. */
typedef void Equations(double t, const double *x, double *v, const double *tables, double *out);

#define BT_STAGES 7
#define BT_STRIDE 32 /* the most steps in a stride */

/* A Runge-Kutta method whose last stage is the slope at the end of the step. */
typedef struct {
    double stages;
    double error_order; /* of the estimate, or 0 for a fixed step */
    double diagonal;    /* 0 for an explicit method */
    double c[BT_STAGES];
    double a[BT_STAGES * BT_STAGES];
    double error[BT_STAGES];
    double dense[BT_STAGES * 4]; /* each stage's weight as a quartic in the fraction of the step */
} Tableau;

/* Takes the `count` steps between `times`: see stride.h. */
typedef int64_t Stride(const Tableau *method, const double *times, int64_t count, double *x, double *next,
                       double *k, double *v, const double *tables);

typedef enum { EVENT_RESET, EVENT_SWITCH, EVENT_FINISH } EventKind;

/* A square matrix with its rows and columns put in `order`, and the band that then holds its entries. */
typedef struct {
    int64_t size, below, above;
    const int32_t *order;
} Band;

/* Exact derivatives along the region `direction`. */
typedef struct {
    Equations *along; /* of the rates, then the outputs, then the residuals */
    Band band;        /* of the rates with respect to the states */
    int64_t scratch;  /* the room that `along` needs in `out` */
} Tangent;

typedef struct {
    int32_t timer, inputs, outputs;
} ForeignSlot;

typedef struct {
    int64_t states, inputs, outputs, timers, events, memories, delays, unknowns, foreigners, foreign_calls;
    int64_t values;    /* the size of v */
    int64_t workspace; /* room after v for the functions to work in */
    int64_t scratch; /* the most that any function writes to `out` */
    int64_t signals, checks, start_passes;
    int64_t at_input, at_seed, at_step, at_instant, at_count, at_tick, at_fired, at_memory, at_delayed,
        at_unknown, at_direction;
    const uint8_t *is_clock;   /* by timer */
    const uint8_t *event_kind; /* by event */
    const ForeignSlot *foreign_slots;
    const int32_t *foreign_order;
    Band loop_band;

    Equations *prepare;       /* writes into v the terms that change only with parameters and jumps */
    Equations *start;         /* initial states, then memory */
    Equations *due;           /* when each timer next fires */
    Equations *rates;         /* derivatives, then 1 if every requirement is met */
    Equations *update;        /* states and memory after an instant, then 1 if sampled blocks are content */
    Equations *margins;       /* positive where an event's condition holds */
    Equations *signal_values; /* every distinct signal */
    Equations *check_values;  /* 1 for each requirement that is met */
    Equations *delay_inputs;
    Equations *delay_settings; /* times, then initial values */
    Equations *residuals;
    Equations *loop_tangent; /* the residuals' derivatives along the unknowns' part of `direction` */
    Equations *foreign_inputs;
    Stride *stride; /* or null */
} Model;

#endif
