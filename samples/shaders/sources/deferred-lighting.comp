#version 460
// Shades a G-buffer with twenty spot lights, unrolled.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8, local_size_y = 8) in;
struct Light { vec4 position; vec4 color; vec4 cone; };
layout(binding = 0) uniform View { mat4 worldFromScreen; vec4 eye; Light lights[20]; };
layout(binding = 1) uniform sampler2D albedos;
layout(binding = 2) uniform sampler2D normals;
layout(binding = 3, rgba16f) uniform writeonly image2D lit;

vec3 shade(Light light, vec3 p, vec3 n, vec3 v, vec3 albedo, float roughness, float metal) {
    vec3 l = 4.0 * light.position.xyz - p;
    float distance2 = dot(l, l) + 0.1;
    l *= inversesqrt(distance2);
    float nl = dot(n, l);
    if (nl <= 0.0) return vec3(0.0);
    vec3 h = normalize(l + v);
    float a2 = roughness * roughness, nv = abs(dot(n, v)) + 0.01, nh = max(dot(n, h), 0.0), q = nh * nh * (a2 - 1.0) + 1.0;
    float visibility = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2));
    vec3 f0 = mix(vec3(0.04), albedo, metal), fresnel = f0 + (1.0 - f0) * pow(clamp(1.0 - dot(h, v), 0.001, 1.0), 5.0);
    float spot = smoothstep(-1.0, 1.0 + abs(light.cone.w), dot(l, normalize(light.cone.xyz)));
    vec3 surface = (1.0 - fresnel) * (1.0 - metal) * albedo / 3.14159 + fresnel * visibility * a2 / (3.14159 * q * q);
    return surface * abs(light.color.rgb) * nl * spot / distance2;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(lit)))) return;
    vec4 albedo = clamp(abs(texelFetch(albedos, pixel, 0)), 0.3, 0.9), normal = texelFetch(normals, pixel, 0);
    vec3 p = (worldFromScreen * vec4(vec2(pixel) / vec2(imageSize(lit)), normal.w, 1.0)).xyz;
    vec3 n = normalize(normal.xyz), v = normalize(8.0 * eye.xyz - p), color = 0.03 * albedo.rgb;
    [[unroll]] for (int i = 0; i < 20; i++) color += shade(lights[i], p, n, v, albedo.rgb, albedo.a, fract(abs(eye.w)));
    imageStore(lit, pixel, vec4(color, 1.0));
}
