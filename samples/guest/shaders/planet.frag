#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "orbit.glsl"

layout(binding = 2) uniform sampler2D clouds;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 ray = world - camera.eye, albedo = texture(clouds, uv).rgb;
    float shadow = world.y < 0.0 ? dust(world - SUN * world.y / SUN.y) : 0.0;
    float sun = dot(normal, SUN), rim = 1.0 + dot(normal, normalize(ray));
    vec3 light = albedo * albedo * (vec3(0.008, 0.012, 0.03) + SUNLIGHT * max(sun, 0.0) * (1.0 - shadow));
    light += vec3(0.25, 0.55, 1.2) * rim * rim * rim * rim * max(sun + 0.45, 0.06);
    pixel = display(through_rings(light, ray, 1.0));
}
