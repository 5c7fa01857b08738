#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "valley.glsl"

layout(binding = 2) uniform sampler2D baked;
layout(location = 0) out vec3 world;
layout(location = 1) out vec2 uv;

void main() {
    vec2 at = sheet(gl_VertexIndex, uvec2(48, 3));
    uv = (at * (CHUNK_TEXELS - 1.0) + 0.5) / CHUNK_TEXELS;
    world = object.position + vec3((at.x - 0.5) * CHUNK.x, textureLod(baked, uv, 0).a, at.y * CHUNK.y);
    gl_Position = project(world);
}
