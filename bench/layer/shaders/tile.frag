#version 450
layout(push_constant) uniform Load { uint turns; };
layout(location = 0) out vec4 colour;

void main() {
    uint state = uint(gl_FragCoord.x) + 4096u * uint(gl_FragCoord.y);
    for (uint turn = 0; turn < turns; turn++) state = (state ^ (state >> 7)) * 747796405u + turn;
    colour = unpackUnorm4x8(state);
}
