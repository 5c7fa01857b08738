#version 460
// Leapfrog steps of an orbit, with double division and square roots.
// Also built with LLVM.
layout(local_size_x = 64) in;
struct Body { dvec2 position; dvec2 velocity; };
layout(binding = 0) buffer Bodies { Body bodies[]; };
layout(binding = 1) writeonly buffer Energies { float energies[]; };
layout(push_constant) uniform Push { double mass; float seconds; uint steps; };

void main() {
    Body body = bodies[gl_GlobalInvocationID.x];
    double step = 0.02 * double(seconds), radius = 1.0;
    for (uint i = 0u; i < min(steps, 6u); i++) {
        body.position += 0.5 * step * body.velocity;
        radius = sqrt(dot(body.position, body.position) + 0.25);
        body.velocity -= step * mass * body.position / (radius * radius * radius);
        body.position += 0.5 * step * body.velocity;
    }
    bodies[gl_GlobalInvocationID.x] = body;
    energies[gl_GlobalInvocationID.x] = float(0.5 * dot(body.velocity, body.velocity) + abs(mass) / radius);
}
