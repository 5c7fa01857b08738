#version 460
// The product of two 128-bit numbers, less a third, with explicit carries.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Operands { uvec4 operands[]; };
layout(binding = 1) writeonly buffer Results { uvec4 results[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, limbs[8] = uint[](0, 0, 0, 0, 0, 0, 0, 0), borrow = 0u;
    uvec4 a = ~operands[3u * i], b = operands[3u * i + 1u] * 0x9e3779b9u, c = -operands[3u * i + 2u];
    for (int x = 0; x < 4; x++) {
        uint carry = 0u;
        for (int y = 0; y < 4; y++) {
            uint high, low, first, second;
            umulExtended(a[x], b[y], high, low);
            limbs[x + y] = uaddCarry(uaddCarry(limbs[x + y], low, first), carry, second);
            carry = high + first + second;
        }
        limbs[x + 4] = carry;
    }
    for (int x = 0; x < 8; x++) {
        uint first, second;
        limbs[x] = usubBorrow(usubBorrow(limbs[x], x < 4 ? c[x & 3] : 0u, first), borrow, second);
        borrow = first | second;
    }
    results[2u * i] = uvec4(limbs[0], limbs[1], limbs[2], limbs[3]);
    results[2u * i + 1u] = uvec4(limbs[4], limbs[5], limbs[6], limbs[7]);
}
