#version 460
// The forward transform, quantization and inverse of an 8 by 8 block, held in registers.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uvec2 source[]; };
layout(binding = 1) writeonly buffer Errors { uvec2 errors[]; };
layout(binding = 2) uniform Quantizer { ivec4 shifts[16]; };

void forward(inout int v[64], int at, int step) {
    int s[4], d[4];
    [[unroll]] for (int i = 0; i < 4; i++) {
        s[i] = v[at + i * step] + v[at + (7 - i) * step];
        d[i] = v[at + i * step] - v[at + (7 - i) * step];
    }
    v[at] = (s[0] + s[1] + s[2] + s[3]) * 64 + 128 >> 8;
    v[at + 4 * step] = (s[0] - s[1] - s[2] + s[3]) * 64 + 128 >> 8;
    v[at + 2 * step] = (s[0] - s[3]) * 83 + (s[1] - s[2]) * 36 + 128 >> 8;
    v[at + 6 * step] = (s[0] - s[3]) * 36 - (s[1] - s[2]) * 83 + 128 >> 8;
    v[at + step] = 89 * d[0] + 75 * d[1] + 50 * d[2] + 18 * d[3] + 128 >> 8;
    v[at + 3 * step] = 75 * d[0] - 18 * d[1] - 89 * d[2] - 50 * d[3] + 128 >> 8;
    v[at + 5 * step] = 50 * d[0] - 89 * d[1] + 18 * d[2] + 75 * d[3] + 128 >> 8;
    v[at + 7 * step] = 18 * d[0] - 50 * d[1] + 75 * d[2] - 89 * d[3] + 128 >> 8;
}

void inverse(inout int v[64], int at, int step) {
    int a = v[at + step], b = v[at + 3 * step], c = v[at + 5 * step], d = v[at + 7 * step];
    ivec4 odd = ivec4(89, 75, 50, 18) * a + ivec4(75, -18, -89, -50) * b + ivec4(50, -89, 18, 75) * c + ivec4(18, -50, 75, -89) * d;
    ivec4 even = 64 * (v[at] + ivec4(1, -1, -1, 1) * v[at + 4 * step]) + 64;
    even += ivec4(83, 36, -36, -83) * v[at + 2 * step] + ivec4(36, -83, 83, -36) * v[at + 6 * step];
    [[unroll]] for (int i = 0; i < 4; i++) {
        v[at + i * step] = even[i] + odd[i] >> 7;
        v[at + (7 - i) * step] = even[i] - odd[i] >> 7;
    }
}

void main() {
    uint i = gl_GlobalInvocationID.x, worst = 0u, total = 0u;
    uvec2 rows[8];
    int v[64];
    [[unroll]] for (int y = 0; y < 8; y++) rows[y] = source[i + y * 64] * 0x01030507u;
    [[unroll]] for (int k = 0; k < 64; k++) v[k] = int(bitfieldExtract(rows[k / 8][k / 4 % 2], k % 4 * 8, 8));
    [[unroll]] for (int k = 0; k < 8; k++) forward(v, 8 * k, 1);
    [[unroll]] for (int k = 0; k < 8; k++) forward(v, k, 8);
    [[unroll]] for (int k = 0; k < 64; k++) v[k] &= -1 << (shifts[k / 4][k % 4] & 3);
    [[unroll]] for (int k = 0; k < 8; k++) inverse(v, k, 8);
    [[unroll]] for (int k = 0; k < 8; k++) inverse(v, 8 * k, 1);
    [[unroll]] for (int k = 0; k < 64; k++) {
        uint error = abs(clamp(v[k], 0, 255) - int(bitfieldExtract(rows[k / 8][k / 4 % 2], k % 4 * 8, 8)));
        worst = max(worst, error);
        total += error * error;
    }
    errors[i] = uvec2(worst, total);
}
