// A state machine over bytes, whose jumps do not nest.
#include "kernel.h"

INLINE void thread(u32 i, Arguments a) {
    const u8 *at = (const u8 *)a.words + 40 * i, *end = at + 40;
    u32 sum = 0, errors = 0, point = 0, missing = 0;
    if (i & 1) {
        missing = 1;
        goto tail;
    }
head:
    if (at == end) goto done;
    point = *at++;
    if (point < 0x80) goto emit;
    if (point < 0xc2 || point > 0xf4) goto bad;
    missing = point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
    point &= 0x3f >> missing;
tail:
    if (at == end) goto done;
    if ((*at & 0xc0) != 0x80) goto bad;
    point = point << 6 | (*at++ & 0x3f);
    if (--missing != 0) goto tail;
emit:
    sum = sum * 33 + point;
    goto head;
bad:
    if (++errors < 14) goto head;
done:
    a.word_results[2 * i] = sum;
    a.word_results[2 * i + 1] = errors << 8 | (u32)(end - at);
}
