#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Sums halves in a double, so one module needs the denormals of both widths.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Weights { float weights[]; };
layout(binding = 1) writeonly buffer Sums { vec2 sums[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    double sum = 0.0lf;
    for (uint tap = 0u; tap < 4u; tap++) {
        // A whole number times 2^-20 is a denormal half, and exact.
        float16_t whole = float16_t(floor(min(abs(weights[index ^ tap]) * 16.0, 63.0)));
        precise float16_t tiny = whole * 0.0009765625hf * 0.0009765625hf;
        sum = sum * 0.5lf + double(float(tiny));
    }
    sums[index] = vec2(sum * 1048576.0lf, floor(sum * 65536.0lf));
}
