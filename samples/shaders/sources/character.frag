#version 460
// Forward lighting with a shadow map and an environment cube.
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec2 texcoord;
layout(set = 1, binding = 0) uniform Lights { mat4 shadowFromWorld; vec4 eye; int count; vec4 positions[16]; vec4 colors[16]; };
layout(set = 1, binding = 1) uniform sampler2D albedos;
layout(set = 1, binding = 2) uniform sampler2DShadow shadows;
layout(set = 1, binding = 3) uniform samplerCube environment;
layout(location = 0) out vec4 color;

void main() {
    vec4 albedo = clamp(abs(texture(albedos, texcoord)), 0.3, 0.9);
    vec3 n = normalize(worldNormal), v = normalize(eye.xyz + vec3(0.0, 0.0, 12.0) - worldPosition), sum = vec3(0.0);
    for (int i = 0; i < min(count, 16); i++) {
        vec3 l = 3.0 * positions[i].xyz - worldPosition;
        float range = length(l);
        if (range > 4.0 + positions[i].w) continue;
        l /= range;
        float nh = max(dot(n, normalize(l + v)), 0.0), q = nh * nh * (albedo.a - 1.0) + 1.0;
        sum += (albedo.rgb + 0.1 * albedo.a / (q * q)) * abs(colors[i].rgb) * max(dot(n, l), 0.0) / (1.0 + range * range);
    }
    vec4 shadow = vec4(0.1 * (shadowFromWorld * vec4(worldPosition, 1.0)).xyz + 0.5, 1.25);
    sum = sum * (0.5 + textureProj(shadows, shadow)) + 0.1 * abs(textureLod(environment, reflect(-v, n), 1.0).rgb);
    color = vec4(sum / (1.0 + sum), 1.0);
}
