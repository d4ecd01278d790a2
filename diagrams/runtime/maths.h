/* The operations that generated models use, beyond plain arithmetic. */
#ifndef BT_MATHS_H
#define BT_MATHS_H

#include <string.h>

#include "elementary.h"

/* A product that is fused with this cannot be fused with a later sum. The compiler must not know its value. */
static __attribute__((used)) double bt_nothing = -0.0;

/* These pass a NaN on, as NumPy does. C's fmin and fmax hide it. */
#define bt_min(a, b) ((((a) < (b)) | ((a) != (a))) ? (a) : (b))
#define bt_max(a, b) ((((a) > (b)) | ((a) != (a))) ? (a) : (b))
/* One instruction each, for a `limit` that is known not to be NaN. */
#define bt_at_most(a, limit) ((limit) < (a) ? (limit) : (a))
#define bt_at_least(a, limit) ((limit) > (a) ? (limit) : (a))
#define bt_min4(a, b) BT_BLEND(((a) < (b)) | ((a) != (a)), a, b)
#define bt_max4(a, b) BT_BLEND(((a) > (b)) | ((a) != (a)), a, b)

BT_INLINE double bt_least_lane(v4 a) { return bt_min(bt_min(a[0], a[1]), bt_min(a[2], a[3])); }

static inline double bt_fmod(double a, double b) { return fabs(a) < fabs(b) ? a : fmod(a, b); }

static inline uint64_t bt_scramble(uint64_t z) { /* the SplitMix64 finaliser */
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

/* A standard normal number that depends only on its two arguments, by Box and Muller's method.
   A count from -2^52 down gives a key for further numbers, without libm, whose last bit differs between systems. */
static inline double bt_noise(double count, double key) {
    uint64_t bits, golden = 0x9e3779b97f4a7c15u;
    memcpy(&bits, &key, sizeof bits);
    uint64_t first = bt_scramble(bt_scramble(bits + golden) + golden * (uint64_t)(int64_t)count);
    if (count <= -0x1p52) return (double)(int64_t)(first >> 11);
    uint64_t second = bt_scramble(first + golden);
    double radius = sqrt(-2 * log((double)(int64_t)((first >> 11) + 1) * 0x1p-53));
    return radius * cos(6.283185307179586 * (double)(int64_t)(second >> 11) * 0x1p-53);
}

#endif
