// The tone curves, and what a sample adds to its pixel.
//
// Light goes through the sky's tone curve. A plain colour, such as an image's, an unlit object's or the
// background, passes it by. Both are linear until the picture is encoded as sRGB.
// `picture.cu` has the curves too, for pictures that post steps work on.

#ifndef TONE_GLSL
#define TONE_GLSL

#include "colours.glsl"

// Whether the sky has white lamps and keeps hues. The others have coloured light and the film curve.
const bool IS_NEUTRAL = SKY == STUDIO || SKY == DAYLIGHT;

// Whether the film curve comes after the post steps. On a light background it comes before them, because
// it takes a great deal of light to white, and that light would swamp whatever a post step blends with it.
const bool IS_FILM_DEFERRED = IS_LINEAR && !IS_NEUTRAL && !HAS_LIGHT_BACKGROUND;

float smallest(vec3 v) { return min(v.x, min(v.y, v.z)); }
float luminance(vec3 colour) { return dot(colour, vec3(0.2126, 0.7152, 0.0722)); }

// A gentle toe, and a shoulder that takes any brightness to white. It works on each channel, so hues shift.
vec3 film_curve(vec3 light) {
    vec3 x = clamp(light, 0.0, 1e4);
    x *= (x + 0.02) / (x + 0.07);
    return x * inversesqrt(x * x + 0.55);
}

vec3 inverse_film_curve(vec3 colour) {
    vec3 y = clamp(colour, 0.0, 0.9995);
    vec3 x = y * sqrt(0.55 / (1.0 - y * y));
    return 0.5 * (x - 0.02 + sqrt((x - 0.02) * (x - 0.02) + 0.28 * x));
}

// Changes nothing that a screen can show. Brighter light keeps its hue, and pales as its weakest channel grows.
vec3 neutral_curve(vec3 light) {
    vec3 x = clamp(light, 0.0, 1e4);
    vec3 shown = x / max(largest(x), 1.0);
    float excess = 0.5 * (smallest(x) - smallest(shown));
    return (shown + excess) / (1.0 + excess);
}

vec3 tone_map(vec3 light) { return IS_NEUTRAL ? neutral_curve(light) : film_curve(light); }

// The light that `tone_map` takes to this colour.
vec3 light_for_colour(vec3 colour) { return IS_NEUTRAL ? colour : inverse_film_curve(colour); }

// A sample's output is a colour, or light where the post steps come before the curve. That light is capped,
// so that one bright sample does not undo the pixel's anti-aliasing.
vec3 output_of_light(vec3 light) {
    bool is_deferred = IS_FILM_DEFERRED || (IS_LINEAR && IS_NEUTRAL);
    return is_deferred ? clamp(light, 0.0, 48.0) : tone_map(light);
}

// For post steps the colour is rounded to sRGB bytes first, which the dither after them leaves as they are.
vec3 output_of_plain(vec3 colour) {
    colour = clamp(colour, 0.0, 1.0);
    if (!IS_LINEAR) return colour;
    colour = linear_from_srgb(round(255.0 * srgb_from_linear(colour)) / 255.0);
    return IS_FILM_DEFERRED ? inverse_film_curve(colour) : colour;
}

#endif
