#version 460
// Rasterizes points with image atomics.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Points { ivec4 points[]; };
layout(binding = 1, r32ui) uniform uimage2D frontmost;
layout(binding = 2, r32i) uniform iimage2DArray coverage;

void main() {
    ivec4 point = points[gl_GlobalInvocationID.x];
    ivec2 pixel = ivec2(uvec2(point.xy + ivec2(gl_GlobalInvocationID.x, gl_WorkGroupID.x)) % uvec2(imageSize(frontmost)));
    imageAtomicMax(frontmost, pixel, uint(point.z) << 12 | gl_LocalInvocationID.x);
    for (int layer = 0; layer < (point.w & 3); layer++) imageAtomicAdd(coverage, ivec3(pixel, layer), point.z - 9);
}
