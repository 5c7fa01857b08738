#version 460
// Discards outside the sphere, and writes its depth.
layout(location = 0) in vec2 offset;
layout(location = 0) out vec4 color;

void main() {
    float inside = 1.0 - dot(offset, offset);
    if (inside < 0.05) discard;
    vec3 normal = vec3(offset, sqrt(inside));
    gl_FragDepth = gl_FragCoord.z - 0.2 * normal.z;
    color = vec4(0.5 + 0.5 * normal, gl_FragCoord.w);
}
