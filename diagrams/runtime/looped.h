/* Runs a large function as a list of loops over arrays. Straight-line C of that size would take minutes
   to compile. Arrays are followed by enough memory that a loop's last vector may run past their ends. */
#ifndef BT_LOOPED_H
#define BT_LOOPED_H

#include "vector.h"

typedef void Loop(int64_t n, double *restrict to, const double *const *in, const double *tables);

enum { GATHER_FROM_ONE = -1, GATHER_FROM_ANY = -2, MOST_OPERANDS = 8 };

/* The first `count` lanes of a, and then zeros. */
#define BT_WITHIN(a, count) BT_BLEND(((v4){0, 1, 2, 3}) < (double)(count), a, BT_ALL(0))

/* An address is 8 times an offset, plus which of `arrays` it is in. */
#define BT_AT(address) (arrays[(address) & 7] + ((address) >> 3))

/* Each entry of `list` is a count, a loop, the address to write to, the number of operands and their addresses.
   A gather's operands are its elements. A count of zero ends the list. */
BT_APART void run_loops(Loop *const *loops, const int32_t *list, const double *constants, double t,
                        const double *x, double *v, const double *tables, double *work, double *out) {
    const double *arrays[] = {work, v, x, constants, out, &t}, *in[MOST_OPERANDS];
    for (; list[0]; list += 4 + list[3]) {
        int64_t n = list[0];
        const int32_t *operands = list + 4;
        double *restrict to = (double *)BT_AT(list[2]);
        if (list[1] == GATHER_FROM_ONE) {
            const double *from = arrays[operands[0] & 7];
            _Pragma("GCC unroll 4") for (int64_t i = 0; i < n; i++) to[i] = from[operands[i] >> 3];
        } else if (list[1] == GATHER_FROM_ANY) {
            for (int64_t i = 0; i < n; i++) to[i] = *BT_AT(operands[i]);
        } else {
            for (int i = 0; i < list[3]; i++) in[i] = BT_AT(operands[i]);
            loops[list[1]](n, to, in, tables);
        }
    }
}

#endif
