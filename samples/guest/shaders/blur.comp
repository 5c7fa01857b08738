#version 450
#extension GL_GOOGLE_include_directive : require
// Blurs along one axis, with a narrow peak and long tails.
#include "filter.glsl"

layout(binding = 2, rgba16f) writeonly uniform image2D target;

void main() {
    int reach = int(pass.setting.x + pass.setting.y);
    vec2 stride = 2.0 * sign(pass.setting) * pass.texel;
    vec4 sum = vec4(0);
    for (int tap = -reach; tap < reach; tap++) {
        float offset = float(tap) + 0.5, weight = 1.0 - abs(offset) / float(reach);
        sum += vec4(textureLod(source, center() + offset * stride, 0).rgb, 1) * weight * weight;
    }
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), sum / sum.a);
}
