#version 460
// One pass of a separable blur, with its row and apron in shared memory.
layout(local_size_x = 64, local_size_y = 2) in;
layout(binding = 0) uniform texture2D source;
layout(binding = 1) uniform sampler nearest;
layout(binding = 2, rgba16f) uniform writeonly image2D blurred;
layout(push_constant) uniform Push { float weights[9]; int radius; };
shared vec4 row[2][80];

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = textureSize(sampler2D(source, nearest), 0) - 1;
    uvec2 local = gl_LocalInvocationID.xy;
    for (uint x = local.x; x < 80u; x += 64u) {
        ivec2 at = ivec2(int(gl_WorkGroupID.x * 64u + x) - 8, pixel.y);
        row[local.y][x] = texelFetch(sampler2D(source, nearest), clamp(at, ivec2(0), last), 0);
    }
    barrier();
    vec4 sum = row[local.y][local.x + 8u] * weights[0];
    for (int i = 1; i <= min(radius, 8); i++) sum += (row[local.y][local.x + 8u - i] + row[local.y][local.x + 8u + i]) * weights[i];
    imageStore(blurred, pixel, sum);
}
