#version 460
// Contrast-adaptive sharpening of two pixels at once, in packed halves.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { f16vec2 source[]; };
layout(binding = 1) writeonly buffer Sharp { f16vec2 sharp[]; };
layout(push_constant) uniform Push { float amount; uint pitch; };

f16vec2 at(uint i) { return min(abs(source[i]) * 0.5hf + 0.25hf, 0.875hf); }

void main() {
    uint i = gl_GlobalInvocationID.x + pitch + 1u;
    f16vec2 up = at(i - pitch), left = at(i - 1u), middle = at(i), right = at(i + 1u), down = at(i + pitch);
    f16vec2 low = min(min(min(up, left), min(right, down)), middle), high = max(max(max(up, left), max(right, down)), middle);
    f16vec2 weight = -sqrt(clamp(min(low, 1.0hf - high) / high, 0.0hf, 1.0hf)) * float16_t(0.05 * min(abs(amount), 1.0));
    sharp[gl_GlobalInvocationID.x] = fma(up + left + right + down, weight, middle) / (1.0hf + 4.0hf * weight);
}
