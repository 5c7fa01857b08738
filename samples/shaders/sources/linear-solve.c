// Solves a 4 by 4 system, with correctly rounded division and square roots.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    float m[4][5];
    for (int r = 0; r < 4; r++) {
        for (int c = 0; c < 5; c++) m[r][c] = a.floats[9 * i + 5 * r + c] + (r == c ? 5.0f * a.scale : 0.0f);
    }
#pragma unroll
    for (int p = 0; p < 4; p++) {
#pragma unroll
        for (int r = 0; r < 4; r++) {
            float factor = r == p ? 0.0f : m[r][p] / m[p][p];
            for (int c = 0; c < 5; c++) m[r][c] -= factor * m[p][c];
        }
    }
    float squares = 0.0f;
    for (int r = 0; r < 4; r++) squares += m[r][4] / m[r][r] * (m[r][4] / m[r][r]);
    a.float_results[2 * i] = m[0][4] / m[0][0];
    a.float_results[2 * i + 1] = __builtin_sqrtf(squares);
}
