#version 460
// A loop whose length differs from lane to lane, with two sets and push constants.
// Also built with LLVM.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint scale; uint bias; };
layout(binding = 0) uniform Keys { uvec4 key; };
layout(binding = 1) readonly buffer Starts { uint starts[]; };
layout(set = 1, binding = 0) writeonly buffer Lengths { uint lengths[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, x = starts[i] & 1023u, steps = 0u;
    while (x > 1u && steps < 200u) {
        if ((x & 1u) != 0u) x = 3u * x + 1u;
        else x >>= 1;
        steps++;
    }
    if ((i & 3u) == 1u) lengths[i] = steps * scale + bias;
    else lengths[i] = (steps ^ key.z) + gl_NumWorkGroups.x;
}
