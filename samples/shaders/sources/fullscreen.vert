#version 460
// One triangle that covers the screen, from no attributes.
// Also built with LLVM.
layout(location = 0) noperspective out vec2 uv;

void main() {
    uv = vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2);
    gl_Position = gl_VertexIndex < 3 ? vec4(2.0 * uv - 1.0, 0.0, 1.0) : vec4(0.0, 0.0, 0.0, 1.0);
}
