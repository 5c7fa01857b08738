#version 450
#extension GL_GOOGLE_include_directive : require
// A torus. Its tube's radius is the object's detail; a negative scale makes it a reflection in the floor.
#include "common.glsl"

layout(location = 0) out vec3 world;
layout(location = 1) out vec3 normal;
layout(location = 2) out float along;

void main() {
    vec2 angle = sheet(gl_VertexIndex, uvec2(48, 4)) * TAU;
    vec3 outward = vec3(cos(angle.x), sin(angle.x), 0);
    normal = rotate(object.turn, outward * cos(angle.y) + vec3(0, 0, sin(angle.y)));
    world = object.position + abs(object.scale) * rotate(object.turn, outward) + object.detail * normal;
    world.y *= sign(object.scale);
    along = angle.x / TAU;
    gl_Position = project(world);
}
