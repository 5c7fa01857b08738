#version 460
// Workgroups race, so that no result is the right one.
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Values { uint values[]; };

void main() {
    for (uint k = 0u; k < 40u; k++) values[(gl_GlobalInvocationID.x + k) & 15u] += gl_GlobalInvocationID.x;
}
