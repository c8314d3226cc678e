#version 460
#extension GL_GOOGLE_include_directive : require

// Makes one level of the bloom, on the way down or on the way up.

#include "shading/bloom.glsl"

layout(constant_id = 5) const uint BLOOM_STAGE = BLOOM_EXTRACT;
layout(local_size_x = TILE, local_size_y = TILE) in;

// The mean of the next larger level round a texel.
vec3 halved(ivec2 at) {
    Level larger = level_numbered(max(push.end, 2) - 1);
    vec3 mean = vec3(0.0);
    [[unroll]] for (int y = 0; y < 4; ++y) {
        [[unroll]] for (int x = 0; x < 4; ++x) {
            ivec2 source = 2 * at + ivec2(x, y) - 1;
            float weight = (x == 0 || x == 3 ? 0.125 : 0.375) * (y == 0 || y == 3 ? 0.125 : 0.375);
            if (BLOOM_STAGE == BLOOM_EXTRACT) mean += weight * light_at(source).rgb;
            else mean += weight * texel_of(larger, source).it.rgb;
        }
    }
    return mean;
}

// A plain background is not light, so nothing blooms that is no brighter.
vec3 bright_part(vec3 light) {
    float threshold = max(FRAME.bloom_threshold, abs(light_at(ivec2(0)).a));
    float brightest = largest(light);
    return brightest > threshold && brightest > 0.0 ? light * (1.0 - threshold / brightest) : vec3(0.0);
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    Level level = level_numbered(push.end);
    if (any(greaterThanEqual(at, level.size))) return;
    Texel texel = texel_of(level, at);
    vec3 light;
    if (BLOOM_STAGE == BLOOM_SPREAD) {
        // The smaller level is the mean of so many, and this one becomes that of one more.
        float below = float(FRAME.bloom_levels - push.end);
        light = (texel.it.rgb + below * enlarged(next_smaller(level), at)) / (below + 1.0);
    } else {
        light = halved(at);
        if (BLOOM_STAGE == BLOOM_EXTRACT) light = bright_part(light);
    }
    texel.it = vec4(light, 0.0);
}
