#version 460
// Planar YUV to RGB, four pixels at a time, in fixed point.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Luma { uint luma[]; };
layout(binding = 1) readonly buffer Chroma { uint chroma[]; };
layout(binding = 2) writeonly buffer Pixels { uvec4 pixels[]; };
layout(push_constant) uniform Push { uint fullRange; };

void main() {
    uint i = gl_GlobalInvocationID.x, ys = luma[i] * 0x05030107u, uvs = chroma[i] * 0x01070305u;
    uvec4 colors;
    for (int k = 0; k < 4; k++) {
        int y = int(bitfieldExtract(ys, 8 * k, 8));
        ivec2 c = ivec2(bitfieldExtract(uvs, k / 2 * 16, 8), bitfieldExtract(uvs, k / 2 * 16 + 8, 8)) - 128;
        y = (fullRange & 1u) != 0u ? y * 256 : (y - 16) * 298;
        uvec3 rgb = uvec3(clamp(y + 128 + ivec3(459 * c.y, -55 * c.x - 136 * c.y, 541 * c.x) >> 8, 0, 255));
        colors[k] = rgb.r | rgb.g << 8 | rgb.b << 16 | 0xff000000u;
    }
    pixels[i] = colors;
}
