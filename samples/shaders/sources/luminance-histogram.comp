#version 460
// The histogram behind automatic exposure: shared atomics, then global ones.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) buffer Bins { uint bins[256]; };
shared uint counts[256];

void main() {
    uint lane = gl_LocalInvocationIndex;
    counts[lane] = 0u;
    barrier();
    uint pixel = pixels[gl_GlobalInvocationID.x] * 0x01030507u;
    uint luma = (54u * (pixel & 255u) + 183u * (pixel >> 8 & 255u) + 19u * (pixel >> 16 & 255u)) | 32u;
    int exponent = findMSB(luma);
    atomicAdd(counts[uint(exponent) * 16u + (luma >> (exponent - 4) & 15u)], 1u);
    barrier();
    if (counts[lane] != 0u) atomicAdd(bins[lane], counts[lane]);
}
