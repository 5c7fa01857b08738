// Levenshtein distance in nested loops, with atomic tallies.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    u32 left = a.words[i], right = a.words[i + THREADS], length = 5 + i % 11, row[9];
    for (u32 x = 0; x < 9; x++) row[x] = x;
    for (u32 y = 0; y < length; y++) {
        u32 diagonal = row[0]++;
#pragma unroll
        for (u32 x = 1; x < 9; x++) {
            u32 best = diagonal + ((left >> 2 * x & 3) != (right >> 2 * y & 3)), gap = (row[x] < row[x - 1] ? row[x] : row[x - 1]) + 1;
            diagonal = row[x];
            row[x] = gap < best ? gap : best;
        }
    }
    a.word_results[i] = row[8];
    __atomic_fetch_add(&a.word_results[THREADS + row[8]], 1, __ATOMIC_RELAXED);
    __atomic_fetch_max(&a.word_results[THREADS + 32 + length], left, __ATOMIC_RELAXED);
}
