#version 460
// Terrain from warped gradient noise: eighteen octaves, unrolled.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform writeonly image2D terrain;
layout(push_constant) uniform Push { vec2 origin; float scale; float roughness; uint seed; };

vec2 gradient(ivec2 cell) {
    uint h = uint(cell.x) * 0x8da6b343u ^ uint(cell.y) * 0xd8163841u ^ seed;
    h = (h ^ h >> 15) * 0x2c1b3c6du;
    return vec2(h >> 16, h & 0xffffu) / 32768.0 - 1.0;
}

// The value and its slope.
vec3 noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 f = p - vec2(cell), u = f * f * f * (f * (f * 6.0 - 15.0) + 10.0), du = 30.0 * f * f * (f * (f - 2.0) + 1.0);
    vec2 ga = gradient(cell), gb = gradient(cell + ivec2(1, 0)), gc = gradient(cell + ivec2(0, 1)), gd = gradient(cell + 1);
    float a = dot(ga, f), b = dot(gb, f - vec2(1, 0)), c = dot(gc, f - vec2(0, 1)), d = dot(gd, f - 1.0);
    vec2 slope = mix(mix(ga, gb, u.x), mix(gc, gd, u.x), u.y) + du * (u.yx * (a - b - c + d) + vec2(b, c) - a);
    return vec3(mix(mix(a, b, u.x), mix(c, d, u.x), u.y), slope);
}

vec3 octaves(vec2 p) {
    vec3 sum = vec3(0.0);
    float weight = 0.5;
    [[unroll]] for (int i = 0; i < 9; i++) {
        sum += weight * noise(p);
        weight *= 0.3 + 0.1 * roughness;
        p = mat2(1.2, 0.9, -0.9, 1.2) * p;
    }
    return sum;
}

void main() {
    vec2 p = origin + vec2(gl_GlobalInvocationID.xy) * scale / 16.0;
    vec3 height = octaves(p + 0.2 * octaves(p + 5.2).yz);
    imageStore(terrain, ivec2(gl_GlobalInvocationID.xy), vec4(normalize(vec3(-height.yz, 1.0)), height.x));
}
