#version 460
// Records that arrive in any order.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer List { uint count; uvec2 list[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    for (uint k = 0u; k < values[i] % 4u; k++) list[atomicAdd(count, 1u)] = uvec2(i, k);
}
