#version 450
#extension GL_GOOGLE_include_directive : require
// One triangle that covers the screen, behind everything else.
#include "common.glsl"

layout(location = 0) out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0;
    ray = rotate(camera.turn, vec3(corner * camera.lens * vec2(1, -1), 1));
    gl_Position = vec4(corner, 1, 1);
}
