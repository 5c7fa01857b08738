#version 460
// An index into push constants that differs between lanes, which is undefined.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { mat4 transform; vec4 colors[4]; };
layout(binding = 0) buffer Points { vec4 points[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    points[i] = transform * points[i] + colors[i & 3u];
}
