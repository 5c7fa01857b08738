// Eight rounds of the Keccak permutation on 64-bit lanes, unrolled.
#include "kernel.h"

INLINE u64 rotate(u64 x, u32 n) { return x << (n & 63) | x >> (-n & 63); }

INLINE void permute(u64 s[25], u64 constant) {
    u64 parity[5], moved[25];
#pragma unroll
    for (int x = 0; x < 5; x++) parity[x] = s[x] ^ s[x + 5] ^ s[x + 10] ^ s[x + 15] ^ s[x + 20];
#pragma unroll
    for (int k = 0; k < 25; k++) s[k] ^= parity[(k + 4) % 5] ^ rotate(parity[(k + 1) % 5], 1);
    moved[0] = s[0];
#pragma unroll
    for (int t = 0, x = 1, y = 0; t < 24; t++) {
        int next = (2 * x + 3 * y) % 5;
        moved[y + 5 * next] = rotate(s[x + 5 * y], (t + 1) * (t + 2) / 2);
        x = y;
        y = next;
    }
#pragma unroll
    for (int k = 0; k < 25; k++) s[k] = moved[k] ^ (~moved[k / 5 * 5 + (k + 1) % 5] & moved[k / 5 * 5 + (k + 2) % 5]);
    s[0] ^= constant;
}

INLINE void thread(u32 i, Arguments a) {
    const u64 constants[8] = {1, 0x8082, 0x800000000000808a, 0x8000000080008000, 0x808b, 0x80000001, 0x8000000080008081, 0x8000000000008009};
    u64 state[25];
#pragma unroll
    for (int k = 0; k < 25; k++) state[k] = k < 7 ? (u64)a.words[14 * i + 2 * k] << 32 | a.words[14 * i + 2 * k + 1] : k == 7;
#pragma unroll
    for (int round = 0; round < 8; round++) permute(state, constants[round]);
    a.word_results[2 * i] = (u32)(state[0] ^ state[2]);
    a.word_results[2 * i + 1] = (u32)((state[1] ^ state[3]) >> 32);
}
