#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Lighting in single halves: the eight unary operations and the unpacked fused product, whose results keep NaN payloads.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Surfaces { vec4 surfaces[]; };
layout(binding = 1) writeonly buffer Lit { f16vec4 lit[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    f16vec4 surface = f16vec4(min(abs(surfaces[index]), 1.0));
    float16_t squared = fma(surface.x, surface.x, 1.0hf);
    float16_t falloff = 1.0hf / squared + inversesqrt(squared + surface.y);
    float16_t gloss = exp2(log2(surface.z + 1.0hf) * 0.75hf);
    float16_t ripple = sin(surface.w) + cos(surface.y) + 2.0hf;
    lit[index] = f16vec4(falloff, gloss, ripple, sqrt(squared) + fract(surface.w * 4.0hf));
}
