// Makes one function a kernel for the GPU, or a program for the host that runs each thread in turn.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;

#define INLINE static inline __attribute__((always_inline))

enum { GROUP_SIZE = 128, THREADS = 256, INPUTS = 4096, OUTPUTS = 2 * THREADS };

// The floats are between -1 and 1.
typedef struct {
    const u32 *words;
    const float *floats;
    u32 *word_results;
    float *float_results;
    u32 key;
    float scale;
} Arguments;

INLINE void thread(u32 i, Arguments a);

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))

__attribute__((amdgpu_kernel)) void
run(GLOBAL const u32 *words, GLOBAL const float *floats, GLOBAL u32 *word_results, GLOBAL float *float_results, u32 key,
    float scale) {
    Arguments a = {(const u32 *)words, (const float *)floats, (u32 *)word_results, (float *)float_results, key, scale};
    thread(__builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + __builtin_amdgcn_workitem_id_x(), a);
}
#else
#include <stdio.h>

int main(void) {
    static struct {
        u32 key;
        float scale;
        u32 words[INPUTS];
        float floats[INPUTS];
        u32 word_results[OUTPUTS];
        float float_results[OUTPUTS];
    } m;
    if (fread(&m, sizeof m, 1, stdin) != 1) return 1;
    for (u32 i = 0; i < THREADS; i++) thread(i, (Arguments){m.words, m.floats, m.word_results, m.float_results, m.key, m.scale});
    return !fwrite(m.word_results, sizeof m.word_results, 1, stdout) || !fwrite(m.float_results, sizeof m.float_results, 1, stdout);
}
#endif
