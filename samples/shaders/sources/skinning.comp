#version 460
// Skins vertices from texel buffers.
layout(local_size_x = 64) in;
layout(binding = 0) uniform samplerBuffer positions;
layout(binding = 1, rgba8ui) uniform readonly uimageBuffer joints;
layout(binding = 2, rgba8) uniform readonly imageBuffer weights;
layout(binding = 3, rgba16f) uniform writeonly imageBuffer skinned;
layout(set = 2, binding = 5, row_major) uniform Skeleton { mat4x3 bones[64]; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= textureSize(positions)) return;
    uvec4 joint = imageLoad(joints, i) & 63u;
    vec4 weight = imageLoad(weights, i) + 0.01;
    weight /= dot(weight, vec4(1.0));
    mat4x3 blend = weight.x * bones[joint.x] + weight.y * bones[joint.y] + weight.z * bones[joint.z] + weight.w * bones[joint.w];
    imageStore(skinned, i, vec4(blend * vec4(texelFetch(positions, i).xyz, 1.0), 1.0));
}
