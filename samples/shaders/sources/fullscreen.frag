#version 460
// Post-processing: lens distortion, colour fringes and a radial blur.
layout(location = 0) noperspective in vec2 uv;
layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform sampler smoothly;
layout(push_constant) uniform Push { float distortion; float fringe; int taps; };
layout(location = 0) out vec4 color;

void main() {
    vec2 centred = uv - 0.5, bent = centred * (0.3 + 0.1 * distortion * dot(centred, centred));
    vec3 sum = vec3(0.0);
    int count = clamp(taps, 1, 6);
    for (int i = 0; i < count; i++) {
        vec2 along = bent * (1.0 - 0.02 * float(i));
        sum.r += textureLod(sampler2D(scene, smoothly), 0.5 + along * (1.0 + 0.05 * fringe), 0.0).r;
        sum.gb += textureLod(sampler2D(scene, smoothly), 0.5 + along, 0.0).gb;
    }
    color = vec4(2.0 + sum / float(count) * smoothstep(0.0, 0.6, 0.9 - length(centred)), 1.0);
}
