/* One run of a model. Python reads the enums and structs in this file, so every field is 8 bytes wide
   and has a line to itself. */
#ifndef BT_RUN_H
#define BT_RUN_H

#include "model.h"

typedef enum {
    BT_OK,
    BT_PAUSED,        /* the budget of steps ran out: call again */
    BT_FINISHED,      /* a block ended the run */
    BT_NEEDS_TANGENT, /* the stiff solver is wanted: give `tangent` and `matrices`, or take `stiff` away */
    BT_NEEDS_HISTORY, /* give a larger `history` */
    BT_NOT_FINITE,    /* at `fault_time` and `trial` */
    BT_REQUIREMENT,   /* `culprit` is the check */
    BT_COLLAPSE,      /* `culprit` is the state whose error limits the step */
    BT_CHATTER,       /* `culprit` is the event */
    BT_UNSOLVED_LOOP, /* `culprit` is the unknown */
    BT_UNSETTLED,     /* the initial values keep changing; `culprit` counts states, then memory */
    BT_BAD_TIMING,    /* `culprit` counts timers, then delays */
    BT_FOREIGN,       /* `culprit` is the foreign block */
} Status;

typedef enum { PHASE_INITIAL, PHASE_OUTPUT, PHASE_LATCH } Phase;

typedef enum { ANSWER_OK, ANSWER_FAILED, ANSWER_FINISH } Answer;

typedef struct {
    int (*call)(void *context, int phase, double t, const double *inputs, double *outputs);
    void *context;
} Foreign;

/* With the arrays that follow it and the rows of history, this is all that a run remembers. */
typedef struct {
    double t;
    double start;
    double horizon; /* the furthest time asked for, or the stop time if known */
    double step;    /* fixed, or 0 for error control */
    double max_step;
    double rtol;
    double atol;
    double slack; /* times this near each other are the same */
    double h;     /* the next step to try */
    double grid;  /* fixed steps since the start */
    double next_due;
    double shortest_delay;
    double last_error;
    double explicit_h; /* the step at which the explicit solver gave up */
    double window_start;
    double fault_time;
    int64_t window_steps;
    int64_t steps;
    int64_t rejected;
    int64_t stiff_steps;
    int64_t use_stiff;
    int64_t suspicion; /* steps that hint at the other solver */
    int64_t patience;
    int64_t fresh;   /* the initial values may still be worked out again */
    int64_t pending; /* so may the instant at t, from `before` */
    int64_t dirty;   /* inputs have changed since the last instant */
    int64_t retuned; /* so have parameters */
    int64_t rearming;
    int64_t haste; /* events in a row that repeated with almost no time between */
    int64_t finished;
    int64_t roughness;
    int64_t history_rows;
    int64_t culprit;
} Progress;

typedef struct {
    const Model *model;
    const double *tables;
    const Tableau *nonstiff;
    const Tableau *stiff;
    const Tangent *tangent;
    double *matrices; /* of bt_matrices_size doubles, or bt_tangent_size if there is no stiff solver */
    double factored_h;
    double jacobian_norm;
    int64_t jacobian_age; /* in steps, or -1 if there is none */
    double *history;
    int64_t history_capacity; /* in rows of bt_history_width doubles */
    const Foreign *foreign;

    const double *record_times;
    const int64_t *record_signals;
    double *record; /* a row for each time and a column for each signal */
    int64_t record_rows;
    int64_t record_columns;
    int64_t recorded;

    int64_t saved_size; /* bytes to copy, from `now` on, to save the run */
    double *x;
    double *v;
    double *k; /* the stages' slopes, each followed by its requirement flag */
    double *due;
    double *was; /* each event's margin at the last accepted point */
    double *fired_at;
    double *lines;
    double *before;
    double *next;
    double *trial;
    double *known;
    double *out;
    double *samples;
    double *nodes;
    double *loop_work;
    Progress now;
} Run;

#endif
