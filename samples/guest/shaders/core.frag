#version 450
#extension GL_GOOGLE_include_directive : require
// A small sun.
#include "common.glsl"
#include "noise.glsl"

layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 pixel;

void main() {
    float facing = abs(dot(normal, normalize(camera.eye - world)));
    float cells = noise(vec2(abs(uv.x - 0.5) * 40.0, uv.y * 20.0));
    pixel = vec4(object.color * (0.25 + facing * facing * (0.5 + cells)), 1);
}
