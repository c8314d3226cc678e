// Materials and the tone curve. Colours are linear until the picture's format encodes them as sRGB.
// Nothing here reads memory, so any stage of any pipeline can use it.

#include "skies.glsl"

layout(constant_id = 1) const bool IS_LINEAR = false;
layout(constant_id = 2) const float HAZE_NEAR = 0.0;
layout(constant_id = 3) const float HAZE_FAR = 0.0;
layout(constant_id = 8) const uint WIRES = 0;
layout(constant_id = 10) const bool HAS_BACKGROUND = false;
layout(constant_id = 11) const float BACKGROUND_RED = 0.0;
layout(constant_id = 12) const float BACKGROUND_GREEN = 0.0;
layout(constant_id = 13) const float BACKGROUND_BLUE = 0.0;

vec3 background() { return vec3(BACKGROUND_RED, BACKGROUND_GREEN, BACKGROUND_BLUE); }

// The light that leaves a surface for the eye: a matt base under a GGX highlight and the sky's
// reflection. `material` is roughness, metallic, glow and sheen.
vec3 shade(vec3 colour, vec4 material, vec3 normal, vec3 to_eye) {
    float roughness = material.x, metallic = material.y, glow = material.z;
    float facing = clamp(dot(normal, to_eye), 0.12, 1.0), lit = max(dot(normal, sun()), 0.0);
    vec3 head_on = mix(vec3(0.04), colour, metallic);
    float grazing = 1.0 - facing;
    grazing *= grazing * grazing * grazing * grazing;
    vec3 fresnel = head_on + (max(vec3(1.0 - roughness), head_on) - head_on) * grazing;

    vec3 mirrored = reflect(-to_eye, normal);
    vec3 reflected = irradiance(mirrored);
    if (roughness < 0.6) reflected = mix(surroundings(mirrored, roughness), reflected, smoothstep(0.1, 0.6, roughness));

    float alpha = max(roughness * roughness, 0.004), aligned = dot(normal, normalize(sun() + to_eye));
    float spread = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    float highlight = 0.07 * spread * spread * lit / mix(2.0 * lit * facing, lit + facing, alpha + 0.1);

    vec3 base = colour * (1.0 - metallic) * mix(irradiance(normal), vec3(1.0), glow);
    base += material.w * sqrt(max(colour, 0.0)) * (1.0 - facing) * (1.0 - facing) * (irradiance(normal) + 0.3);
    return base * (1.0 - fresnel) + fresnel * (reflected + sunlight() * highlight);
}

// A film-like curve: a gentle toe, and a shoulder that takes any brightness to white.
// `picture.cu` has it too, for pictures that post steps work on.
vec4 tone_map(vec3 light) {
    vec3 x = clamp(light, 0.0, 1e4);
    x *= (x + 0.02) / (x + 0.07);
    return vec4(x * inversesqrt(x * x + 0.55), 1.0);
}

// The light that `tone_map` takes to this colour.
vec3 light_for_colour(vec3 colour) {
    vec3 y = clamp(colour, 0.0, 0.9995), x = y * sqrt(0.55 / (1.0 - y * y));
    return 0.5 * (x - 0.02 + sqrt((x - 0.02) * (x - 0.02) + 0.28 * x));
}

// A surface's light in a wireframe.
vec3 wired(vec3 light, bool is_edge) { return WIRES == 0 ? light : is_edge ? 1.5 * light + vec3(0.10, 0.16, 0.22) : 0.06 * light; }

vec3 hazed(vec3 light, vec3 to_eye) {
    if (HAZE_FAR == 0.0) return light;
    float share = smoothstep(HAZE_NEAR, HAZE_FAR, length(to_eye));
    // Mixed as colours, since white is so much light that a little of it would hide the surface.
    if (HAS_BACKGROUND) return light_for_colour(mix(tone_map(light).rgb, background(), share));
    vec3 away = normalize(-to_eye);
    return mix(light, SKY == SUNSET ? clear_sunset(away) : backdrop(away), share);
}

// What a fragment writes. Linear light is capped so that one bright sample does not undo a pixel's anti-aliasing.
vec4 finish(vec3 light) { return IS_LINEAR ? vec4(clamp(light, 0.0, 48.0), 1.0) : tone_map(light); }

// The normal to light a surface by. Both sides are lit, since a kernel's winding and normals may face either way.
// `face` is the triangle's own normal, and `normal` is zero for flat shading.
vec3 surface_normal(vec3 face, vec3 normal, vec3 to_eye) {
    face = dot(face, face) > 1e-12 ? faceforward(face, -to_eye, face) : to_eye;
    return normalize(dot(normal, normal) > 1e-30 ? faceforward(normal, -face, normal) : face);
}

// A line is lit as a thin tube. `across` runs from nothing on its axis to a unit vector at its side.
vec3 tube_normal(vec3 across, vec3 toward) {
    across *= 0.8 / max(length(across), 1.0);
    return normalize(across + toward * sqrt(1.0 - dot(across, across)));
}

// A point is lit as a small ball. `corner` is the pixel's, from the point's centre.
vec3 ball_normal(vec2 corner, float diameter, vec3 right, vec3 toward) {
    vec2 offset = (2.0 * corner + 1.0) / diameter * smoothstep(1.0, 3.0, diameter);
    offset *= 0.9 / max(length(offset), 1.0);
    return normalize(offset.x * right - offset.y * cross(toward, right) + sqrt(1.0 - dot(offset, offset)) * toward);
}

// What the sky writes at the pixel with this centre. `angle` is a pixel's.
vec4 sky_pixel(vec3 toward, float angle, vec2 centre) {
    if (HAS_BACKGROUND) return finish(light_for_colour(background()));
    vec4 pixel = finish(backdrop(toward) + lights_in_sky(toward, angle));
    // About one step of 8-bit sRGB, in a fine pattern, hides the bands of a smooth gradient.
    if (!IS_LINEAR) pixel.rgb += (fract(dot(centre, vec2(0.75488, 0.56984))) - 0.5) * 0.008 * sqrt(pixel.rgb);
    return pixel;
}

// All that a frame shows if it is too much work to draw: stripes that nobody can take for the scene.
vec3 refused_pixel(vec2 centre) {
    return vec3(1.0, 0.0, 1.0) * (fract((centre.x + centre.y) / 64.0) < 0.5 ? 0.1 : 0.02);
}
