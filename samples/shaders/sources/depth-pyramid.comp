#version 460
// Three levels of a depth pyramid in one pass, from gathers into an array of images.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D depth;
layout(binding = 1, r32f) uniform writeonly image2D levels[3];
shared float farthest[64];

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    uint lane = gl_LocalInvocationIndex;
    vec4 quad = textureGather(depth, vec2(2 * pixel + 1) / vec2(textureSize(depth, 0)));
    float z = max(max(quad.x, quad.y), max(quad.z, quad.w));
    imageStore(levels[0], pixel, vec4(z));
    farthest[lane] = z;
    barrier();
    if ((lane & 9u) == 0u) {
        z = max(max(z, farthest[lane + 1u]), max(farthest[lane + 8u], farthest[lane + 9u]));
        imageStore(levels[1], pixel >> 1, vec4(z));
        farthest[lane] = z;
    }
    barrier();
    if ((lane & 27u) == 0u) {
        z = max(max(z, farthest[lane + 2u]), max(farthest[lane + 16u], farthest[lane + 18u]));
        imageStore(levels[2], pixel >> 2, vec4(z));
    }
}
