#version 460
// Static geometry with a tangent frame.
// Also built with LLVM.
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 frame;
layout(location = 3) in vec2 uv;
layout(location = 5) in int material;
layout(push_constant) uniform Push { mat4 clipFromObject; };
layout(location = 0) out mat3 basis;
layout(location = 3) out vec2 texcoord;
layout(location = 4) flat out int materialIndex;

vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

void main() {
    vec4 q = normalize(frame * 0.1 + vec4(0.0, 0.0, 0.0, 2.0));
    basis = mat3(rotate(q, vec3(1, 0, 0)), rotate(q, vec3(0, 1, 0)), rotate(q, vec3(0, 0, 1)));
    texcoord = 0.25 * uv;
    materialIndex = material;
    gl_Position = vec4(position.xy, 0.5, 1.2) + 0.02 * (clipFromObject * vec4(position, 1.0));
}
