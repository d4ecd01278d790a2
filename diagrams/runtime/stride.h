/* Several fixed steps with the model's equations inlined, which is where a fixed-step run spends its time.

   A model includes this after defining `Value` (a double, or a vector of runs), BT_STATES, `model_body`, and
   `model_timed` for the terms that depend on time alone. Those are worked out beforehand, once for the
   stages that share a time, and in a single run for four times at once.

   Every step but the last is committed to x and the first slope. The last leaves its slopes and `next` for
   the scheduler to look at. A step that goes wrong is left undone, and the number of sound ones returned. */

static int64_t model_stride(const Tableau *method, const double *times, int64_t count, double *states,
                            double *end, double *slopes, double *v, const double *tables) {
    enum { N = BT_STATES, SLOPE = N * sizeof(Value) / sizeof(double) + 1 };
    Value *timed = (Value *)(v + BT_AT_WORK), *restrict x = (Value *)states, y[N], k[N + 1], sum[N];
    double points[2 * BT_STRIDE + 2];
    for (int64_t j = 0; j < count; j++) {
        points[2 * j] = times[j] + 0.5 * (times[j + 1] - times[j]);
        points[2 * j + 1] = points[2 * j + 2] = points[2 * j + 3] = times[j + 1];
    }
    for (int64_t point = 0; point < 2 * count; point += sizeof(Times) / sizeof(double))
        model_timed(*(const Times *)(points + point), v, tables, timed + point);

    int last = (int)method->stages - 1;
    const double *weights = method->a + BT_STAGES * last;
    BT_EACH(i, N) y[i] = x[i], k[i] = ((const Value *)slopes)[i];
    for (int64_t j = 0;;) {
        double h = times[j + 1] - times[j];
        BT_EACH(i, N) sum[i] = y[i];
        for (int s = 1; s <= last; s++) {
            double weight = h * weights[s - 1], reach = h * method->a[BT_STAGES * s + s - 1];
            int64_t point = 2 * j + (s == last || method->c[s] == 1);
            if (s == last) {
                BT_EACH(i, N) y[i] = sum[i] + weight * k[i];
            } else {
                BT_EACH(i, N) y[i] = x[i] + reach * k[i], sum[i] += weight * k[i];
            }
            model_body(points[point], y, v, tables, timed + point, k);
            if (j == count - 1) BT_EACH(i, N) ((Value *)(slopes + s * SLOPE))[i] = k[i];
        }
        Value total[2] = {k[N], k[N]};
        BT_EACH(i, N) total[i % 2] += y[i] + k[i];
        if (!BT_SOUND((k[N] != 0) & ((total[0] + total[1]) * 0 == 0))) return j;
        if (++j == count) break;
        BT_EACH(i, N) x[i] = y[i], ((Value *)slopes)[i] = k[i];
    }
    BT_EACH(i, N) ((Value *)end)[i] = y[i];
    slopes[last * SLOPE + SLOPE - 1] = 1;
    return count;
}
