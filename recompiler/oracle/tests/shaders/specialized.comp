#version 460
// Specialization constants size the workgroup and an array; indices come from the seeds unchecked.
layout(local_size_x = 24, local_size_x_id = 0) in;
layout(constant_id = 1) const int EXTRA = 40;
layout(constant_id = 2) const bool DOUBLED = true;
layout(push_constant) uniform Push { uint count; };
layout(binding = 0) buffer Values { uint values[]; };
shared uint table[gl_WorkGroupSize.x + EXTRA];

void main() {
    for (uint k = gl_LocalInvocationID.x; k < table.length(); k += gl_WorkGroupSize.x) table[k] = k * k + 1u;
    barrier();
    uint i = gl_GlobalInvocationID.x;
    if (i < count) values[i] = table[values[i]] * (DOUBLED ? 2u : 1u);
}
