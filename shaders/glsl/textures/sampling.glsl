// What a pixel sees of the current draw's texture: several taps along its footprint, each between two levels.

#ifndef SAMPLING_GLSL
#define SAMPLING_GLSL

#include "textures/mipmap.glsl"

const float MAX_ANISOTROPY = 8.0;
// That of a place which is not finite, as a NaN scalar has by default.
const vec3 NO_COLOUR = vec3(1.0, 0.0, 1.0);

// `place` is from 0 to 1, to the right and down.
vec4 bilinear(MipLevel level, vec2 place, bool repeats) {
    vec2 at = place * level.size - 0.5;
    ivec2 low = clamp(ivec2(floor(at)), ivec2(-1), level.size - 1);
    vec2 rest = at - low;
    ivec2 last = level.size - 1;
    ivec2 high = mix(low + 1, repeats ? ivec2(0) : last, equal(low, last));
    low = mix(low, repeats ? last : ivec2(0), lessThan(low, ivec2(0)));
    return mix(mix(mip_texel(level, low), mip_texel(level, ivec2(high.x, low.y)), rest.x),
               mix(mip_texel(level, ivec2(low.x, high.y)), mip_texel(level, high), rest.x), rest.y);
}

// Linear light and a straight alpha. `weights` are the vertices' shares at the pixel, and `steps` how those change
// to the next pixel on the right and below.
vec4 texture_colour(uvec3 vertices, vec3 weights, mat2x3 steps) {
    mat3x2 corners;
    [[unroll]] for (int i = 0; i < 3; ++i) {
        vec2 uv = read_vector(DRAW.uvs, DRAW.uv_words, vertices[i]).xy;
        corners[i] = vec2(uv.x, 1.0 - uv.y);
    }
    vec2 place = corners * weights;
    if (!finite(place.x + place.y)) return vec4(NO_COLOUR, 1.0);
    // A triangle that stays inside the texture must not take colours from the opposite edge.
    vec2 reach = max(abs(corners[0] - 0.5), max(abs(corners[1] - 0.5), abs(corners[2] - 0.5)));
    bool repeats = max(reach.x, reach.y) > 0.5001;

    // The footprint's axes, in texels, are the singular values of the map from pixels.
    vec2 size = vec2(DRAW.texture_size);
    vec2 across = corners * steps[0] * size;
    vec2 down = corners * steps[1] * size;
    vec2 squares = across * across + down * down;
    float product = across.x * across.y + down.x * down.y;
    float half_gap = length(vec2(0.5 * (squares.x - squares.y), product));
    float major = sqrt(0.5 * (squares.x + squares.y) + half_gap);
    float minor = sqrt(max(0.5 * (squares.x + squares.y) - half_gap, 0.0));
    vec2 excess = major * major - squares;
    vec2 way = squares.x > squares.y ? vec2(excess.y, product) : vec2(product, excess.x);
    way = normalize(way) * major / size;
    if (!finite(way.x + way.y)) way = vec2(0.0);
    if (!finite(major)) major = minor = 1e9;

    float taps = clamp(floor(major / max(minor, 1.0) + 0.5), 1.0, MAX_ANISOTROPY);
    float depth = clamp(log2(max(major / taps, minor)), 0.0, float(DRAW.texture_levels - 1));
    MipLevel finer = mip_level(uint(depth));
    float coarseness = fract(depth);
    vec4 sum = vec4(0.0);
    for (float tap = 0.5; tap < taps; ++tap) {
        vec2 at = place + (tap / taps - 0.5) * way;
        at = repeats ? fract(at) : clamp(at, 0.0, 1.0);
        sum += (1.0 - coarseness) * bilinear(finer, at, repeats);
        if (coarseness > 0.0 && uint(depth) + 1 < DRAW.texture_levels)
            sum += coarseness * bilinear(smaller_level(finer), at, repeats);
    }
    return vec4(sum.rgb / max(sum.a, 1e-9), sum.a / taps);
}

#endif
