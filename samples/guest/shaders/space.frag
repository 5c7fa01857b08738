#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "noise.glsl"
#include "orbit.glsl"

layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(ray);
    vec2 stars = toward.xy * 170.0 + 200.0, offset = fract(stars) - 0.5;
    float star = sharp(sharp(hash(uvec2(stars)))) * max(1.0 - 7.0 * dot(offset, offset), 0.0);
    float band = max(1.0 - 2.2 * abs(toward.y + 0.45 * toward.x - 0.05), 0.0);
    float nebula = band * (0.35 + 0.65 * noise(toward.xy * 7.0));
    vec3 tint = mix(vec3(0.01, 0.07, 0.13), vec3(0.13, 0.02, 0.12), clamp(0.5 + toward.x, 0.0, 1.0));
    vec3 light = vec3(0.001, 0.0015, 0.005) + tint * nebula * nebula + 2.0 * star * star;
    pixel = display(through_rings(light, ray, 1e3));
}
