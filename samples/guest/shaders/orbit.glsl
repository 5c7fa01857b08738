// The light around a planet at the origin, whose rings lie at y = 0.

const vec3 SUN = normalize(vec3(-0.82, 0.36, -0.3)), SUNLIGHT = vec3(1.9, 1.65, 1.35);
const float PLANET_RADIUS = 10.0;

// 0 in the planet's shadow, else 1.
float daylight(vec3 at) {
    float along = min(dot(at, SUN), 0.0);
    return clamp((dot(at, at) - along * along - PLANET_RADIUS * PLANET_RADIUS) * 0.06 + 0.4, 0.0, 1.0);
}

float wave(float x) {
    return abs(fract(x) * 2.0 - 1.0);
}

// How much light the rings stop at a point of their plane.
float dust(vec3 at) {
    float radius = length(at.xz);
    float edges = clamp(min(radius - 12.5, (23.0 - radius) * 0.25), 0.0, 1.0);
    float gap = clamp(abs(radius - 17.0) * 5.0 - 1.2, 0.0, 1.0);
    return edges * gap * (0.25 + 0.35 * wave(radius * 0.43) + 0.2 * wave(radius * 1.3) + 0.1 * wave(radius * 3.1));
}

// `light`, as seen through the rings from `reach` times `ray` away.
vec3 through_rings(vec3 light, vec3 ray, float reach) {
    float steps = camera.eye.y / max(-ray.y, 1e-4);
    vec3 at = camera.eye + ray * steps;
    return mix(light, vec3(0.8, 0.56, 0.36) * (0.015 + daylight(at)), steps < reach ? dust(at) : 0.0);
}
