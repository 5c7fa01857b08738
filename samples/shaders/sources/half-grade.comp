#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Colour grading on pairs of halves: packed sums, products and fused products, whose conversions need no NaN payloads.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Pixels { vec4 pixels[]; };
layout(binding = 1) writeonly buffer Graded { f16vec4 graded[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    f16vec4 colour = f16vec4(min(abs(pixels[index]), 1.0));
    f16vec4 neighbour = f16vec4(min(abs(pixels[index ^ 1u]), 1.0));
    colour = colour * 0.75hf + neighbour * 0.25hf;
    colour = fma(colour, f16vec4(0.9hf, 0.8hf, 0.7hf, 1.0hf), f16vec4(0.05hf));
    f16vec4 contrast = colour * colour * fma(colour, f16vec4(-2.0hf), f16vec4(3.0hf));
    graded[index] = clamp(max(contrast, colour * 0.5hf) + 0.125hf, 0.0hf, 1.0hf);
}
