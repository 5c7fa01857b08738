#version 460
// Halves in memory, a double accumulator: a module that needs both widths' denormals.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Samples { float16_t samples[]; };
layout(binding = 1) writeonly buffer Moments { dvec2 moments[]; };
layout(binding = 2) writeonly buffer Scores { float16_t scores[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    double mean = 0.0, squares = 0.0;
    for (uint k = 0u; k < 8u; k++) {
        double x = double(samples[i + k] * 0.5hf), step = x - mean;
        mean += step / double(k + 1u);
        squares += step * (x - mean);
    }
    moments[i] = dvec2(mean, squares / 7.0);
    scores[i] = float16_t((double(samples[i]) - mean) * inversesqrt(squares + 1.0));
}
