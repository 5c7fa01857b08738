#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Adds the bloom, maps tones and grades colours, in packed f16.
#include "filter.glsl"

layout(binding = 2) uniform sampler2D bloom;
layout(binding = 3, rgba8) writeonly uniform image2D target;

// A film's response, gamma included: 1 - (1 - x)^4, of light whose root was taken.
f16vec4 expose(f16vec4 light) {
    f16vec4 dark = 1.0hf - light;
    dark *= dark;
    return 1.0hf - dark * dark;
}

void main() {
    vec2 from_middle = center() - 0.5;
    vec4 glow = textureLod(bloom, center(), 0) * pass.setting.x;

    // Taps towards the middle go from red to blue, as through a cheap lens. Each is exposed alone, which keeps the
    // edges of very bright things smooth.
    float taps = pass.setting.y;
    f16vec4 color = f16vec4(0);
    for (float tap = 0.5; tap < taps; tap++) {
        float shift = tap / taps - 0.5;
        vec4 light = textureLod(source, center() + from_middle * shift * 0.006, 0) + glow;
        vec4 share = vec4(1.0 + shift, 1.0, 1.0 - shift, 1.0) / taps;
        color += expose(f16vec4(min(0.36 * sqrt(light), 1.0))) * f16vec4(share);
    }

    f16vec4 contrast = color * color * (3.0hf - 2.0hf * color);
    color += (contrast - color) * 0.55hf;
    color = color * f16vec4(1.03, 0.99, 0.95, 0) + f16vec4(0.0, 0.012, 0.035, 1);
    color *= f16vec4(f16vec3(1.0 - 0.8 * dot(from_middle, from_middle)), 1);
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), vec4(color));
}
