// Finds cube roots in doubles, and converts among number types.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    double target = 1.0 + (double)(a.words[i] >> 12), root = __builtin_sqrt(target);
    for (int turn = 0; turn < 40; turn++) {
        double step = (root * root * root - target) / (3.0 * root * root);
        root -= step;
        if (__builtin_fabs(step) < 1e-9) break;
    }
    a.float_results[2 * i] = (float)root;
    a.float_results[2 * i + 1] = (float)(__builtin_floor(target * a.floats[i]) + __builtin_ldexp(root, (int)(i % 9) - 4));
    a.word_results[i] = (u32)(long long)(target * 4096.0 * a.floats[i]);
}
