#version 460
// Prices options: logarithms, exponentials and a polynomial.
// Also built with LLVM.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Options { vec4 options[]; };
layout(binding = 1) writeonly buffer Prices { vec2 prices[]; };
layout(push_constant) uniform Push { float rate; };

float normalBelow(float d) {
    float k = 1.0 / (1.0 + 0.2316419 * abs(d));
    float tail = 0.39894228 * exp(-0.5 * d * d) * k * (0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302744))));
    return d > 0.0 ? 1.0 - tail : tail;
}

void main() {
    vec4 option = abs(options[gl_GlobalInvocationID.x]) + 0.5;
    float spot = option.x, strike = option.y, years = option.z, spread = option.w * sqrt(years);
    float d1 = (log(spot / strike) + 0.05 * rate * years) / spread + 0.5 * spread, discounted = strike * exp(-0.05 * rate * years);
    float call = spot * normalBelow(d1) - discounted * normalBelow(d1 - spread);
    prices[gl_GlobalInvocationID.x] = vec2(call, call - spot + discounted);
}
