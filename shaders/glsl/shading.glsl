// Materials and the tone curve. Colours are linear until the picture's format encodes them as sRGB.
// Nothing here reads memory, so any stage of any pipeline can use it.

#include "skies.glsl"

layout(constant_id = 1) const bool IS_LINEAR = false;
layout(constant_id = 2) const float HAZE_NEAR = 0.0;
layout(constant_id = 3) const float HAZE_FAR = 0.0;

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

vec3 hazed(vec3 light, vec3 to_eye) {
    if (HAZE_FAR == 0.0) return light;
    vec3 away = normalize(-to_eye);
    return mix(light, SKY == SUNSET ? clear_sunset(away) : backdrop(away), smoothstep(HAZE_NEAR, HAZE_FAR, length(to_eye)));
}

// What a fragment writes. Linear light is capped so that one bright sample does not undo a pixel's anti-aliasing.
vec4 finish(vec3 light) { return IS_LINEAR ? vec4(clamp(light, 0.0, 48.0), 1.0) : tone_map(light); }
