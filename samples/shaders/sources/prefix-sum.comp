#version 460
// A work-efficient scan in a workgroup of one wave, where compilers drop the barriers.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Totals { uint totals[]; };
shared uint tree[64];

void main() {
    uint lane = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 64u + 2u * lane, gap = 1u;
    tree[2u * lane] = values[first];
    tree[2u * lane + 1u] = values[first + 1u];
    for (uint busy = 32u; busy > 0u; busy >>= 1, gap <<= 1) {
        barrier();
        if (lane < busy) tree[gap * (2u * lane + 2u) - 1u] += tree[gap * (2u * lane + 1u) - 1u];
    }
    if (lane == 0u) {
        totals[gl_WorkGroupID.x] = tree[63];
        tree[63] = 0u;
    }
    for (uint busy = 1u; busy < 64u; busy <<= 1) {
        gap >>= 1;
        barrier();
        if (lane < busy) {
            uint left = gap * (2u * lane + 1u) - 1u, right = left + gap, carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier();
    values[first] = tree[2u * lane];
    values[first + 1u] = tree[2u * lane + 1u];
}
