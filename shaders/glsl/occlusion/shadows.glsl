// Soft shadows, by percentage-closer filtering whose width follows the gap between a caster and a receiver.
// Lengths here are in a shadow map's texels, so that nothing depends on the geometry's scale.

#ifndef SHADOWS_GLSL
#define SHADOWS_GLSL

#include "occlusion/buffers.glsl"
#include "transparency/buffers.glsl"

// The tangent of half the angle that the main light fills.
const float LIGHT_SIZE = 0.08;
// The most that a penumbra reaches, as a share of the map's side.
const float MAX_PENUMBRA = 0.04;
const float GOLDEN_ANGLE = 2.39996;
// From one tap of a spiral to the next.
const mat2 TURN = mat2(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE), -sin(GOLDEN_ANGLE), cos(GOLDEN_ANGLE));

#define LIGHT_VIEW(cascade) ViewsAt(FRAME.light_views).at[cascade_index(cascade)]

// A point, as one cascade sees it.
struct Receiver {
    uint cascade;
    vec2 at;
    // How far it is ahead of the light, and how far the map reaches.
    float ahead;
    float far;
    // Its own surface may be nearer to the light by `bias`, and by `slope` for each texel aside.
    float bias;
    float slope;
};

Receiver receiver_in(uint cascade, vec3 point, float slope, float thickness) {
    float half_side = 0.5 * float(FRAME.shadow_side);
    float scale = half_side / LIGHT_VIEW(cascade).span;
    vec3 way = scale * (point - LIGHT_VIEW(cascade).eye);
    vec2 at = half_side + vec2(dot(way, LIGHT_VIEW(cascade).right), -dot(way, LIGHT_VIEW(cascade).up));
    float far = scale * LIGHT_VIEW(cascade).far;
    // The last term is a depth's rounding.
    float bias = 0.75 * slope + 0.75 + scale * thickness + 1e-6 * far;
    return Receiver(cascade, at, dot(way, LIGHT_VIEW(cascade).forward), far, bias, slope);
}

// How far above the receiver a depth with these bits is.
float gap_to(Receiver receiver, uint depth) {
    return receiver.ahead - (1.0 - 2.0 * uintBitsToFloat(depth)) * receiver.far;
}

// How much light is stopped so far aside in some direction, and how far above the receiver.
vec2 caster_at(Receiver receiver, vec2 direction, float radius) {
    vec2 at = receiver.at + radius * direction;
    if (!(min(at.x, at.y) >= 0.0 && max(at.x, at.y) < float(FRAME.shadow_side))) return vec2(0.0);
    Words texel = Words(shadow_texel_address(receiver.cascade, ivec2(at)));
    float least = receiver.bias + receiver.slope * radius;
    float gap = gap_to(receiver, texel.at[0]);
    if (texel.at[0] != 0 && gap > least) return vec2(1.0, gap);
    if (!HAS_TRANSPARENCY) return vec2(0.0);
    uvec3 words = uvec3(texel.at[1], texel.at[2], texel.at[3]);
    gap = gap_to(receiver, words.x & ~255u);
    if (words.x == 0 || gap <= least) return vec2(0.0);
    float last_gap = gap_to(receiver, ~words.y | 255u);
    if (last_gap > least) return vec2(opacity_of_thickness(words.z), gap);
    // The receiver is among them. Those between the first and the last are taken to be evenly spread.
    uint first = thickness_units(unpackUnorm4x8(words.x).x);
    uint between = words.z - min(first + thickness_units(unpackUnorm4x8(words.y).x), words.z);
    return vec2(opacity_of_thickness(first + uint(float(between) * min(gap / (gap - last_gap), 1.0))), gap);
}

// Estimates the share of the main light that does not reach a point in fitted space. `slope` is the most that its
// surface rises towards the light, and `thickness` how far that may be from the point. `rank` is from 0 to 1, and
// picks the taps.
float shadow_at(vec3 point, float slope, float thickness, float rank, uint taps) {
    if (LIGHT_VIEW(0).is_invalid != 0) return 0.0;
    float side = float(FRAME.shadow_side);
    Receiver receiver = receiver_in(0, point, slope, thickness);
    if (LIGHT_VIEW(1).is_invalid == 0) {
        Receiver near = receiver_in(1, point, slope, thickness);
        if (all(lessThan(abs(near.at / side - 0.5), vec2(0.5 - MAX_PENUMBRA)))) receiver = near;
    }
    float reach = clamp(LIGHT_SIZE * receiver.ahead, 1.0, MAX_PENUMBRA * side);
    if (!all(lessThan(abs(receiver.at - 0.5 * side), vec2(0.5 * side + reach)))) return 0.0;

    // The taps lie on spirals, which each rank starts at another angle and radius.
    float angle = 16.0 * rank * GOLDEN_ANGLE;
    vec2 direction = vec2(cos(angle), sin(angle));

    // The casters' mean gap. A caster counts only if its own penumbra could come near.
    vec2 casters = vec2(0.0);
    for (uint tap = 0; tap <= taps; ++tap, direction = TURN * direction) {
        float fraction = max(float(tap) - rank, 0.0) / float(taps);
        float radius = reach * fraction * fraction;
        vec2 caster = caster_at(receiver, direction, radius);
        if (3.0 * LIGHT_SIZE * caster.y + 2.0 > radius) casters += caster.x * vec2(1.0, caster.y);
    }
    if (casters.x == 0.0) return 0.0;

    float penumbra = min(LIGHT_SIZE * casters.y / casters.x, reach) + 1.0;
    float stopped = 0.0;
    for (uint tap = 0; tap < taps; ++tap, direction = TURN * direction)
        stopped += caster_at(receiver, direction, penumbra * sqrt((float(tap) + rank) / float(taps))).x;
    return stopped / float(taps);
}

#endif
