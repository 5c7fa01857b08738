#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "facet.glsl"
#include "orbit.glsl"

layout(location = 0) in vec3 world;
layout(location = 1) in vec3 color;
layout(location = 2) in vec3 to_eye;
layout(location = 0) out vec4 pixel;

void main() {
    float facing = abs(dot(facet(world), to_eye));
    pixel = display(color * (0.15 + 3.0 * facing * facing * facing));
}
