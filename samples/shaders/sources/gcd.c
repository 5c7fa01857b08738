// Euclid's algorithm and a modular power: integer division in divergent loops.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    u32 x = a.words[i] >> 8, y = a.words[i + THREADS] >> 12;
    while (y != 0) {
        u32 rest = x % y;
        x = y;
        y = rest;
    }
    u32 modulus = a.words[i] >> 17 | 3, base = a.key % modulus, power = 1;
    for (u32 exponent = i + 1; exponent != 0; exponent >>= 1) {
        if (exponent & 1) power = power * base % modulus;
        base = base * base % modulus;
    }
    a.word_results[2 * i] = x;
    a.word_results[2 * i + 1] = power + (u32)((int)a.words[i] / ((int)(i % 7) - 9));
}
