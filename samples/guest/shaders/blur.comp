#version 450
#extension GL_GOOGLE_include_directive : require
// Blurs along one axis, with a narrow peak and long tails.
#include "filter.glsl"

layout(binding = 2, rgba16f) writeonly uniform image2D target;

void main() {
    int reach = int(pass.setting.x + pass.setting.y);
    vec2 axis = sign(pass.setting) * pass.texel;
    vec4 sum = vec4(0);
    for (int tap = -reach; tap < reach; tap++) {
        float offset = float(tap) + 0.5, weight = 1.0 - abs(offset) / float(reach);
        // Each tap lies between two texels, and reads both.
        vec2 at = center() + (2.0 * offset - 0.5 * sign(offset)) * axis;
        sum += vec4(textureLod(source, at, 0).rgb, 1) * weight * weight;
    }
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), sum / sum.a);
}
