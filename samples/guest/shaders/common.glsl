// What every draw binds, and what all scenes share. x is right, y is up and z is ahead.

layout(binding = 0) uniform Camera {
    vec3 eye;
    float phase; // Goes from 0 to TAU, again and again.
    vec4 turn;
    vec2 lens; // The tangents of half the field of view.
} camera;

layout(binding = 1) uniform Object {
    vec3 position;
    float scale;
    vec4 turn;
    vec3 color;
    float detail; // Each shader's own.
} object;

const float TAU = 6.2831853;

vec3 rotate(vec4 quaternion, vec3 v) {
    return v + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, v) + quaternion.w * v);
}

vec4 project(vec3 world) {
    vec3 view = rotate(camera.turn * vec4(-1, -1, -1, 1), world - camera.eye);
    return vec4(view.xy / camera.lens * vec2(1, -1), view.z - 0.25, view.z);
}

// Where a vertex lies in a sheet of quads, from 0 to 1.
vec2 sheet(uint vertex, uvec2 quads) {
    uint quad = vertex / 6u, corner = vertex % 6u;
    return vec2(quad % quads.x + (0x1Au >> corner & 1u), quad / quads.x + (0x34u >> corner & 1u)) / vec2(quads);
}

// A highlight: `x` to the 16th power.
float sharp(float x) {
    x = max(x, 0.0);
    x *= x, x *= x, x *= x;
    return x * x;
}

// Compresses and gamma-encodes light, for scenes that draw straight to the screen.
vec4 display(vec3 light) {
    return vec4(sqrt(light * inversesqrt(1.0 + light * light)), 1);
}
