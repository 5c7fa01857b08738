// What every pass of post-processing binds first.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform Pass {
    vec2 texel; // The size of one of the target's texels, as a fraction of it.
    vec2 setting; // Each shader's own.
} pass;

layout(binding = 1) uniform sampler2D source;

vec2 center() {
    return (vec2(gl_GlobalInvocationID.xy) + 0.5) * pass.texel;
}
