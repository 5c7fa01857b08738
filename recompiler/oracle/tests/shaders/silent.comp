#version 460
// Writes nothing.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    if (gl_NumWorkGroups.z == 77u) values[0] = 1u;
}
