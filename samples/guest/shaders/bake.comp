#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
// Bakes a chunk. A texel holds its trees' cover, their turn to autumn, the sunlight that reaches it, and its height.
#include "common.glsl"
#include "noise.glsl"
#include "valley.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2, rgba16f) writeonly uniform image2D target;

float height(vec2 at) {
    float river = 9.0 * sin(at.y * TAU / 128.0), bank = min(abs(at.x - river) / 42.0, 1.0);
    float ridges = 1.0 - abs(2.0 * noise(at / 16.0) - 1.0);
    float mountains = 11.0 * noise(at / 32.0 + 7.0) + 10.0 * ridges * ridges;
    return smoothstep(0.0, 1.0, bank) * (2.0 + mountains) + (1.6 + 2.0 * bank) * noise(at / 4.0) - 2.2;
}

void main() {
    // Neighbouring chunks share their edge's texels, so that they meet.
    vec2 uv = vec2(gl_GlobalInvocationID.xy) / (CHUNK_TEXELS - 1.0);
    vec2 at = vec2(uv.x - 0.5, uv.y) * CHUNK + vec2(0, object.detail);
    float ground = height(at), lit = 1.0;
    [[unroll]] for (int step = 1; step <= 10; step++) {
        float reach = float(step) * (1.5 + 0.25 * float(step));
        lit = min(lit, 0.7 + 6.0 * (max(ground, 0.0) + reach * SUN.y - height(at + reach * SUN.xz)) / reach);
    }
    float autumn = noise(at / 8.0 + 3.0) + uv.y * (1.0 - uv.y) * (noise(at / 4.0 + PERMUTATION) - 0.5);
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), vec4(noise(at / 8.0), autumn, max(lit, 0.0), ground));
}
