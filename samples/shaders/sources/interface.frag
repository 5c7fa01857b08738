#version 460
// Rounded corners, and glyphs from layers of distance fields.
layout(location = 0) in vec2 local;
layout(location = 1) flat in vec4 tint;
layout(location = 2) flat in uint layer;
layout(binding = 1) uniform sampler2DArray glyphs;
layout(location = 0) out vec4 color;

void main() {
    float outside = length(max(abs(local) - 0.6, 0.0)) - 0.4;
    float glyph = texture(glyphs, vec3(0.1 * local + 0.5, float(layer))).r;
    float edge = abs(dFdxFine(outside)) + abs(dFdyFine(outside)) + 0.1;
    color = tint * (1.0 + 0.2 * glyph) + clamp(0.5 - outside / edge, 0.0, 1.0);
}
