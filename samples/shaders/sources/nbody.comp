#version 460
// Gravity between bodies, a tile at a time.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) buffer Velocities { vec4 velocities[]; };
layout(push_constant) uniform Push { float seconds; float softening; uint tiles; };
shared vec4 tile[64];

void main() {
    vec3 position = bodies[gl_GlobalInvocationID.x].xyz, pull = vec3(0.0);
    for (uint t = 0u; t < min(tiles, 3u); t++) {
        tile[gl_LocalInvocationID.x] = bodies[t * 64u + gl_LocalInvocationID.x];
        barrier();
        for (uint j = 0u; j < 64u; j++) {
            vec3 d = tile[j].xyz - position;
            float inverse = inversesqrt(dot(d, d) + softening * softening + 0.01);
            pull += d * abs(tile[j].w) * inverse * inverse * inverse;
        }
        barrier();
    }
    velocities[gl_GlobalInvocationID.x].xyz += pull * seconds;
}
