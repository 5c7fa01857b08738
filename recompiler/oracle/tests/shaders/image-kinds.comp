#version 460
// Cubes, rows, layers, integers and a separate comparing sampler.
layout(local_size_x = 64) in;
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1) uniform sampler1D ramp;
layout(binding = 2) uniform usampler2DArray indices;
layout(binding = 3) uniform texture2D depths;
layout(binding = 4) uniform samplerShadow compare;
layout(binding = 5) buffer Values { vec4 values[]; };

void main() {
    vec4 v = values[gl_GlobalInvocationID.x];
    vec4 sum = textureLod(sky, v.xyz, 1.0) + textureLod(ramp, v.w, 0.0) + textureLod(sampler2DShadow(depths, compare), v.xyz, 0.0);
    values[gl_GlobalInvocationID.x] = sum + vec4(texelFetch(indices, ivec3(gl_LocalInvocationID.x & 7u, 1, 2), 0) & 15u) + textureQueryLevels(ramp);
}
