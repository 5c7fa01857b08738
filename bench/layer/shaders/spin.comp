#version 450
// Runs for as many turns as it is told.
layout(local_size_x = 64) in;
layout(push_constant) uniform Load { uint turns; };
layout(binding = 0) buffer Sink { uint sink; };

void main() {
    uint state = gl_GlobalInvocationID.x;
    for (uint turn = 0; turn < turns; turn++) state = (state ^ (state >> 7)) * 747796405u + turn;
    if (state == 1u) sink = state;
}
