#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "noise.glsl"
#include "valley.glsl"

layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(ray);
    vec2 at = toward.xz / (abs(toward.y) + 0.08) * vec2(1.0, 2.0);
    float cloud = smoothstep(0.5, 0.9, 0.7 * noise(at) + 0.3 * noise(at * 3.3)) * smoothstep(0.1, 0.25, toward.y);
    vec3 light = mix(sky(toward), vec3(1.3, 0.72, 0.55), 0.6 * cloud);
    pixel = display(light + 4.0 * SUNLIGHT * smoothstep(0.9992, 0.9997, dot(toward, SUN)));
}
