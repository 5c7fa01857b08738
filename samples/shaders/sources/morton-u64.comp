#version 460
// 63-bit Morton keys, hashed and reduced with 64-bit arithmetic and atomics.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Cells { uvec4 cells[]; };
layout(binding = 1) writeonly buffer Keys { u64vec2 keys[]; };
layout(binding = 2) buffer Largest { uint64_t largest[]; };

uint64_t spread(uint value) {
    uint64_t x = value & 0x1fffffu;
    x = (x | x << 32) & 0x1f00000000fffful;
    x = (x | x << 16) & 0x1f0000ff0000fful;
    x = (x | x << 8) & 0x100f00f00f00f00ful;
    x = (x | x << 4) & 0x10c30c30c30c30c3ul;
    return (x | x << 2) & 0x1249249249249249ul;
}

void main() {
    uvec4 cell = cells[gl_GlobalInvocationID.x] * 40503u;
    uint64_t key = spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2, hash = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ul;
    hash = uint64_t(int64_t(hash) >> (cell.w & 31u)) + key % 1000003ul;
    keys[gl_GlobalInvocationID.x] = u64vec2(key, hash);
    atomicMax(largest[gl_GlobalInvocationID.x / 8u], hash);
}
