// Sorts a private array, which lives in scratch memory.
#include "kernel.h"

INLINE void sift(u32 *heap, u32 at, u32 size) {
    for (u32 child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && heap[child + 1] > heap[child]) child++;
        if (heap[at] >= heap[child]) return;
        u32 lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

INLINE void thread(u32 i, Arguments a) {
    u32 heap[80], size = 9 + i % 23, hash = 0;
    for (u32 k = 0; k < size; k++) heap[k] = a.words[7 * i + k];
    for (u32 k = size / 2; k-- > 0;) sift(heap, k, size);
    while (size > 0) {
        hash = hash * 31 + heap[0];
        heap[0] = heap[--size];
        sift(heap, 0, size);
    }
    a.word_results[i] = hash;
}
