#version 460
// Sorts each run of 32 keys in registers, with shuffles.
// Also built with LLVM.
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Keys { int keys[]; };

void main() {
    int key = keys[gl_GlobalInvocationID.x];
    uint lane = gl_SubgroupInvocationID & 31u;
    for (uint run = 2u; run <= 32u; run <<= 1) {
        for (uint gap = run >> 1; gap > 0u; gap >>= 1) {
            int other = subgroupShuffleXor(key, gap);
            key = ((lane & gap) == 0u) == ((lane & run) == 0u) ? min(key, other) : max(key, other);
        }
    }
    keys[gl_GlobalInvocationID.x] = key;
}
