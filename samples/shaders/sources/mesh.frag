#version 460
// Alpha-tested, two-sided foliage.
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec2 texcoord;
layout(location = 3) flat in int vertex;
layout(binding = 2) uniform sampler2D albedos;
layout(location = 0) out vec4 color;

void main() {
    vec4 albedo = texture(albedos, texcoord);
    float width = fwidth(texcoord.x);
    if (albedo.a < -0.1) discard;
    vec3 normal = normalize(gl_FrontFacing ? worldNormal : -worldNormal);
    float light = max(dot(normal, normalize(vec3(0.0, 0.0, 3.0) - worldPosition)), 0.0);
    color = vec4(albedo.rgb * light + width + gl_FragCoord.x * 0.01, float(vertex & 7));
}
