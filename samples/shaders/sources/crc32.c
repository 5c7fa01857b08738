// A checksum of bytes through a constant table.
#include "kernel.h"

static const u32 NIBBLES[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                                0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

INLINE void thread(u32 i, Arguments a) {
    const u8 *bytes = (const u8 *)a.words + 13 * i;
    u32 crc = ~0u;
    for (u32 k = 0; k < 5 + (bytes[0] & 31u); k++) {
        crc ^= bytes[k];
        crc = crc >> 4 ^ NIBBLES[crc & 15];
        crc = crc >> 4 ^ NIBBLES[crc & 15];
    }
    a.word_results[i] = ~crc;
}
