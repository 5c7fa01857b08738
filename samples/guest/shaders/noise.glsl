float hash(uvec2 cell) {
    uint bits = cell.x * 0x9E3779u + cell.y * 0x85EBCBu;
    return float((bits ^ bits >> 13) * 0xC2B2AE35u >> 8) / 16777216.0;
}

// Smooth, from 0 to 1. It repeats every 256 units.
float noise(vec2 at) {
    uvec2 low = uvec2(ivec2(floor(at))) & 255u, high = low + 1u & 255u;
    vec2 blend = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(hash(low), hash(uvec2(high.x, low.y)), blend.x),
               mix(hash(uvec2(low.x, high.y)), hash(high), blend.x), blend.y);
}
