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
} Tangent;

typedef struct {
    int32_t timer, inputs, outputs;
} ForeignSlot;

typedef struct {
    int64_t states, inputs, outputs, timers, events, memories, delays, unknowns, foreigners, foreign_calls;
    int64_t values;  /* the size of v */
    int64_t scratch; /* the most that any function writes to `out` */
    int64_t signals, checks, start_passes;
    int64_t at_input, at_seed, at_instant, at_count, at_tick, at_fired, at_memory, at_delayed, at_unknown,
        at_direction;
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
} Model;

#endif
