#version 450
#extension GL_GOOGLE_include_directive : require
// A dusk over a glossy floor of lit tiles.
#include "common.glsl"

layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 pixel;

void main() {
    float height = abs(ray.y) * inversesqrt(dot(ray, ray)), glow = 1.0 / (1.0 + 22.0 * height);
    vec3 light = vec3(0.002, 0.002, 0.012) + glow * glow * mix(vec3(0.25, 0.05, 0.7), vec3(1.1, 0.16, 0.25), glow);

    vec2 at = camera.eye.xz + ray.xz * camera.eye.y / max(-ray.y, 1e-3);
    vec2 line = clamp(1.0 - abs(fract(at * 0.5) - 0.5) / (fwidthFine(at) * 0.6 + 0.008), 0.0, 1.0);
    float pool = 1.0 / (1.0 + 0.12 * dot(at, at));
    vec3 tiles = vec3(0.05, 0.9, 2.2) * max(line.x, line.y) * pool + vec3(0.3, 0.05, 0.12) * pool * pool * pool;
    pixel = vec4(ray.y < 0.0 ? 0.45 * light + tiles : light, 1);
}
