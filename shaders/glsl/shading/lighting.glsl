// Materials: the light that leaves a surface of the current draw for the eye.

#ifndef LIGHTING_GLSL
#define LIGHTING_GLSL

#include "shading/lamps.glsl"
#include "shading/skies.glsl"

// Towards the light that casts shadows, in fitted space.
vec3 main_light() {
    if (IS_NEUTRAL) return lamps_frame(-VIEW.forward) * KEY_LAMP;
    return sun();
}

// The factor on the light of a surface with this normal.
float dimming_of(Occlusion occlusion, vec3 normal) {
    if (!HAS_SHADOWS) return dimming_by(occlusion, 0.0);
    float facing = max(dot(normal, main_light()), 0.0);
    float share = IS_NEUTRAL ? key_share(facing) : luminance(direct_light(facing)) / luminance(irradiance(normal));
    return dimming_by(occlusion, share);
}

// Under a sky with coloured light: a matt base under a GGX highlight and the sky's reflection.
vec3 shade_by_sky(vec3 colour, vec3 normal, vec3 to_eye, Occlusion occlusion) {
    float roughness = DRAW.roughness;
    float metallic = DRAW.metallic;
    float facing = clamp(dot(normal, to_eye), 0.12, 1.0);
    float lit = max(dot(normal, sun()), 0.0);
    vec3 head_on = mix(vec3(0.04), colour, metallic);
    float grazing = 1.0 - facing;
    grazing *= grazing * grazing * grazing * grazing;
    vec3 fresnel = head_on + (max(vec3(1.0 - roughness), head_on) - head_on) * grazing;
    fresnel *= mix(1.0 - DRAW.glow, 1.0, DRAW.clearcoat);

    vec3 mirrored = reflect(-to_eye, normal);
    vec3 reflected = irradiance(mirrored);
    if (roughness < 0.6)
        reflected = mix(surroundings(mirrored, roughness), reflected, smoothstep(0.1, 0.6, roughness));

    float alpha = max(roughness * roughness, 0.004);
    float aligned = dot(normal, normalize(sun() + to_eye));
    float spread = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    float highlight = 0.07 * spread * spread * lit / mix(2.0 * lit * facing, lit + facing, alpha + 0.1);

    vec3 base = colour * (1.0 - metallic) * irradiance(normal);
    vec3 sheen = DRAW.sheen * sqrt(max(colour, 0.0));
    base += sheen * (1.0 - facing) * (1.0 - facing) * (irradiance(normal) + 0.3);
    if (HAS_AMBIENT_OCCLUSION || HAS_SHADOWS) {
        float dimming = dimming_of(occlusion, normal);
        base *= dimming;
        reflected *= dimming;
        highlight *= 1.0 - occlusion.direct;
    }
    return mix(base, colour, DRAW.glow) * (1.0 - fresnel) + fresnel * (reflected + sunlight() * highlight);
}

vec3 shade(Fragment fragment, Occlusion occlusion) {
    if (IS_NEUTRAL) return shade_by_lamps(fragment, occlusion);
    return shade_by_sky(fragment.colour, fragment.normal, normalize(fragment.to_eye), occlusion);
}

#endif
