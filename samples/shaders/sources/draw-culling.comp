#version 460
// Culls objects and appends a draw for each survivor, in whatever order they arrive.
layout(local_size_x = 64) in;
struct Draw { uint indices; uint firstIndex; uint object; };
layout(binding = 0) readonly buffer Spheres { vec4 spheres[]; };
layout(binding = 1) uniform View { vec4 planes[6]; uvec4 indexCounts; };
layout(binding = 2) buffer Draws { uint count; Draw draws[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 sphere = spheres[i];
    for (int p = 0; p < 6; p++) {
        if (dot(planes[p].xyz, sphere.xyz) + abs(planes[p].w) < -abs(sphere.w)) return;
    }
    uint level = uint(clamp(2.0 * length(sphere.xyz), 0.0, 3.0));
    draws[atomicAdd(count, 1u)] = Draw(indexCounts[level], level * 3000u, i);
}
