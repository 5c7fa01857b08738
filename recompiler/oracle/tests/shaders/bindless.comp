#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Colors { vec4 colors[]; };
layout(set = 1, binding = 0) uniform texture2D textures[];
layout(set = 2, binding = 0) uniform sampler samplers[2];
layout(set = 2, binding = 1) uniform sampler2D decals[4];
layout(set = 3, binding = 0) readonly buffer Tints { vec4 tint[]; } buffers[];

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 color = textureLod(nonuniformEXT(sampler2D(textures[i % 3], samplers[i & 1])), colors[i].xy, 0);
    colors[i] = color + textureLod(decals[nonuniformEXT(i / 5 % 4)], colors[i].zw, 0) + buffers[nonuniformEXT(i & 1)].tint[i];
}
