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
    vec3 normal = facet(world);
    float glint = sharp(dot(normal, normalize(SUN + to_eye)));
    float wrapped = 0.5 + 0.5 * dot(normal, SUN);
    pixel = display(color * 0.06 + (color * wrapped * wrapped + glint) * SUNLIGHT * daylight(world));
}
