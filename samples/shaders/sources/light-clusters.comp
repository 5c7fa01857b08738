#version 460
// Marks the lights that touch each cluster, in shared bit sets.
layout(local_size_x = 16, local_size_y = 4) in;
layout(binding = 0) readonly buffer Lights { vec4 lights[]; };
layout(binding = 1, r32f) uniform readonly image2D depths;
layout(binding = 2) writeonly buffer Clusters { uint clusters[]; };
shared uint nearest, farthest, touching[8];

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane < 8u) touching[lane] = 0u;
    if (lane == 0u) {
        nearest = ~0u;
        farthest = 0u;
    }
    barrier();
    uint depth = floatBitsToUint(abs(imageLoad(depths, ivec2(gl_GlobalInvocationID.xy)).r));
    atomicMin(nearest, depth);
    atomicMax(farthest, depth);
    barrier();
    vec2 corner = vec2(gl_WorkGroupID.xy & 3u) * 0.25;
    vec3 low = vec3(corner, uintBitsToFloat(nearest)), high = vec3(corner + 0.25, uintBitsToFloat(farthest));
    for (uint i = lane; i < 256u; i += 64u) {
        vec3 gap = lights[i].xyz - clamp(lights[i].xyz, low, high);
        if (dot(gap, gap) < lights[i].w * lights[i].w) atomicOr(touching[i / 32u], 1u << i % 32u);
    }
    barrier();
    if (lane < 8u) clusters[(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 8u + lane] = touching[lane];
}
