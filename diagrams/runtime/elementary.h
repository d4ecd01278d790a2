/* exp, sin, cos, tanh, atan2 and hypot of four numbers at once, within 2 ulp with or without fused
   multiply-add. No lane's result depends on another's. The polynomials are Chebyshev fits, evaluated in
   Estrin's order because latency matters more here than the count of operations. */
#ifndef BT_ELEMENTARY_H
#define BT_ELEMENTARY_H

#include "vector.h"

/* Adding this rounds to a whole number, which is then also in the low bits. */
#define BT_ROUNDER 0x1.8p52

#define BT_POLY2(z, a, b) ((a) + (z) * (b))
#define BT_POLY4(z, z2, a, b, c, d) (BT_POLY2(z, a, b) + (z2) * BT_POLY2(z, c, d))

/* exp(r) for |r| up to ln(2)/2. */
BT_INLINE v4 bt_exp_small(v4 r) {
    v4 r2 = r * r, r4 = r2 * r2;
    v4 low = BT_POLY4(r, r2, 0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062);
    v4 high = BT_POLY4(r, r2, 0.0013888888917213717, 0.00019841269863053618, 2.4801521295954376e-05, 2.7557268459997064e-06) +
              r4 * BT_POLY2(r, 2.7620088445409746e-07, 2.510038549551032e-08);
    return ((1 + r) + r2 * low) + (r2 * r4) * high;
}

/* x = k·ln(2) + r. `power` is k, placed in a double's exponent. */
typedef struct {
    v4 r;
    bits4 power;
} Reduced4;

BT_INLINE Reduced4 bt_exp_reduce(v4 x) {
    v4 rounded = x * 1.4426950408889634 + BT_ROUNDER, k = rounded - BT_ROUNDER;
    return (Reduced4){x - k * 0x1.62e42fefa4p-1 + k * 0x1.8432a1b0e2634p-43, (bits4)rounded << 52};
}

BT_INLINE v4 bt_exp_restore(Reduced4 x) { return (v4)((bits4)bt_exp_small(x.r) + x.power); }
BT_INLINE v4 bt_exp_normal(v4 x) { return bt_exp_restore(bt_exp_reduce(x)); }

/* Scaling in two halves overflows and underflows as it should. Narrow Gaussians come here often, and a
   call would make every caller keep its vectors in memory. */
BT_INLINE v4 bt_exp_extreme(v4 x) {
    v4 held = BT_BLEND(x < -746, BT_ALL(0), BT_BLEND(x > 710, BT_ALL(710), x));
    Reduced4 whole = bt_exp_reduce(held);
    bits4 one = (bits4)BT_ALL(1), first = bt_exp_reduce(0.5 * held).power, second = whole.power - first;
    return BT_BLEND(x < -746, BT_ALL(0), bt_exp_small(whole.r) * (v4)(one + first) * (v4)(one + second));
}

BT_INLINE v4 bt_exp4(v4 x) {
    if (BT_EVERY(BT_ABS(x) < 0.3465)) return bt_exp_small(x); /* signals move smoothly, so this is foreseen */
    return __builtin_expect(BT_EVERY(BT_ABS(x) < 707), 1) ? bt_exp_normal(x) : bt_exp_extreme(x);
}

/* In place. Two short loops overlap their iterations better than one long one. */
BT_APART void bt_exp4_each(v4 *x, int count) {
    enum { CHUNK = 32 };
    for (; count > 0; count -= CHUNK, x += CHUNK) {
        int n = count < CHUNK ? count : CHUNK;
        Reduced4 reduced[CHUNK];
        bits4 ordinary = ~(bits4){0};
        for (int i = 0; i < n; i++) ordinary &= (bits4)(BT_ABS(x[i]) < 707), reduced[i] = bt_exp_reduce(x[i]);
        if (BT_EVERY(ordinary))
            for (int i = 0; i < n; i++) x[i] = bt_exp_restore(reduced[i]);
        else
            for (int i = 0; i < n; i++) x[i] = bt_exp_extreme(x[i]);
    }
}

BT_INLINE v4 bt_tanh4(v4 x) {
    v4 size = BT_ABS(x), z = x * x, z2 = z * z, z4 = z2 * z2;
    v4 series = BT_POLY4(z, z2, -0.3333333333333333, 0.13333333333332392, -0.0539682539670594, 0.021869488476962563) +
                z4 * (BT_POLY4(z, z2, -0.008863234021529514, 0.003592105532132769, -0.0014556239774192678, 0.0005887537111834804) +
                      z4 * (BT_POLY2(z, -0.00023410556936672797, 8.426522203958066e-05) + z2 * -2.0026740085317684e-05));
    v4 small = size + size * z * series;
    if (BT_EVERY(size < 0.5625)) return BT_TIMES_SIGN(small, x);
    v4 large = 1 - 2 / (bt_exp_normal(BT_BLEND(size < 20, size + size, BT_ALL(40))) + 1);
    return BT_TIMES_SIGN(BT_BLEND(size >= 0.5625, large, small), x);
}

typedef struct {
    v4 sin, cos;
} Circular4;

#define BT_CIRCULAR_LIMIT 1e6

/* The C library's answer, for the lanes that are zero or too large to reduce. */
BT_RARE v4 bt_circular_extreme(v4 x, v4 y, double (*f)(double)) {
    for (int i = 0; i < 4; i++)
        if (!(fabs(x[i]) < BT_CIRCULAR_LIMIT)) y[i] = f(x[i]);
    return y;
}

