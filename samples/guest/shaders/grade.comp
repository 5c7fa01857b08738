#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Adds the bloom, maps tones and grades colours, in packed f16. `precise` keeps products and sums apart.
#include "filter.glsl"

layout(binding = 2) uniform sampler2D bloom;
layout(binding = 3, rgba8) writeonly uniform image2D target;

// Two to a register, with `v_cvt_pkrtz_f16_f32`.
f16vec4 halves(vec4 v) {
    return f16vec4(unpackFloat2x16(packHalf2x16(v.xy)), unpackFloat2x16(packHalf2x16(v.zw)));
}

// A film's response to the root of the light: a shoulder that keeps highlights, and then contrast.
f16vec4 expose(f16vec4 light) {
    precise f16vec4 dark = 1.0hf - light;
    dark *= dark;
    precise f16vec4 color = 1.0hf - dark * dark;
    color *= 0.45hf + color * (1.65hf - 1.1hf * color);
    return color;
}

void main() {
    vec2 from_middle = center() - 0.5;
    vec4 glow = textureLod(bloom, center(), 0) * pass.setting.x;

    // Taps towards the middle go from red to blue, as through a cheap lens. Each is exposed alone, which keeps the
    // edges of very bright things smooth. Shadows start cold, and highlights get warm.
    float taps = pass.setting.y;
    precise f16vec4 color = f16vec4(0.0, 0.012, 0.035, 0.0);
    for (float tap = 0.5; tap < taps; tap++) {
        float shift = tap / taps - 0.5;
        vec4 light = textureLod(source, center() + from_middle * shift * 0.006, 0) + glow;
        vec4 share = vec4(1.03 + shift, 0.99, 0.95 - shift, 1.0) / taps;
        color += expose(halves(min(0.36 * sqrt(light), 1.0))) * halves(share);
    }

    float vignette = 1.0 - 0.8 * dot(from_middle, from_middle);
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), vec4(vec3(color.rgb) * vignette, 1));
}
