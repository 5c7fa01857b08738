#version 460
// Exposure, a filmic curve, a colour-grading volume and ordered dither.
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform readonly image2D scene;
layout(binding = 1) uniform sampler3D grading;
layout(binding = 2, rgb10_a2) uniform writeonly image2D display;
layout(binding = 3) uniform Settings { mat3 whiteBalance; float exposure; float vignette; };
const float BAYER[16] = float[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 centred = vec2(pixel) / vec2(imageSize(scene)) - 0.5;
    vec3 x = abs(whiteBalance * imageLoad(scene, pixel).rgb) * exp2(exposure - vignette * dot(centred, centred));
    x = clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0);
    x = mix(x, abs(textureLod(grading, x, 0.0).rgb), 0.05);
    x = mix(1.055 * pow(x, vec3(1.0 / 2.4)) - 0.055, 12.92 * x, lessThan(x, vec3(0.0031308)));
    imageStore(display, pixel, vec4(x + (BAYER[(pixel.y & 3) * 4 + (pixel.x & 3)] - 7.5) / 16368.0, 1.0));
}
