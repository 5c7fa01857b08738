#version 460
// Softmax across each wave, skipping masked entries.
// Also built with LLVM.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Logits { float logits[]; };
layout(binding = 1) readonly buffer Masks { uint masks[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    bool present = (masks[i] & 3u) != 0u;
    if (!subgroupAny(present)) return;
    float share = 0.0;
    if (present) {
        float weight = exp(logits[i] - subgroupMax(logits[i]));
        share = weight / subgroupAdd(weight);
    }
    logits[i] = share;
}
