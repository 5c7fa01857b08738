#version 460
// The smallest, largest and total of each workgroup's values.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Summaries { vec4 summaries[]; };
shared vec3 partial[256];

void main() {
    uint lane = gl_LocalInvocationID.x;
    partial[lane] = vec3(values[gl_GlobalInvocationID.x]);
    barrier();
    for (uint gap = 128u; gap > 0u; gap >>= 1) {
        if (lane < gap) {
            vec3 a = partial[lane], b = partial[lane + gap];
            partial[lane] = vec3(min(a.x, b.x), max(a.y, b.y), a.z + b.z);
        }
        barrier();
    }
    if (lane == 0u) summaries[gl_WorkGroupID.x] = vec4(partial[0], partial[0].z / 256.0);
}
