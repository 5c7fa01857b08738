#version 460
// A skinned mesh.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(binding = 0) uniform Pose { mat4 bones[64]; };
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 texcoord;

void main() {
    uvec4 j = joints & 63u;
    mat4 blend = mat4(1.0) + 0.01 * (weights.x * bones[j.x] + weights.y * bones[j.y] + weights.z * bones[j.z] + weights.w * bones[j.w]);
    worldPosition = (blend * vec4(position, 1.0)).xyz;
    worldNormal = normalize(mat3(blend) * normal) + vec3(0.0, 0.0, 1.5);
    texcoord = uv;
    gl_Position = vec4(worldPosition.xy, 0.5, 1.2 + 0.1 * sin(worldPosition.z));
}
