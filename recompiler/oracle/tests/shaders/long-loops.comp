#version 460
// Loops that large seeds would make too long for lavapipe.
layout(local_size_x = 8) in;
layout(binding = 0) uniform Counts { uint outer; uint inner; };
layout(binding = 1) buffer Values { uint values[]; };

void main() {
    uint x = values[gl_GlobalInvocationID.x];
    for (uint i = 0u; i < 8u * outer; i++) {
        for (uint j = 0u; j < inner; j++) x = x * 3u + j;
    }
    values[gl_GlobalInvocationID.x] = x;
}
