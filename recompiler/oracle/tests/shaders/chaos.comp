#version 460
// A hash that magnifies the last bits of a sine.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    values[i] = fract(sin(values[i] * 12.9898 + float(i) * 78.233) * 43758.5453);
}
