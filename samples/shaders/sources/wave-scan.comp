#version 460
// A workgroup's prefix sum from its waves' scans.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { uint values[]; };
shared uint totals[64];

void main() {
    uint sum = subgroupInclusiveAdd(values[gl_GlobalInvocationID.x]);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1u) totals[gl_SubgroupID] = sum;
    barrier();
    for (uint wave = 0u; wave < gl_SubgroupID; wave++) sum += totals[wave];
    values[gl_GlobalInvocationID.x] = sum;
}
