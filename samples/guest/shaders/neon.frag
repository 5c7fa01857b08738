#version 450
#extension GL_GOOGLE_include_directive : require
// A dark tube with pulses of light running round it.
#include "common.glsl"

layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 2) in float along;
layout(location = 0) out vec4 pixel;

void main() {
    float pulse = fract(2.0 * along + 4.0 * camera.phase / TAU);
    float reflected = world.y < 0.0 ? 0.22 / (1.0 + 0.25 * world.y * world.y) : 1.0;
    vec3 light = object.color * (0.5 + 0.2 * normal.y + 7.0 * pulse * pulse * pulse) + 5.0 * sharp(pulse);
    pixel = vec4(light * reflected, 1);
}
