#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Colors { vec4 colors[]; };
layout(binding = 1) writeonly buffer Packed { uvec2 halves[]; };

void main() {
    vec4 color = colors[gl_GlobalInvocationID.x] * 1.7 + 0.1;
    halves[gl_GlobalInvocationID.x] = uvec2(packHalf2x16(color.xy), packHalf2x16(color.zw));
}
