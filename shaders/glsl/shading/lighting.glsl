// Materials, haze and the tone curve. Colours are linear until the picture's format encodes them as sRGB.

#ifndef LIGHTING_GLSL
#define LIGHTING_GLSL

#include "frame.glsl"
#include "shading/skies.glsl"

// The light that leaves a surface of the current draw for the eye: a matt base under a GGX highlight and the
// sky's reflection.
vec3 shade(vec3 colour, vec3 normal, vec3 to_eye) {
    float roughness = DRAW.roughness;
    float metallic = DRAW.metallic;
    float facing = clamp(dot(normal, to_eye), 0.12, 1.0);
    float lit = max(dot(normal, sun()), 0.0);
    vec3 head_on = mix(vec3(0.04), colour, metallic);
    float grazing = 1.0 - facing;
    grazing *= grazing * grazing * grazing * grazing;
    vec3 fresnel = head_on + (max(vec3(1.0 - roughness), head_on) - head_on) * grazing;

    vec3 mirrored = reflect(-to_eye, normal);
    vec3 reflected = irradiance(mirrored);
    if (roughness < 0.6)
        reflected = mix(surroundings(mirrored, roughness), reflected, smoothstep(0.1, 0.6, roughness));

    float alpha = max(roughness * roughness, 0.004);
    float aligned = dot(normal, normalize(sun() + to_eye));
    float spread = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    float highlight = 0.07 * spread * spread * lit / mix(2.0 * lit * facing, lit + facing, alpha + 0.1);

    vec3 base = colour * (1.0 - metallic) * mix(irradiance(normal), vec3(1.0), DRAW.glow);
    vec3 sheen = DRAW.sheen * sqrt(max(colour, 0.0));
    base += sheen * (1.0 - facing) * (1.0 - facing) * (irradiance(normal) + 0.3);
    return base * (1.0 - fresnel) + fresnel * (reflected + sunlight() * highlight);
}

// A film-like curve: a gentle toe, and a shoulder that takes any brightness to white.
// `picture.cu` has it too, for pictures that post steps work on.
vec3 tone_map(vec3 light) {
    vec3 x = clamp(light, 0.0, 1e4);
    x *= (x + 0.02) / (x + 0.07);
    return x * inversesqrt(x * x + 0.55);
}

// The light that `tone_map` takes to this colour.
vec3 light_for_colour(vec3 colour) {
    vec3 y = clamp(colour, 0.0, 0.9995);
    vec3 x = y * sqrt(0.55 / (1.0 - y * y));
    return 0.5 * (x - 0.02 + sqrt((x - 0.02) * (x - 0.02) + 0.28 * x));
}

vec3 hazed(vec3 light, vec3 to_eye) {
    if (!HAS_HAZE) return light;
    vec2 distances = FRAME.haze;
    float share = smoothstep(distances.x, distances.y, length(to_eye));
    // Mixed as colours, since white is so much light that a little of it would hide the surface.
    if (HAS_BACKGROUND) return light_for_colour(mix(tone_map(light), FRAME.background, share));
    vec3 away = normalize(-to_eye);
    return mix(light, SKY == SUNSET ? clear_sunset(away) : backdrop(away), share);
}

// What a sample adds to its pixel. Linear light is capped, so that one bright sample does not undo the
// pixel's anti-aliasing.
vec3 output_of(vec3 light) { return IS_LINEAR ? clamp(light, 0.0, 48.0) : tone_map(light); }

// The sky's output at the pixel with this centre. `angle` is a pixel's.
vec3 sky_output(vec3 toward, float angle, vec2 centre) {
    if (HAS_BACKGROUND) return output_of(light_for_colour(FRAME.background));
    vec3 sky = output_of(backdrop(toward) + lights_in_sky(toward, angle));
    // Dither of about one step of 8-bit sRGB hides the bands of a smooth gradient.
    if (!IS_LINEAR) sky += (fract(dot(centre, vec2(0.75488, 0.56984))) - 0.5) * 0.008 * sqrt(sky);
    return sky;
}

// All that a frame shows if it is too much work to draw: stripes that nobody can take for the scene.
vec3 refused_output(vec2 centre) {
    return vec3(1.0, 0.0, 1.0) * (fract((centre.x + centre.y) / 64.0) < 0.5 ? 0.1 : 0.02);
}

#endif
