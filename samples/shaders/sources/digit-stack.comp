#version 460
// A constant table, and a private array too large for registers.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };
const uint PRIMES[24] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89);

void main() {
    uint i = gl_GlobalInvocationID.x, x = numbers[i] * 40503u, stack[96], depth = 0u, hash = 0u;
    for (; x != 0u && depth < 96u; x /= 3u) stack[depth++] = PRIMES[x % 24u];
    while (depth > 0u) hash = hash * 31u + stack[--depth];
    numbers[i] = hash;
}
