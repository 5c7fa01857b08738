#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Probes { vec4 probes[]; };
layout(binding = 1) uniform samplerCube sky;
layout(binding = 2) uniform sampler2DShadow sun;

void main() {
    vec4 probe = probes[gl_GlobalInvocationID.x];
    vec4 light = abs(textureLod(sky, probe.xyz, 1)) * textureLod(sun, abs(probe.xyw), 0);
    vec4 whole, part = modf(probe * 4, whole);
    probes[gl_GlobalInvocationID.x] = light + subgroupAdd(light) + 2 * whole + part;
}
