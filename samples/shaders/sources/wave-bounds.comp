#version 460
// Bounding boxes with one atomic for each wave, in a workgroup that does not fill its last.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 80) in;
layout(binding = 0) readonly buffer Points { ivec4 points[]; };
struct Box { int low[2]; int high[2]; uint flags; };
layout(binding = 1) buffer Boxes { Box boxes[]; };

void main() {
    ivec4 point = points[gl_GlobalInvocationID.x];
    if (point.w % 4 == 0) return;
    ivec2 low = subgroupMin(point.xy - 70), high = subgroupMax(point.xy + 70);
    uint flags = subgroupOr(1u << (point.z & 31));
    if (subgroupElect()) {
        for (int axis = 0; axis < 2; axis++) {
            atomicMin(boxes[gl_WorkGroupID.x].low[axis], low[axis]);
            atomicMax(boxes[gl_WorkGroupID.x].high[axis], high[axis]);
        }
        atomicOr(boxes[gl_WorkGroupID.x].flags, flags);
    }
}
