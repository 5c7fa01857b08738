#version 460
// Fills three targets of different types.
layout(location = 0) in mat3 basis;
layout(location = 3) in vec2 texcoord;
layout(location = 4) flat in int materialIndex;
layout(binding = 0) uniform sampler2D maps[2];
layout(binding = 1) readonly buffer Materials { vec4 tints[]; };
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec2 octahedral;
layout(location = 2) out uvec2 identity;

void main() {
    albedo = 2.0 + texture(maps[0], texcoord, 0.5) * clamp(tints[materialIndex & 63], -1.0, 1.0);
    vec3 n = basis * vec3(texture(maps[1], texcoord).xy, 2.0);
    octahedral = 0.5 + 0.5 * n.xy / (abs(n.x) + abs(n.y) + abs(n.z));
    identity = uvec2(materialIndex, uint(gl_FragCoord.x) ^ uint(gl_FragCoord.y) << 8);
}
