#version 460
// Sphere tracing of a field of rounded boxes over a wavy floor.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D picture;
layout(push_constant) uniform Push { float time; };

float distanceTo(vec3 p) {
    vec3 q = abs(mod(p, 4.0) - 2.0) - 0.6;
    return min(length(max(q, 0.0)) - 0.1, p.y + 1.0 + 0.2 * sin(p.x + time) * cos(p.z));
}

void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(picture)) * 2.0 - 1.0;
    vec3 ray = normalize(vec3(uv, 1.5)), color = vec3(0.4, 0.6, 0.9);
    float travelled = 0.0;
    for (int i = 0; i < 64 && travelled < 20.0; i++) {
        vec3 p = ray * travelled;
        float gap = distanceTo(p);
        if (gap < 0.01) {
            vec2 e = vec2(0.02, 0.0);
            vec3 normal = normalize(vec3(distanceTo(p + e.xyy), distanceTo(p + e.yxy), distanceTo(p + e.yyx)) - gap);
            color = mix(color, vec3(max(normal.y, 0.1)), exp(-0.05 * travelled));
            break;
        }
        travelled += gap;
    }
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(pow(color, vec3(1.0 / 2.2)), 1.0));
}
