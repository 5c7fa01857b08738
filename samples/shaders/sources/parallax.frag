#version 460
// Steps through a height field in a loop that neighbouring pixels leave at different times.
layout(location = 0) in vec2 texcoord;
layout(location = 1) centroid in vec3 view;
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) out vec4 color;

void main() {
    vec2 dx = dFdxCoarse(texcoord), dy = dFdyCoarse(texcoord), uv = texcoord, step = 0.1 * view.xy / view.z;
    float depth = 0.0;
    for (int i = 0; i < 8 && depth < abs(textureGrad(heights, uv, dx, dy).a); i++) {
        uv -= step;
        depth += 0.125;
    }
    color = vec4(2.0 + 0.25 * textureGrad(heights, uv, dx, dy).rgb, depth);
}
