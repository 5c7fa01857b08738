#version 460
// Loops index arrays of descriptors, and other kinds of descriptor follow each in the set.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D layers[3];
layout(binding = 1, rgba16f) uniform image2D mips[4];
layout(binding = 2) uniform usampler3D mask;
layout(push_constant) uniform Parameters { uint count; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec4 color = vec4(texelFetch(mask, ivec3(pixel & 7, 1), 0) & 3);
    for (uint i = 0; i < min(count, 3); i++)
        color += textureLod(layers[i], (vec2(pixel) + 0.5) / vec2(textureSize(layers[i], 0)), 0);
    for (uint i = 0; i < min(count, 4); i++)
        if (all(lessThan(pixel, imageSize(mips[i])))) imageStore(mips[i], pixel, color * float(i + 1));
}
