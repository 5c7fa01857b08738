#version 460
// Push constants with holes, a dead member and narrow ones.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(push_constant) uniform Push { uint dead; layout(offset = 16) uvec4 some; uint16_t low; uint16_t high; uint64_t wide; };
layout(binding = 0) buffer Results { uint64_t results[]; };

void main() {
    results[gl_WorkGroupID.y] = wide * (some.z + (dead & 0u) + gl_WorkGroupID.y) + high;
}
