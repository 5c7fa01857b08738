#version 460
// Edge strength and direction from an integer image.
layout(local_size_x = 10, local_size_y = 7) in;
layout(binding = 0, r8ui) uniform readonly uimage2D luma;
layout(binding = 1, rg16i) uniform writeonly iimage2D edges;

int at(int x, int y) { return int(imageLoad(luma, clamp(ivec2(gl_GlobalInvocationID.xy) + ivec2(x, y), ivec2(0), imageSize(luma) - 1)).r); }

void main() {
    int dx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int dy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    int direction = 5 * abs(dy) < 2 * abs(dx) ? 0 : 5 * abs(dx) < 2 * abs(dy) ? 2 : sign(dx) == sign(dy) ? 1 : 3;
    imageStore(edges, ivec2(gl_GlobalInvocationID.xy), ivec4(abs(dx) + abs(dy), direction, 0, 0));
}
