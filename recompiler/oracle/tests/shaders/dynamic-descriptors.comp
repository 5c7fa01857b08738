#version 460
// An array of buffers, indexed by a push constant.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint which; };
layout(binding = 0) readonly buffer Source { uint values[]; } sources[3];
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    results[gl_GlobalInvocationID.x] += sources[which % 3u].values[gl_GlobalInvocationID.x];
}