BT_INLINE Circular4 bt_circular4(v4 x) {
    /* |x| = k·π/2 + r + tail. π/2 is in three parts, the first two short enough for exact products. */
    v4 size = BT_ABS(x), rounded = size * 0.6366197723675814 + BT_ROUNDER, k = rounded - BT_ROUNDER;
    v4 coarse = size - k * 0x1.921fb544p0, fine = k * 0x1.0b4611a6p-34, r = coarse - fine;
    v4 tail = coarse - r - fine - k * 0x1.3198a2e037073p-69;
    v4 z = r * r, z2 = z * z, z4 = z2 * z2, near_one = 1 - 0.5 * z;
    v4 odd = BT_POLY4(z, z2, -0.16666666666666666, 0.008333333333330946, -0.0001984126983675497, 2.755731610068303e-06) +
             z4 * BT_POLY2(z, -2.5051131455427946e-08, 1.591810123027412e-10);
    v4 even = BT_POLY4(z, z2, 0.041666666666666664, -0.0013888888888887395, 2.4801587298763433e-05, -2.7557317270560326e-07) +
              z4 * BT_POLY2(z, 2.0876146024689743e-09, -1.1382614868556182e-11);
    v4 s = r + (tail * near_one + r * z * odd), c = near_one + (z2 * even - r * tail);
    bits4 quadrant = (bits4)rounded, swapped = (bits4)((quadrant & 1) != 0);
    Circular4 y = {BT_TIMES_SIGN(BT_BLEND(swapped, c, s), (quadrant << 62) ^ (bits4)x),
                   BT_TIMES_SIGN(BT_BLEND(swapped, s, c), (quadrant + 1) << 62)};
    if (__builtin_expect(!BT_EVERY(size < BT_CIRCULAR_LIMIT), 0))
        y = (Circular4){bt_circular_extreme(x, y.sin, sin), bt_circular_extreme(x, y.cos, cos)};
    return y;
}

/* The C library's answer, for the lanes whose arguments are zero, not finite or of extreme size. */
BT_RARE v4 bt_plane_extreme(v4 a, v4 b, v4 y, bits4 ordinary, double (*f)(double, double)) {
    for (int i = 0; i < 4; i++)
        if (!ordinary[i]) y[i] = f(a[i], b[i]);
    return y;
}

BT_INLINE v4 bt_plane_checked(v4 a, v4 b, v4 y, double (*f)(double, double)) {
    v4 size = BT_ABS(a) + BT_ABS(b);
    bits4 ordinary = (bits4)((size > 1e-145) & (size < 1e145));
    return __builtin_expect(BT_EVERY(ordinary), 1) ? y : bt_plane_extreme(a, b, y, ordinary, f);
}

BT_INLINE v4 bt_hypot4(v4 a, v4 b) { return bt_plane_checked(a, b, bt_sqrt4(a * a + b * b), hypot); }

BT_INLINE v4 bt_atan24(v4 y, v4 x) {
    /* In the first octant, turn by atan(c) with c = 0, 1/2 or 1, which leaves the numerator exact. */
    bits4 steep = (bits4)(BT_ABS(y) > BT_ABS(x)), behind = (bits4)(x < 0);
    v4 low = BT_BLEND(steep, BT_ABS(x), BT_ABS(y)), high = BT_BLEND(steep, BT_ABS(y), BT_ABS(x));
    bits4 some = (bits4)(low > 0.4375 * high), much = (bits4)(low > 0.6875 * high);
    v4 c = (v4)(some & (bits4)BT_BLEND(much, BT_ALL(1), BT_ALL(0.5)));
    v4 t = (low - c * high) / (high + c * low), z = t * t, z2 = z * z, z4 = z2 * z2;
    v4 series = BT_POLY4(z, z2, -0.33333333333333326, 0.1999999999998777, -0.1428571428314864, 0.11111110900560475) +
                z4 * (BT_POLY4(z, z2, -0.09090900195560148, 0.07692087348767168, -0.06663239299107136, 0.05847724720645106) +
                      z4 * (BT_POLY2(z, -0.05033942776485848, 0.03782521866106712) + z2 * -0.017547235157290005));
    /* The angle is quarters·π/2 ± (atan c + atan t). The coarse parts are short, so they add exactly. */
    v4 quarters = BT_BLEND(steep, BT_ALL(1), (v4)(behind & (bits4)BT_ALL(2)));
    bits4 minus = steep ^ behind;
    v4 coarse = (v4)(some & (bits4)BT_BLEND(much, BT_ALL(0x1.921fb544p-1), BT_ALL(0x1.dac67056p-2)));
    v4 fine = (v4)(some & (bits4)BT_BLEND(much, BT_ALL(0x1.0b4611a626331p-35), BT_ALL(0x1.bb4f68adfc88cp-38)));
    coarse = quarters * 0x1.921fb544p0 + BT_TIMES_SIGN(coarse, minus);
    fine = quarters * 0x1.0b4611a626331p-34 + BT_TIMES_SIGN(fine, minus);
    t = BT_TIMES_SIGN(t, minus);
    return bt_plane_checked(y, x, BT_TIMES_SIGN(coarse + (t + (fine + t * z * series)), y), atan2);
}

/* The same, called and not inlined, for code that is not in the innermost loop. */
BT_APART v4 bt_exp4_apart(v4 x) { return bt_exp4(x); }
BT_APART v4 bt_tanh4_apart(v4 x) { return bt_tanh4(x); }
BT_APART Circular4 bt_circular4_apart(v4 x) { return bt_circular4(x); }
BT_APART v4 bt_atan24_apart(v4 y, v4 x) { return bt_atan24(y, x); }
BT_APART v4 bt_hypot4_apart(v4 a, v4 b) { return bt_hypot4(a, b); }

#endif
