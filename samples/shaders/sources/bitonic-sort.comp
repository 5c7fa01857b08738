#version 460
// Sorts 256 keys in shared memory.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Keys { uint keys[]; };
shared uint tile[256];

void main() {
    uint lane = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256u;
    tile[lane] = keys[first + lane];
    tile[lane + 128u] = keys[first + lane + 128u];
    for (uint run = 2u; run <= 256u; run <<= 1) {
        for (uint gap = run >> 1; gap > 0u; gap >>= 1) {
            barrier();
            uint i = 2u * lane - (lane & (gap - 1u)), a = tile[i], b = tile[i + gap];
            if ((a > b) == ((i & run) == 0u)) {
                tile[i] = b;
                tile[i + gap] = a;
            }
        }
    }
    barrier();
    keys[first + lane] = tile[lane];
    keys[first + lane + 128u] = tile[lane + 128u];
}
