// Decodes 4-bit audio to 16-bit samples.
#include "kernel.h"

static const short FILTERS[5][2] = {{0, 0}, {60, 0}, {115, -52}, {98, -55}, {122, -60}};

INLINE void thread(u32 i, Arguments a) {
    const u8 *block = (const u8 *)(a.words + 4 * i);
    const short *filter = FILTERS[(block[0] >> 4) % 5];
    short *samples = (short *)a.word_results + 4 * i;
    int shift = block[0] % 13, last = 0, before = 0;
    for (int k = 0; k < 28; k++) {
        int sample = (short)((block[2 + k / 2] >> k % 2 * 4) << 12) >> shift;
        sample += (last * filter[0] + before * filter[1] + 32) >> 6;
        before = last;
        last = sample < -32768 ? -32768 : sample > 32767 ? 32767 : sample;
        if (k % 7 == 6) samples[k / 7] = (short)last;
    }
}
