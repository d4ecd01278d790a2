/* Four doubles at a time, in the vector extension of GCC and Clang. It compiles for any processor. */
#ifndef BT_VECTOR_H
#define BT_VECTOR_H

#include <math.h>
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wpsabi" /* no vector crosses a library's boundary */

#define BT_INLINE static inline __attribute__((always_inline, unused))
#define BT_APART static __attribute__((noinline, unused))
#define BT_RARE static __attribute__((noinline, cold, unused))
#if defined(__clang__) /* for code that runs once, compiling is the cost */
#define BT_ONCE static __attribute__((noinline, optnone))
#else
#define BT_ONCE BT_RARE
#endif

/* Unrolled, so that arrays indexed by i can live in registers. */
#define BT_EACH(i, n) _Pragma("GCC unroll 64") for (int i = 0; i < (n); i++)

typedef double v4 __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t bits4 __attribute__((vector_size(32)));

#define BT_SIGN 0x8000000000000000u
#define BT_ALL(a) ((v4){a, a, a, a})
#define BT_BLEND(mask, a, b) ((v4)(((bits4)(mask) & (bits4)(a)) | (~(bits4)(mask) & (bits4)(b))))
#define BT_TRUTH(mask) ((v4)((bits4)(mask) & (bits4)BT_ALL(1)))
#define BT_ABS(a) ((v4)((bits4)(a) & ~BT_SIGN))
#define BT_TIMES_SIGN(a, of) ((v4)((bits4)(a) ^ ((bits4)(of) & BT_SIGN)))

#if defined(__clang_major__) && __clang_major__ >= 18
#define BT_LANEWISE(f, a) __builtin_elementwise_##f(a)
#else
#define BT_LANEWISE(f, a) ((v4){f(a[0]), f(a[1]), f(a[2]), f(a[3])})
#endif
BT_INLINE v4 bt_sqrt4(v4 a) { return BT_LANEWISE(sqrt, a); }
BT_INLINE v4 bt_floor4(v4 a) { return BT_LANEWISE(floor, a); }

#if defined(__AVX__)
#define BT_EVERY(mask) (__builtin_ia32_movmskpd256((v4)(mask)) == 15)
#else
#define BT_EVERY(mask) __extension__({ bits4 m_ = (bits4)(mask); (m_[0] & m_[1] & m_[2] & m_[3]) != 0; })
#endif

#endif
