// 64-bit hashing and division.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    u64 x = (u64)a.words[2 * i] << 32 | a.words[2 * i + 1];
    x = (x ^ x >> 33) * 0xff51afd7ed558ccd;
    x = (x ^ x >> 29) * 0xc4ceb9fe1a85ec53 + a.key;
    u64 divisor = (x * 0x9e3779b97f4a7c15 >> (i & 63)) | 1;
    a.word_results[2 * i] = (u32)(x / divisor) ^ (u32)(x % divisor >> 7);
    a.word_results[2 * i + 1] = (u32)__builtin_clzll(divisor) << 8 | (u32)__builtin_popcountll(x);
}
