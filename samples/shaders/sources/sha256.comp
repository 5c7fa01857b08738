#version 460
// SHA-256 over one block, unrolled.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Messages { uvec4 messages[]; };
layout(binding = 1) writeonly buffer Digests { uvec4 digests[]; };
layout(binding = 2) uniform Constants { uvec4 rounds[16]; uvec4 initial[2]; };

uint rotate(uint x, uint n) { return x >> n | x << (32u - n); }

void compress(inout uint w[16], out uint s[8]) {
    [[unroll]] for (int i = 0; i < 8; i++) s[i] = initial[i / 4][i % 4];
    [[unroll]] for (int i = 0; i < 64; i++) {
        if (i >= 16) {
            uint a = w[(i + 1) & 15], b = w[(i + 14) & 15];
            w[i & 15] += w[(i + 9) & 15] + (rotate(a, 7u) ^ rotate(a, 18u) ^ a >> 3) + (rotate(b, 17u) ^ rotate(b, 19u) ^ b >> 10);
        }
        uint t1 = s[7] + (rotate(s[4], 6u) ^ rotate(s[4], 11u) ^ rotate(s[4], 25u)) + (s[4] & s[5] ^ ~s[4] & s[6]);
        t1 += rounds[i / 4][i % 4] + w[i & 15];
        uint t2 = (rotate(s[0], 2u) ^ rotate(s[0], 13u) ^ rotate(s[0], 22u)) + (s[0] & s[1] ^ s[0] & s[2] ^ s[1] & s[2]);
        s = uint[8](t1 + t2, s[0], s[1], s[2], s[3] + t1, s[4], s[5], s[6]);
    }
    [[unroll]] for (int i = 0; i < 8; i++) s[i] += initial[i / 4][i % 4];
}

void main() {
    uint i = gl_GlobalInvocationID.x, w[16], state[8];
    [[unroll]] for (int k = 0; k < 16; k++) w[k] = messages[4u * i + k / 4][k % 4];
    compress(w, state);
    digests[2u * i] = uvec4(state[0], state[1], state[2], state[3]);
    digests[2u * i + 1u] = uvec4(state[4], state[5], state[6], state[7]);
}
