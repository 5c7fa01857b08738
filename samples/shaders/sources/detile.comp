#version 460
// Undoes a console's texture tiling and converts among four pixel formats.
// Also built with LLVM.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Tiled { uint tiled[]; };
layout(binding = 1) writeonly buffer Linear { uint linear[]; };
layout(push_constant) uniform Push { uint unused; uint format; uint pipeSwizzle; };

void main() {
    uvec2 p = gl_GlobalInvocationID.xy;
    uint inTile = p.x & 1u | (p.y & 1u) << 1 | (p.x & 6u) << 1 | (p.y & 6u) << 3;
    uint tile = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) ^ (pipeSwizzle & 1u);
    uint texel = tiled[tile * 64u + inTile] * 0x9e3779b9u;
    switch (format & 3u) {
    case 0u: texel = texel & 0xff00ff00u | texel >> 16 & 0xffu | (texel & 0xffu) << 16; break;
    case 1u: texel = bitfieldExtract(texel, 11, 5) * 255u / 31u | bitfieldExtract(texel, 5, 6) * 255u / 63u << 8 | (texel & 31u) * 255u / 31u << 16 | 0xff000000u; break;
    case 2u: texel = bitfieldInsert(bitfieldReverse(texel), texel >> 30, 0, 2); break;
    default: texel = packUnorm4x8(unpackUnorm4x8(texel).wzyx);
    }
    linear[p.y * gl_NumWorkGroups.x * 8u + p.x] = texel;
}
