#version 460
// An 8-bit convolution with 16-bit partial sums.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer Signal { uint8_t signal[]; };
layout(binding = 1) readonly buffer Taps { int16_t zero; uint16_t shift; i8vec4 taps[3]; };
layout(binding = 2) writeonly buffer Filtered { int8_t filtered[]; };
layout(binding = 3) writeonly buffer Sums { i16vec2 sums[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    i16vec2 sum = i16vec2(0);
    for (uint k = 0u; k < 6u; k++) {
        i16vec2 pair = i16vec2(signal[i + 2u * k], signal[i + 2u * k + 1u]) - zero;
        sum += pair * i16vec2((k & 1u) == 0u ? taps[k / 2u].xy : taps[k / 2u].zw);
    }
    sums[i] = max(sum, i16vec2(-3000));
    filtered[i] = int8_t(clamp(int(sum.x) + int(sum.y) >> (shift & 7us), -128, 127));
}
