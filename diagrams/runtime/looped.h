/* Runs a large function as a list of loops over arrays. Straight-line C of that size would take minutes
   to compile. A model includes this after defining BT_RUN_LOOPS, a name, and BT_LOOPS, the cases for the
   operations that it uses. */
#ifndef BT_LOOPED_H
#define BT_LOOPED_H

/* An operand's low bits say which array it is in, and whether it is one value for the whole loop. */
enum { IN_WORK, IN_V, IN_X, IN_CONSTANTS, IN_OUT, IN_TIME, ARRAY_BITS = 7, REPEATED = 8, OFFSET_SHIFT = 4 };

typedef struct {
    int32_t operation, count, to, operands[3];
} Loop;

#define BT_SCALAR_LOOP(value)                       \
    for (; i < n; i++) {                            \
        double a = as[i & ma], b = bs[i & mb], c = cs[i & mc]; \
        to[i] = (value), (void)a, (void)b, (void)c; \
    }

/* Arrays are followed by enough memory that the last vector may run past their ends. */
#define BT_VECTOR_LOOP(value)                                                        \
    {                                                                                \
        v4 same[] = {BT_ALL(*as), BT_ALL(*bs), BT_ALL(*cs)};                         \
        const v4 *pa = ma ? (const v4 *)as : same, *pb = mb ? (const v4 *)bs : same + 1; \
        const v4 *pc = mc ? (const v4 *)cs : same + 2;                               \
        _Pragma("GCC unroll 2") for (; i < n; i += 4, pa -= ma, pb -= mb, pc -= mc) { \
            v4 a = *pa, b = *pb, c = *pc;                                            \
            *(v4 *)(to + i) = (value), (void)a, (void)b, (void)c;                    \
        }                                                                            \
    }

#endif

BT_APART void BT_RUN_LOOPS(const Loop *loop, const int32_t *indices, const double *constants, double t,
                        const double *x, double *v, const double *tables, double *work, double *out) {
    double now[4] = {t};
    const double *arrays[] = {work, v, x, constants, out, now};
#define AT(operand) (arrays[(operand) & ARRAY_BITS] + ((operand) >> OFFSET_SHIFT))
#define MOVES(operand) ((operand) & REPEATED ? 0 : -1)
    for (; loop->count; loop++) {
        int64_t i = 0, n = loop->count;
        double *restrict to = (double *)AT(loop->to);
        const double *as = AT(loop->operands[0]);
        if (loop->operation == 0) { /* gather from one array */
            for (const int32_t *index = indices + loop->operands[1]; i < n; i++) to[i] = as[index[i]];
            continue;
        }
        if (loop->operation == 1) { /* gather from any */
            for (const int32_t *index = indices + loop->operands[1]; i < n; i++) to[i] = *AT(index[i]);
            continue;
        }
        const double *bs = AT(loop->operands[1]), *cs = AT(loop->operands[2]);
        int64_t ma = MOVES(loop->operands[0]), mb = MOVES(loop->operands[1]), mc = MOVES(loop->operands[2]);
        switch (loop->operation) { BT_LOOPS }
    }
#undef AT
#undef MOVES
}

#undef BT_RUN_LOOPS
#undef BT_LOOPS
