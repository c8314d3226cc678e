// What is behind the geometry, and the effects that depend on it: haze, wireframes and additive light.

#ifndef BACKGROUNDS_GLSL
#define BACKGROUNDS_GLSL

#include "shading/skies.glsl"
#include "shading/tone.glsl"

// A backdrop is no datum, so it has the film curve under every sky.
vec3 backdrop_light(vec3 light) { return IS_NEUTRAL ? film_curve(light) : light; }

// The sky's output at the pixel with this centre. `angle` is a pixel's.
vec3 sky_output(vec3 toward, float angle, vec2 centre) {
    if (HAS_BACKGROUND) return output_of_plain(FRAME.background);
    vec3 sky = backdrop_light(backdrop(toward) + lights_in_sky(toward, angle));
    // The neutral curve would leave it as it is.
    if (!IS_NEUTRAL) sky = output_of_light(sky);
    // Dither of about one step of 8-bit sRGB hides the bands of a smooth gradient.
    if (!IS_LINEAR) sky += (fract(dot(centre, vec2(0.75488, 0.56984))) - 0.5) * 0.008 * sqrt(sky);
    return sky;
}

vec3 hazed(vec3 light, vec3 to_eye) {
    if (!HAS_HAZE) return light;
    vec2 distances = FRAME.haze;
    float share = smoothstep(distances.x, distances.y, length(to_eye));
    // Mixed as colours, since white can be so much light that a little of it would hide the surface.
    if (HAS_BACKGROUND) return light_for_colour(mix(tone_map(light), FRAME.background, share));
    vec3 away = normalize(-to_eye);
    vec3 haze = backdrop_light(SKY == SUNSET ? clear_sunset(away) : backdrop(away));
    // Neutral haze is grey until the surface is nearly gone.
    if (IS_NEUTRAL) haze = mix(vec3(luminance(haze)), haze, smoothstep(0.6, 1.0, share));
    return mix(light, haze, share);
}

// The colour with its hue, and with at most `share` of the background's luminance.
vec3 darker_than_background(vec3 colour, float share) {
    float limit = share * luminance(FRAME.background);
    return colour * (limit / max(luminance(colour), limit));
}

// A wireframe's face, which fades towards black or towards a light background.
vec3 faded_face(vec3 colour) {
    return HAS_LIGHT_BACKGROUND ? mix(FRAME.background, min(colour, 1.0), 0.15) : 0.06 * colour;
}

// The light of a wireframe's face, given the solid surface's.
vec3 face_light(vec3 light) {
    return HAS_LIGHT_BACKGROUND ? light_for_colour(faded_face(tone_map(light))) : faded_face(light);
}

// Likewise for its edges, which must stand out from the face whatever their colour.
vec3 edge_light(vec3 light) {
    if (HAS_LIGHT_BACKGROUND) return light_for_colour(darker_than_background(tone_map(light), 0.5));
    if (IS_NEUTRAL) return light + max(0.06 - largest(light), 0.0);
    return 1.5 * light + vec3(0.10, 0.16, 0.22);
}

// Nothing is brighter than a light background, so there additive light is ink of its own hue, with an opacity.
vec4 ink_of(vec3 added) {
    float amount = largest(added);
    return vec4(darker_than_background(added / amount, 0.3) / (1.0 + 0.1 * amount), sqrt(amount / (amount + 0.3)));
}

// Square roots stand in for sRGB, so that faint light shows as plainly as it does on black.
vec3 inked(vec3 behind, vec3 added) {
    vec4 ink = ink_of(added);
    vec3 root = mix(sqrt(max(behind, 0.0)), sqrt(ink.rgb), ink.a);
    return root * root;
}

// A pixel's output, with the light of additive points.
vec3 with_additive_light(vec3 behind, vec3 added) {
    if (added == vec3(0.0)) return behind;
    if (HAS_LIGHT_BACKGROUND) return inked(behind, added);
    return IS_LINEAR ? behind + added : tone_map(light_for_colour(behind) + added);
}

#endif
