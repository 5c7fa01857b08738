#version 450
#extension GL_GOOGLE_include_directive : require
// Land, river and haze in one large material.
#include "common.glsl"
#include "facet.glsl"
#include "noise.glsl"
#include "valley.glsl"

layout(binding = 2) uniform sampler2D baked;
layout(location = 0) in vec3 world;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 pixel;

const float SIGHT = 100.0;

vec3 land(vec2 at, vec4 ground) {
    vec3 normal = facet(world);
    float grain = 0.6 * noise(at * 2.0) + 0.4 * noise(at * 8.0 + 0.5), meadow = noise(at * 0.5);
    vec3 leaves = mix(vec3(0.02, 0.09, 0.035), vec3(0.34, 0.11, 0.02), smoothstep(0.4, 0.75, ground.g));
    vec3 grass = mix(vec3(0.07, 0.17, 0.035), vec3(0.22, 0.25, 0.04), meadow);
    vec3 albedo = mix(grass, leaves * (0.6 + 0.8 * grain), smoothstep(0.5, 0.6, ground.r + 0.2 * grain));
    vec3 flowers = abs(fract(ground.g + PERMUTATION + vec3(0, 0.33, 0.67)) - 0.5) + 0.2;
    albedo = mix(albedo, flowers, smoothstep(0.78, 0.86, grain) * meadow * meadow);
    albedo = mix(vec3(0.45, 0.36, 0.22), albedo, smoothstep(0.1, 0.45, world.y));
    albedo = mix(albedo, vec3(0.17, 0.14, 0.15), smoothstep(0.0, 0.12, 0.55 + 0.028 * world.y - normal.y));
    albedo = mix(albedo, vec3(0.85, 0.88, 0.95), smoothstep(14.0, 14.6, world.y + 4.0 * normal.y + grain));
    vec3 ambient = vec3(0.2, 0.27, 0.45) * (0.7 + 0.6 * normal.y);
    return albedo * (ambient + SUNLIGHT * ground.b * max(dot(normal, SUN) + 0.2, 0.0));
}

vec3 river(vec2 at, vec3 toward, float lit) {
    float ripple = noise(at * vec2(0.5, 2.0) + vec2(sin(8.0 * camera.phase), 0)) - 0.5;
    vec3 mirrored = normalize(vec3(toward.x + 0.05 * ripple, 0.12 * ripple - toward.y, toward.z));
    float grazing = 1.0 + toward.y;
    vec3 body = mix(vec3(0.05, 0.3, 0.27), vec3(0.005, 0.05, 0.11), smoothstep(0.0, 1.0, -world.y));
    vec3 glitter = SUNLIGHT * lit * sharp(sharp(dot(mirrored, SUN)));
    return mix(body, sky(mirrored), 0.8 * grazing * grazing * grazing) + glitter;
}

void main() {
    vec3 ray = world - camera.eye, toward = normalize(ray);
    vec4 ground = textureLod(baked, uv, 0);
    vec2 origin = vec2(0, object.detail - object.position.z);
    vec2 surface = camera.eye.xz + ray.xz * camera.eye.y / max(-ray.y, 1e-3);
    vec3 water = river(origin + surface, toward, ground.b);
    vec3 light = mix(water, land(origin + world.xz, ground), smoothstep(-0.1, 0.0, world.y));
    // The haze is complete where chunks arrive.
    float far = min(ray.z / SIGHT, 1.0);
    pixel = display(mix(light, sky(toward), far * far * far));
}
