#version 460
// A Stockham transform of 256 points in shared memory.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Signal { vec2 signal[]; };
layout(push_constant) uniform Push { uint backwards; };
shared vec2 points[2][256];

void main() {
    uint lane = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256u, side = 0u;
    points[0][lane] = signal[first + lane];
    points[0][lane + 128u] = signal[first + lane + 128u];
    for (uint span = 1u; span < 256u; span <<= 1, side ^= 1u) {
        barrier();
        uint k = lane & (span - 1u), to = 2u * lane - k;
        float angle = ((backwards & 1u) != 0u ? 3.14159265 : -3.14159265) * float(k) / float(span);
        vec2 a = points[side][lane], b = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * points[side][lane + 128u];
        points[side ^ 1u][to] = a + b;
        points[side ^ 1u][to + span] = a - b;
    }
    barrier();
    signal[first + lane] = points[side][lane] / 16.0;
    signal[first + lane + 128u] = points[side][lane + 128u] / 16.0;
}
