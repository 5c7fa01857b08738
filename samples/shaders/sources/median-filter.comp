#version 460
// A 3 by 3 median through a sorting network.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform readonly image2D noisy;
layout(binding = 1, rgba8) uniform writeonly image2D clean;

vec4 median(vec4 a, vec4 b, vec4 c) { return max(min(a, b), min(max(a, b), c)); }

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec4 low[3], middle[3], high[3];
    for (int y = 0; y < 3; y++) {
        vec4 a = imageLoad(noisy, pixel + ivec2(-1, y - 1)), b = imageLoad(noisy, pixel + ivec2(0, y - 1));
        vec4 c = imageLoad(noisy, pixel + ivec2(1, y - 1));
        low[y] = min(min(a, b), c);
        middle[y] = median(a, b, c);
        high[y] = max(max(a, b), c);
    }
    vec4 lowest = min(min(high[0], high[1]), high[2]), highest = max(max(low[0], low[1]), low[2]);
    imageStore(clean, pixel, median(highest, median(middle[0], middle[1], middle[2]), lowest));
}
