#version 460
// Encrypts 64 bytes in each invocation.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uvec4 keyLow; uvec4 keyHigh; uvec3 nonce; uint doubleRounds; };
layout(binding = 0) buffer Text { uvec4 text[]; };

uvec4 rotate(uvec4 x, uint n) { return x << n | x >> (32u - n); }

void quarterRounds(inout uvec4 a, inout uvec4 b, inout uvec4 c, inout uvec4 d) {
    a += b; d = rotate(d ^ a, 16u);
    c += d; b = rotate(b ^ c, 12u);
    a += b; d = rotate(d ^ a, 8u);
    c += d; b = rotate(b ^ c, 7u);
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 sigma = uvec4(0x61707865u, 0x3320646eu, 0x79622d32u, 0x6b206574u), counter = uvec4(i, nonce);
    uvec4 a = sigma, b = keyLow, c = keyHigh, d = counter;
    for (uint round = 0u; round < min(doubleRounds, 10u); round++) {
        quarterRounds(a, b, c, d);
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
        quarterRounds(a, b, c, d);
        b = b.wxyz; c = c.zwxy; d = d.yzwx;
    }
    text[4u * i] ^= a + sigma;
    text[4u * i + 1u] ^= b + keyLow;
    text[4u * i + 2u] ^= c + keyHigh;
    text[4u * i + 3u] ^= d + counter;
}
