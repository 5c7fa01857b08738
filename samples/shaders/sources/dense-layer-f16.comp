#version 460
// A layer of a small network in halves, with its activations.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { f16vec4 inputs[]; };
layout(binding = 1) readonly buffer Weights { f16vec4 bias; f16mat4 weights[4]; };
layout(binding = 2) writeonly buffer Outputs { f16vec4 outputs[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    f16vec4 sum = bias;
    for (uint k = 0u; k < 4u; k++) sum += weights[k] * (clamp(inputs[4u * i + k], -1.0hf, 1.0hf) * 0.03125hf);
    f16vec4 gate = 1.0hf / (1.0hf + exp2(-sum));
    outputs[2u * i] = gate + inversesqrt(1.0hf + sum * sum);
    outputs[2u * i + 1u] = log2(2.0hf + abs(sum)) + 0.25hf * cos(sum);
}
