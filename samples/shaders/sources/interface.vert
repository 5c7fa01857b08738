#version 460
// Rectangles of a user interface, pulled from a buffer.
struct Rectangle { vec2 centre; vec2 size; uint color; uint layer; };
layout(binding = 0) readonly buffer Rectangles { Rectangle rectangles[]; };
layout(push_constant) uniform Push { vec2 scroll; };
layout(location = 0) out vec2 local;
layout(location = 1) flat out vec4 tint;
layout(location = 2) flat out uint layer;
const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(-1, 1), vec2(1, -1), vec2(1, 1));

void main() {
    Rectangle rectangle = rectangles[gl_VertexIndex / 6 + 8 * gl_InstanceIndex];
    local = CORNERS[gl_VertexIndex % 6];
    tint = unpackUnorm4x8(rectangle.color * 0x01030507u);
    layer = rectangle.layer % 3u;
    gl_Position = vec4(fract(rectangle.centre + scroll) * 2.0 - 1.0 + local * (0.2 + 0.2 * fract(rectangle.size)), 0.0, 1.0);
}
