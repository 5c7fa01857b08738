#version 460
// Averages and gradients across quads, and a filter over neighbouring lanes.
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Texels { vec2 texels[]; };
layout(binding = 1) writeonly buffer Smaller { vec4 smaller[]; };
layout(binding = 2) writeonly buffer Smoothed { float smoothed[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec2 mine = texels[i], across = subgroupQuadSwapHorizontal(mine), below = subgroupQuadSwapVertical(mine);
    vec2 mean = 0.25 * (mine + across + below + subgroupQuadSwapDiagonal(mine));
    if ((gl_SubgroupInvocationID & 3u) == 0u) smaller[i / 4u] = vec4(mean, across.x - mine.x, below.x - mine.x);
    float left = subgroupShuffleUp(mine.y, 1u), right = subgroupShuffleDown(mine.y, 1u);
    bool edge = gl_SubgroupInvocationID == 0u || gl_SubgroupInvocationID == gl_SubgroupSize - 1u;
    smoothed[i] = edge ? mine.y : 0.25 * (left + right) + 0.5 * mine.y;
}
