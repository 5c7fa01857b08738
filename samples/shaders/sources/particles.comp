#version 460
// Moves particles, bounces them off planes, and respawns the dead.
// Also built with LLVM.
layout(local_size_x = 128) in;
struct Particle { vec3 position; float age; vec3 velocity; uint seed; };
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform World { vec4 planes[4]; vec3 gravity; float lifetime; vec3 emitter; float drag; };
layout(push_constant) uniform Push { float seconds; };

float random(inout uint state) {
    state = state * 747796405u + 2891336453u;
    uint word = (state >> ((state >> 28) + 4u) ^ state) * 277803737u;
    return float((word >> 22 ^ word) >> 8) / 16777216.0;
}

void main() {
    Particle p = particles[gl_GlobalInvocationID.x];
    p.age += 0.1 * seconds;
    if (p.age > lifetime) {
        float angle = 6.2831853 * random(p.seed), up = random(p.seed);
        p = Particle(emitter, 0.0, vec3(sqrt(1.0 - up * up) * vec2(cos(angle), sin(angle)), up), p.seed);
    } else {
        p.velocity = (p.velocity + gravity * seconds) * exp(-drag * seconds);
        p.position += p.velocity * seconds;
        for (int i = 0; i < 4; i++) {
            vec3 normal = normalize(planes[i].xyz);
            float height = dot(normal, p.position) + planes[i].w;
            if (height >= 0.0) continue;
            p.position -= height * normal;
            p.velocity = 0.8 * reflect(p.velocity, normal);
        }
    }
    particles[gl_GlobalInvocationID.x] = p;
}
