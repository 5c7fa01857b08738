#version 450
#extension GL_GOOGLE_include_directive : require
// A dented icosahedron of 60 vertices: a belt of ten triangles, then ten that reach the poles.
#include "common.glsl"

layout(location = 0) out vec3 world;
layout(location = 1) out vec3 color;
layout(location = 2) out vec3 to_eye;

void main() {
    uint face = uint(gl_VertexIndex) / 3u, corner = uint(gl_VertexIndex) % 3u;
    uint point = (face + corner) % 10u;
    float side = float(point & 1u) * 2.0 - 1.0, angle = float(point) * TAU / 10.0;
    vec3 local = face >= 10u && corner == 1u ? vec3(0, -side, 0) : vec3(cos(angle), 0.5 * side, sin(angle)) * 0.9;
    local *= 0.7 + 0.5 * fract(object.detail * (local.x + 2.0 * local.y + 3.0 * local.z) + 0.5);
    world = object.position + object.scale * rotate(object.turn, local);
    color = object.color;
    to_eye = normalize(camera.eye - object.position);
    gl_Position = project(world);
}
