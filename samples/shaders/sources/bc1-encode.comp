#version 460
// Compresses a block of sixteen texels.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Texels { uvec4 texels[]; };
layout(binding = 1) writeonly buffer Blocks { uvec2 blocks[]; };

ivec3 rgb(uint texel) { return ivec3(texel, texel >> 8, texel >> 16) & 255; }
uint pack565(ivec3 c) { return uint(c.r >> 3 << 11 | c.g >> 2 << 5 | c.b >> 3); }

void main() {
    uint i = gl_GlobalInvocationID.x, block[16], selectors = 0u;
    ivec3 low = ivec3(255), high = ivec3(0);
    for (int k = 0; k < 16; k++) {
        block[k] = texels[4u * i + k / 4][k % 4] * 0x030507u;
        low = min(low, rgb(block[k]));
        high = max(high, rgb(block[k]));
    }
    ivec3 inset = (high - low) / 16, axis = high - low - 2 * inset;
    int span = axis.r * axis.r + axis.g * axis.g + axis.b * axis.b;
    if (span > 0) {
        for (int k = 0; k < 16; k++) {
            ivec3 d = (rgb(block[k]) - low - inset) * axis;
            int along = 6 * (d.r + d.g + d.b);
            selectors |= (along < span ? 1u : along < 3 * span ? 3u : along < 5 * span ? 2u : 0u) << 2 * k;
        }
    }
    blocks[i] = uvec2(pack565(high - inset) | pack565(low + inset) << 16, selectors);
}
