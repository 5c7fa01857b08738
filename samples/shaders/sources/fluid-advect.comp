#version 460
// Semi-Lagrangian advection in a volume, with buoyancy.
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(binding = 0) uniform sampler3D field;
layout(binding = 1, rgba32f) uniform writeonly image3D advected;
layout(push_constant) uniform Push { float seconds; float decay; vec2 unused; vec3 lift; };

void main() {
    ivec3 cell = ivec3(gl_GlobalInvocationID), size = imageSize(advected);
    if (any(greaterThanEqual(cell, size))) return;
    vec3 texel = 1.0 / vec3(size), here = (vec3(cell) + 0.5) * texel;
    vec3 velocity = texelFetch(field, cell, 0).xyz;
    vec4 carried = textureLod(field, here - 0.25 * seconds * velocity * texel, 0.0);
    bool wall = any(equal(cell, ivec3(0))) || any(equal(cell, size - 1));
    imageStore(advected, cell, wall ? vec4(0.0) : vec4(carried.xyz + carried.w * lift * seconds, carried.w / (2.0 + decay)));
}
