/* Several fixed steps with the model's equations inlined, which is where a fixed-step run spends its time.

   A model includes this after defining:
     Point        the states as BT_WIDE vectors and BT_NARROW doubles, with model_load and model_store;
     model_timed  the terms that depend on time alone. They are worked out beforehand, once for the stages
                  that share a time, and in a single run for four times at once;
     model_body   the slope, which also lowers `met` to zero if a requirement fails.

   The steps before the last are committed to x and the first slope, if they are all sound. The last leaves its
   slopes and `next` for the scheduler to look at. The answer is how many steps there are to show. */

BT_INLINE Point moved(Point from, double by, Point slope) {
    BT_EACH(i, BT_WIDE) from.wide[i] += by * slope.wide[i];
    BT_EACH(i, BT_NARROW) from.narrow[i] += by * slope.narrow[i];
    return from;
}

BT_INLINE int is_sound(Point x, Point slope, Value met) {
    Point both = moved(x, 1, slope);
    v4 total = BT_ALL(0) + met;
    double rest = 0;
    BT_EACH(i, BT_WIDE) total += 0 * both.wide[i];
    BT_EACH(i, BT_NARROW) rest += both.narrow[i];
    return BT_EVERY(total + 0 * rest == 1);
}

static int64_t model_stride(const Tableau *method, const double *times, int64_t count, double *states,
                            double *next, double *slopes, double *v, const double *tables) {
    Value *timed = (Value *)(v + BT_AT_WORK), met = (Value){0} + 1;
    double points[2 * BT_STRIDE + 2];
    for (int64_t j = 0; j < count; j++) {
        points[2 * j] = times[j] + 0.5 * (times[j + 1] - times[j]);
        points[2 * j + 1] = points[2 * j + 2] = points[2 * j + 3] = times[j + 1];
    }
    int64_t ready = 0;

    int last = (int)method->stages - 1;
    const double *weights = method->a + BT_STAGES * last;
    Point y = model_load(states), k = model_load(slopes);
    for (int64_t j = 0; j < count; j++) {
        if (j == count - 1) {
            if (!is_sound(y, k, met)) return 0;
            model_store(states, y), model_store(slopes, k);
        }
        /* A step ahead, so that this work fills the gaps while the equations wait for their own results. */
        for (; ready < 2 * count && ready < 2 * j + 4; ready += sizeof(Times) / sizeof(double))
            model_timed(*(const Times *)(points + ready), v, tables, timed + ready);
        double h = times[j + 1] - times[j];
        Point x = y, sum = y;
        for (int s = 1; s <= last; s++) {
            sum = moved(sum, h * weights[s - 1], k);
            y = s == last ? sum : moved(x, h * method->a[BT_STAGES * s + s - 1], k);
            int64_t point = 2 * j + (s == last || method->c[s] == 1);
            Value stage_met = met; /* an inner stage is only a trial, and may break a requirement */
            k = model_body(points[point], y, v, tables, timed + point, &stage_met);
            if (s == last) met = stage_met;
            if (j == count - 1) model_store(slopes + s * (BT_STATES + 1), k);
        }
    }
    if (!is_sound(y, k, met)) return count - 1;
    model_store(next, y);
    slopes[last * (BT_STATES + 1) + BT_STATES] = 1;
    return count;
}
