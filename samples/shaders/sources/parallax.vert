#version 460
// A displaced surface, whose heights come from a texture.
layout(location = 0) in vec2 grid;
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) out vec2 texcoord;
layout(location = 1) centroid out vec3 view;

void main() {
    float height = texelFetch(heights, ivec2(gl_VertexIndex & 15, gl_InstanceIndex), 0).r;
    texcoord = 0.1 * grid + 0.5;
    view = vec3(grid, 12.0 + height);
    gl_Position = vec4(grid, 0.5, 1.2 + 0.02 * height);
}
