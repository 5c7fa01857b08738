#version 460
// Billboards that stand for spheres, cut by a clip plane.
layout(location = 0) in vec4 corner;
layout(binding = 0) uniform View { vec4 plane; };
layout(location = 0) out vec2 offset;
out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[1]; };

void main() {
    offset = sin(corner.zw * 2.0);
    gl_Position = vec4(corner.xy, 0.5, 1.0 + 0.1 * abs(corner.z));
    gl_ClipDistance[0] = dot(plane.xy, corner.xy) + abs(plane.w);
}
