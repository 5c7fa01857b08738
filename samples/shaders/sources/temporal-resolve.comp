#version 460
// Temporal antialiasing: reprojects history and clips it to the neighbourhood's variance.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D current;
layout(binding = 1) uniform sampler2D history;
layout(binding = 2, rg16_snorm) uniform readonly image2D motion;
layout(binding = 3, rgba16f) uniform writeonly image2D resolved;
layout(push_constant) uniform Push { float feedback; float gamma; };
const mat3 YCOCG = mat3(0.25, 0.5, -0.25, 0.5, 0.0, 0.5, 0.25, -0.5, -0.25);

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = textureSize(current, 0);
    if (pixel.x >= size.x || pixel.y >= size.y) return;
    vec3 sum = vec3(0.0), squares = vec3(0.0), middle;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec3 color = YCOCG * texelFetch(current, clamp(pixel + ivec2(x, y), ivec2(0), size - 1), 0).rgb;
            if (x == 0 && y == 0) middle = color;
            sum += color;
            squares += color * color;
        }
    }
    vec3 mean = sum / 9.0, reach = (1.0 + abs(gamma)) * sqrt(max(squares / 9.0 - mean * mean, 0.001));
    vec2 uv = (vec2(pixel) + 0.5 + 4.0 * imageLoad(motion, pixel).xy) / vec2(size);
    vec3 old = middle;
    if (uv == clamp(uv, 0.0, 1.0)) {
        vec3 offset = YCOCG * textureLod(history, uv, 0.0).rgb - mean, units = abs(offset / reach);
        old = mean + offset / max(1.0, max(units.x, max(units.y, units.z)));
    }
    imageStore(resolved, pixel, vec4(inverse(YCOCG) * mix(middle, old, clamp(feedback, 0.0, 0.95)), 1.0));
}
