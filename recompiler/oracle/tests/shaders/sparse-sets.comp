#version 460
// Unused sets and bindings around used ones, and arrays of descriptors.
layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;
layout(set = 0, binding = 0) buffer Unused { uint unused[]; };
layout(set = 2, binding = 9) uniform sampler2D neverSampled[2];
layout(set = 2, binding = 11) uniform Table { ivec4 entry; } tables[3];
layout(set = 3, binding = 1) buffer Dead { uint dead[]; };
layout(set = 6, binding = 40) buffer Results { int results[]; };

void main() {
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
    results[(id.z * size.y + id.y) * size.x + id.x] = tables[2].entry[id.x & 3u] + tables[0].entry.y * int(gl_LocalInvocationIndex + 0u * dead[0]);
}
