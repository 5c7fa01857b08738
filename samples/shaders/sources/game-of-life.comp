#version 460
// Thirty-two cells in a word, with carry-save adders.
layout(local_size_x = 32, local_size_y = 4) in;
layout(binding = 0) readonly buffer Before { uint before[]; };
layout(binding = 1) writeonly buffer After { uint after[]; };
uvec2 size = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;

uint cells(int x, int y) {
    uvec2 at = (gl_GlobalInvocationID.xy + size + uvec2(x, y)) % size;
    return before[at.y * size.x + at.x] * 0x1234567u;
}

void main() {
    uint ones = 0u, twos = 0u, crowded = 0u;
    for (int y = -1; y <= 1; y++) {
        uint middle = cells(0, y);
        uvec3 rows = uvec3(middle << 1 | cells(-1, y) >> 31, y == 0 ? 0u : middle, middle >> 1 | cells(1, y) << 31);
        for (int k = 0; k < 3; k++) {
            crowded |= twos & ones & rows[k];
            twos ^= ones & rows[k];
            ones ^= rows[k];
        }
    }
    after[gl_GlobalInvocationID.y * size.x + gl_GlobalInvocationID.x] = ~crowded & twos & (ones | cells(0, 0));
}
