// The memory of the passes that find where light does not reach.
//
// `distances.comp` notes where each pixel's surface is. `occlusion.comp` looks for what hides it from the light, in
// a way that differs across each small square of pixels. Shading then averages a square's estimates. Nothing
// depends on the frame's number, so a picture is steady.

#ifndef OCCLUSION_BUFFERS_GLSL
#define OCCLUSION_BUFFERS_GLSL

#include "kinds/depth_bias.glsl"
#include "raster/visibility.glsl"

// The shares of the light that do not reach a surface.
struct Occlusion {
    float ambient;
    // Of the main light.
    float direct;
};

const Occlusion NO_OCCLUSION = Occlusion(0.0, 0.0);

// A texel has the greatest depth of the opaque shapes. Then come the depth of the nearest transparent one and the
// inverted depth of the furthest, each with its opacity for a lowest byte, and the thickness of them all.
const uint SHADOW_WORDS = HAS_TRANSPARENCY ? TRANSPARENT_SHADOW_WORDS : 1;

address shadow_texel_address(uint cascade, ivec2 texel) {
    uint side = FRAME.shadow_side;
    return element(FRAME.shadow_maps, (cascade_index(cascade) * side + texel.y) * side + texel.x, 4 * SHADOW_WORDS);
}

// A row's pixels are sorted by their place in the pattern, so those that look the same way read neighbouring words.
// A word is a float, or 0 for no surface. Its lowest bit is set for a point or a line, and its sign for a line.
address distance_address(ivec2 pixel) {
    uint run = (PICTURE.x + PATTERN_SIDE - 1) / PATTERN_SIDE;
    uint row = (view_in_piece() * PICTURE.y + pixel.y) * PATTERN_SIDE + uint(pixel.x) % PATTERN_SIDE;
    return element(FRAME.distances, row * run + uint(pixel.x) / PATTERN_SIDE, 4);
}

float stored_distance(ivec2 pixel) { return Floats(distance_address(pixel)).at[0]; }

// Where a pixel's distance is taken.
vec2 first_sample(ivec2 pixel) { return pixel + sample_offset(0); }

// How far ahead a sample of the visibility buffer is. Only shadows need a point's or a line's true place.
float distance_of_sample(uint shape, float depth) {
    if (!HAS_SHADOWS || (KINDS & (POINTS | LINES)) == 0) return distance_at(depth);
    select_draw_of(shape);
    return distance_at(unbiased_depth(depth));
}

// How far ahead the ground is at a place in the picture, or 0. It is not seen from below.
float distance_to_ground(vec2 place) {
    if (!HAS_GROUND) return 0.0;
    vec3 lowest = (BOUNDS.low - BOUNDS.centre) * BOUNDS.scale;
    float above = ray_origin(place).y - lowest.y;
    float descent = -ray_direction(place).y;
    return above > 0.0 && descent > 1e-4 ? above / descent : 0.0;
}

// A pixel's place in a Bayer matrix, as a fraction.
float rank_in_pattern(ivec2 pixel) {
    uvec2 at = uvec2(pixel) % PATTERN_SIDE;
    uint mixed = at.x ^ at.y;
    return (float((mixed & 1) << 3 | (at.y & 1) << 2 | (mixed & 2) | at.y >> 1) + 0.5) / 16.0;
}

// An estimate has the top 20 bits of its distance, and 6 for each share.
uint packed_estimate(float ahead, Occlusion occlusion, float dither) {
    uvec2 shares = uvec2(63.0 * clamp(vec2(occlusion.ambient, occlusion.direct), 0.0, 1.0) + dither);
    return (floatBitsToUint(ahead) << 1 & ~4095u) | shares.x << 6 | shares.y;
}

// Two distances that differ by less than this are taken to be one surface's.
float distance_tolerance(float ahead) {
    return max(0.015 * picture_height(), 8.0) * pixel_size(ahead) + ahead / 2048.0;
}

// The mean of the estimates round a pixel, as far as they are for a surface so far ahead.
Occlusion mean_occlusion(ivec2 pixel, float ahead) {
    ivec2 corner = max(min(pixel - 1, PICTURE - int(PATTERN_SIDE)), 0);
    float strictness = 1.0 / distance_tolerance(ahead);
    vec3 sums = vec3(0.0);
    for (int y = 0; y < PATTERN_SIDE; ++y) {
        Words row = Words(pixel_address(FRAME.occlusions, ivec2(0, min(corner.y + y, PICTURE.y - 1)), 4));
        [[unroll]] for (int x = 0; x < PATTERN_SIDE; ++x) {
            uint word = row.at[min(corner.x + x, PICTURE.x - 1)];
            float weight = clamp(2.0 - abs(uintBitsToFloat(word >> 1) - ahead) * strictness, 0.0, 1.0);
            if (word != 0) sums += weight * vec3(word >> 6 & 63, word & 63, 63.0);
        }
    }
    return sums.z > 0.0 ? Occlusion(sums.x / sums.z, sums.y / sums.z) : NO_OCCLUSION;
}

#endif
