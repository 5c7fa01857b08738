#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "facet.glsl"
#include "orbit.glsl"

layout(location = 0) in vec3 world;
layout(location = 1) in vec3 color;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 normal = facet(world);
    vec3 ambient = vec3(0.04, 0.05, 0.1) * (1.2 + normal.y);
    pixel = display(color * (ambient + SUNLIGHT * max(dot(normal, SUN), 0.0) * daylight(world)));
}
