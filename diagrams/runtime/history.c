/* The past of each delayed signal, as quartics between solver steps.

   A row is its start and end time, then for each delay a roughness and five evenly spaced values. A rough
   row begins with a jump or a corner. Steps end when one comes out of its delay, and until then every
   stage reads only the rows before it. */

enum { NODES = 5, ROUGHEST = 4, ROWS_A_STEP = 256 };

typedef struct {
    double time, initial;
    double first, limit; /* the rows that may be read now; none before the first has come through */
} Line;

static inline int64_t history_width(const Model *m) { return 2 + m->delays * (1 + NODES); }
static inline double *history_row(const Run *r, int64_t row) { return r->history + row * history_width(MODEL(r)); }
static inline double *line_entry(double *row, int64_t line) { return row + 2 + line * (1 + NODES); }

static double quartic(const double *y, double fraction) {
    double s = 4 * fraction, d1 = y[1] - y[0], d2 = y[2] - 2 * y[1] + y[0];
    double d3 = y[3] - 3 * (y[2] - y[1]) - y[0], d4 = y[4] - 4 * (y[3] + y[1]) + 6 * y[2] + y[0];
    return y[0] + s * (d1 + (s - 1) / 2 * (d2 + (s - 2) / 3 * (d3 + (s - 3) / 4 * d4)));
}

/* The last row in [low, high) that starts at or before t, or else the first. */
static int64_t find_row(const Run *r, int64_t low, int64_t high, double t) {
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(history_row(r, middle)[0] <= t ? &low : &high) = middle;
    }
    return low;
}

static void read_history(Run *r, double t) {
    for (int64_t i = 0; i < MODEL(r)->delays; i++) {
        const Line *line = (Line *)r->lines + i;
        double value = line->initial, then = t - line->time;
        if (line->limit > 0) {
            double *row = history_row(r, find_row(r, (int64_t)line->first, (int64_t)line->limit, then));
            value = quartic(line_entry(row, i) + 1, least(most((then - row[0]) / (row[1] - row[0]), 0), 1));
        }
        r->v[MODEL(r)->at_delayed + i] = value;
    }
}

/* Let through the rough rows that are due. Returns whether there were any, and when the next one is. */
static int pass_rough_rows(Run *r, double *next) {
    int passed = 0;
    *next = INFINITY;
    for (int64_t i = 0; i < MODEL(r)->delays; i++)
        for (Line *line = (Line *)r->lines + i; line->limit < (double)r->now.history_rows; line->limit++) {
            double *row = history_row(r, (int64_t)line->limit), roughness = *line_entry(row, i);
            if (roughness == 0) continue;
            if (!reached(r, r->now.t, row[0] + line->time)) {
                *next = least(*next, row[0] + line->time);
                break;
            }
            line->first = line->limit, passed = 1;
            r->now.roughness = (int64_t)most((double)r->now.roughness, roughness - 1);
        }
    return passed;
}

/* Make room for one step's rows by dropping those that no delay will read again. */
static Status make_room(Run *r) {
    int64_t *rows = &r->now.history_rows;
    if (!MODEL(r)->delays || *rows + ROWS_A_STEP <= r->history_capacity) return BT_OK;
    Line *lines = (Line *)r->lines;
    int64_t stale = *rows;
    for (int64_t i = 0; i < MODEL(r)->delays; i++) {
        int64_t oldest = find_row(r, 0, (int64_t)lines[i].limit, r->now.t - lines[i].time);
        if (oldest < stale) stale = oldest;
    }
    if (stale) memmove(r->history, history_row(r, stale), (size_t)((*rows - stale) * history_width(MODEL(r))) * 8);
    *rows -= stale;
    for (int64_t i = 0; i < MODEL(r)->delays; i++) {
        lines[i].first = most(lines[i].first - (double)stale, 0);
        lines[i].limit -= (double)stale;
    }
    /* A history that is nearly full would be moved at almost every step. */
    return 4 * (*rows + ROWS_A_STEP) <= 3 * r->history_capacity ? BT_OK : BT_NEEDS_HISTORY;
}
