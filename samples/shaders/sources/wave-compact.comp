#version 460
// Stream compaction with ballots: each wave packs its survivors and counts them.
// Also built with LLVM.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Kept { uint kept[]; };
layout(binding = 2) writeonly buffer Counts { uint counts[]; };

void main() {
    uint value = values[gl_GlobalInvocationID.x], wave = gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID;
    bool keep = value % 3u != 0u;
    uvec4 keepers = subgroupBallot(keep);
    if (keep) kept[wave * gl_SubgroupSize + subgroupBallotExclusiveBitCount(keepers)] = value;
    if (subgroupElect()) counts[wave] = subgroupBallotBitCount(keepers);
}
