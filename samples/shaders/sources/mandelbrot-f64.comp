#version 460
// A deep zoom that needs doubles.
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Push { dvec2 centre; double span; uint limit; };
layout(binding = 0, r32ui) uniform writeonly uimage2D escapes;

void main() {
    dvec2 c = 0.5 * centre + (dvec2(gl_GlobalInvocationID.xy) / dvec2(imageSize(escapes)) - 0.6) * (1.0 + span), z = c;
    uint turns = 0u;
    for (; turns < min(limit, 48u) && dot(z, z) < 4.0; turns++) z = dvec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    imageStore(escapes, ivec2(gl_GlobalInvocationID.xy), uvec4(turns + 100u));
}
