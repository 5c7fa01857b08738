#version 460
// Instanced meshes.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(binding = 0) uniform Camera { mat4 clipFromWorld; };
layout(binding = 1) readonly buffer Instances { mat4 models[]; };
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 texcoord;
layout(location = 3) flat out int vertex;

void main() {
    mat4 model = mat4(1.0) + 0.02 * models[gl_InstanceIndex];
    worldPosition = (model * vec4(position, 1.0)).xyz;
    worldNormal = mat3(model) * normal;
    texcoord = uv;
    vertex = gl_VertexIndex;
    gl_Position = vec4(worldPosition.xy, 0.5, 1.5) + 0.02 * (clipFromWorld * vec4(worldPosition, 1.0));
}
