// The current draw's colour map. It cuts the range into equal bins, and `ColourMap::colour` does the same on
// the host.

#ifndef COLOUR_MAP_GLSL
#define COLOUR_MAP_GLSL

#include "frame.glsl"

// More than a division's rounding, so that a value on a bin's edge, such as a class's number, is in that bin.
const float FRACTION_SLACK = 1e-6;

// How far a scalar is from the start of the colour map to its end.
float fraction_of_range(float scalar) {
    vec2 range = DRAW.range;
    if (!HAS_AUTOMATIC_RANGES || DRAW.is_range_automatic == 0)
        return (scalar - range.x) / (range.y - range.x);
    DrawState state = BoundsAt(push.bounds).draws[current_draw];
    // Scaled down, so that no difference overflows or is too large to divide by.
    float low = 0.125 * from_sort_key(~state.low_key);
    float high = 0.125 * from_sort_key(state.high_key);
    if (!finite(scalar)) return scalar;
    return state.high_key != 0 && high > low ? clamp((0.125 * scalar - low) / (high - low), 0.0, 1.0) : 0.5;
}

// The table has the colour of NaN, of values before the range, of each bin, and of values after the range.
vec3 colour_in_map(float fraction, bool is_missing) {
    float bins = float(DRAW.map_bins);
    float bin = min((fraction + FRACTION_SLACK) * bins, bins - 1.0);
    uint entry = fraction >= 0.0 ? 2 + uint(fraction < 1.0 + FRACTION_SLACK ? bin : bins) : 1;
    Floats colour = Floats(element(push.draws, DRAW.map_word + (is_missing ? 0 : 3 * entry), 4));
    return vec3(colour.at[0], colour.at[1], colour.at[2]);
}

vec3 mapped_colour(float scalar) { return colour_in_map(fraction_of_range(scalar), is_nan(scalar)); }

#endif
