#version 460
// A sparse matrix times a vector, through buffer references.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
struct Entry { uint column; float value; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Lengths { uint of[]; };
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Entries { Entry at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Vector { float at[]; };
layout(push_constant) uniform Push { Lengths lengths; Entries entries; Vector x; Vector y; float alpha; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint k = 0u; k < (lengths.of[row] & 15u); k++) {
        Entry entry = entries.at[2u * row + k];
        sum += entry.value * x.at[row + (entry.column & 255u)];
    }
    y.at[row] += alpha * sum;
}
