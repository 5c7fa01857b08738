#version 460
// A thirteen-tap downsample that damps fireflies.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, r11f_g11f_b10f) uniform writeonly image2D smaller;
layout(push_constant) uniform Push { float threshold; int level; };

vec3 damped(vec3 a, vec3 b, vec3 c, vec3 d) {
    vec3 mean = abs(a + b + c + d) * 0.25;
    return mean / (1.0 + dot(mean, vec3(0.2126, 0.7152, 0.0722)));
}

#define TAP(x, y) textureLodOffset(source, uv, float(level & 1), ivec2(x, y)).rgb

void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(smaller));
    vec3 middle = TAP(0, 0), left = TAP(-2, 0), right = TAP(2, 0), up = TAP(0, -2), down = TAP(0, 2);
    vec3 sum = 4.0 * damped(TAP(-1, -1), TAP(1, -1), TAP(-1, 1), TAP(1, 1));
    sum += damped(TAP(-2, -2), up, left, middle) + damped(up, TAP(2, -2), middle, right);
    sum += damped(left, middle, TAP(-2, 2), down) + damped(middle, right, down, TAP(2, 2));
    imageStore(smaller, ivec2(gl_GlobalInvocationID.xy), vec4(max(sum / 8.0 - 0.05 * threshold, 0.0), 1.0));
}
