#version 460
// A matrix product through 16 by 16 tiles.
layout(local_size_x = 16, local_size_y = 16) in;
layout(constant_id = 0) const uint DEPTH = 64u;
layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) writeonly buffer Product { float product[]; };
shared float leftTile[16][16], rightTile[16][16];

void main() {
    uvec2 cell = gl_GlobalInvocationID.xy, local = gl_LocalInvocationID.xy;
    uint width = gl_NumWorkGroups.x * 16u;
    float sum = 0.0;
    for (uint start = 0u; start < DEPTH; start += 16u) {
        leftTile[local.y][local.x] = left[cell.y * DEPTH + start + local.x];
        rightTile[local.y][local.x] = right[(start + local.y) * width + cell.x];
        barrier();
        for (uint k = 0u; k < 16u; k++) sum += leftTile[local.y][k] * rightTile[k][local.x];
        barrier();
    }
    product[cell.y * width + cell.x] = sum;
}
