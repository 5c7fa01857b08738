#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) out vec3 world;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
    uv = sheet(gl_VertexIndex, uvec2(48, 24));
    vec2 angle = uv * vec2(TAU, TAU / 2.0);
    normal = rotate(object.turn, vec3(cos(angle.x) * sin(angle.y), cos(angle.y), sin(angle.x) * sin(angle.y)));
    world = object.position + object.scale * normal;
    gl_Position = project(world);
}
