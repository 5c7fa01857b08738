#version 450
// Steps an orbit in doubles, with no halves: a device that couples their denormal modes still gets both declared.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Moved { vec4 moved[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    dvec2 position = dvec2(abs(bodies[index].xy)) + 2.0lf;
    dvec2 velocity = dvec2(clamp(bodies[index].zw, -1.0, 1.0));
    for (uint step = 0u; step < 4u + (index & 3u); step++) {
        double squared = dot(position, position);
        velocity -= position * (0.0625lf / (squared * sqrt(squared)));
        position += velocity * 0.0625lf;
    }
    moved[index] = vec4(position, velocity + 2.0lf);
}
