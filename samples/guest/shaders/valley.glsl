// The valley's chunks and its light. The land repeats every 8,192 units along z, as its coarsest noise does.

const vec2 CHUNK = vec2(128, 8), CHUNK_TEXELS = vec2(512, 32);
const vec3 SUN = normalize(vec3(0.42, 0.27, 0.87)), SUNLIGHT = vec3(2.6, 1.7, 0.95);
// The game patches this literal in the machine code to make each material.
const float PERMUTATION = 0.43210987;

vec3 sky(vec3 toward) {
    float low = 1.0 - clamp(toward.y, 0.0, 1.0), sun = max(dot(toward, SUN), 0.0);
    low *= low, low *= low;
    vec3 horizon = mix(vec3(0.5, 0.42, 0.55), vec3(1.5, 0.72, 0.3), sun * sun * sun * sun);
    return mix(vec3(0.03, 0.13, 0.42), horizon, low) + vec3(0.9, 0.55, 0.2) * sharp(sun * sun * sun);
}
