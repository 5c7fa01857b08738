#version 450
#extension GL_GOOGLE_include_directive : require
// Shrinks the scene to a quarter of its width, and keeps the light above a threshold.
#include "filter.glsl"

layout(binding = 2, rgba16f) writeonly uniform image2D target;

void main() {
    vec4 sum = vec4(0);
    for (int tap = 0; tap < 4; tap++) {
        vec2 offset = vec2(tap & 1, tap >> 1) * 0.5 - 0.25;
        sum += max(textureLod(source, center() + offset * pass.texel, 0) - pass.setting.x, 0.0);
    }
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), sum * 0.25);
}
