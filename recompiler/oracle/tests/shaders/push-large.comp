#version 460
// More push constants than registers, some of them indexed.
layout(local_size_x = 1024) in;
layout(push_constant) uniform Push { mat4 transform; vec4 colors[4]; };
layout(binding = 0) buffer Points { vec4 points[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    points[i] = transform * points[i] + colors[gl_WorkGroupID.x & 3u];
}
