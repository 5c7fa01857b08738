#version 460
// Results that differ with the size of a subgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 100) in;
layout(binding = 0) buffer Values { uvec4 values[]; };

void main() {
    uint x = values[gl_GlobalInvocationID.x].x;
    if (x % 3u == 0u) return;
    values[gl_GlobalInvocationID.x] = uvec4(subgroupExclusiveAdd(x), subgroupClusteredMax(x, 8u), subgroupBallot(x > 2u).y, gl_SubgroupSize);
}
