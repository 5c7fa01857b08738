#version 460
// An interpreter, as an emulator's ubershader has: a switch in a loop, over registers indexed at run time.
// Also built with LLVM.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Program { uint program[]; };
layout(binding = 1) buffer Registers { ivec4 saved[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, counter = i / 16u;
    ivec4 r = saved[i];
    for (int fuel = 24; fuel > 0; fuel--) {
        uint word = (program[counter] + counter) * 0x9e3779b9u >> 8, to = word >> 4 & 3u;
        int a = r[word >> 6 & 3u], b = r[word >> 8 & 3u], constant = bitfieldExtract(int(word), 10, 8);
        counter++;
        switch (word & 15u) {
        case 0u: case 1u: r[to] = a + b; break;
        case 2u: r[to] = a - constant; break;
        case 3u: r[to] = a * b >> 4; break;
        case 4u: r[to] = clamp(a, -abs(constant), abs(constant)); break;
        case 5u: if (b <= 0) continue; r[to] = a / b; break;
        case 6u: a = ~a;
        case 7u: r[to] = a ^ b << (constant & 7); break;
        case 8u: if (a < b) counter += uint(constant & 3); break;
        case 9u: r[to] = bitCount(a) + findLSB(b); break;
        case 10u: if (a == constant) return; break;
        default: r[to] += constant;
        }
    }
    saved[i] = r;
}
