#version 460
// Makes a divergent material index uniform, one value at a time, and ranks the lanes that share it.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Indices { uint indices[]; };
layout(binding = 1) uniform Materials { uvec4 materials[8]; };
layout(binding = 2) writeonly buffer Shaded { uvec2 shaded[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, mine = indices[i] & 7u;
    bool waiting = true;
    while (waiting) {
        uint chosen = subgroupBroadcastFirst(mine);
        uvec4 alike = subgroupBallot(chosen == mine);
        if (chosen == mine) {
            uvec4 material = materials[chosen];
            shaded[i] = uvec2(material.x * i + material.y, subgroupBallotInclusiveBitCount(alike) + 100u * subgroupBallotFindLSB(alike));
            waiting = false;
        }
    }
}
