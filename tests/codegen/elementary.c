/* Each kernel over arrays whose length is a multiple of four. */
#include "maths.h"

#define OVER_ARRAYS(name, value)                                           \
    void over_##name(long n, const v4 *as, const v4 *bs, v4 *out) {        \
        for (long i = 0; i < n / 4; i++) {                                 \
            v4 a = as[i], b = bs[i];                                       \
            out[i] = value;                                                \
        }                                                                  \
    }

void over_each_exp(long n, const v4 *as, const v4 *bs, v4 *out) {
    memcpy(out, as, n * sizeof(double));
    bt_exp4_each(out, (int)(n / 4));
}

OVER_ARRAYS(exp, bt_exp4(a))
OVER_ARRAYS(tanh, bt_tanh4(a))
OVER_ARRAYS(sin, bt_circular4(a).sin)
OVER_ARRAYS(cos, bt_circular4(a).cos)
OVER_ARRAYS(atan2, bt_atan24(a, b))
OVER_ARRAYS(hypot, bt_hypot4(a, b))
