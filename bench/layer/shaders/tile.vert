#version 450
// One triangle in a grid of ten by ten.
void main() {
    vec2 cell = vec2(gl_InstanceIndex % 10, gl_InstanceIndex / 10) + vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4(cell / 5.0 - 1.0, 0.0, 1.0);
}
