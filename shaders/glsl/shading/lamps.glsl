// The neutral skies' light: white lamps that move with the camera, so that no side of an object is dark.
//
// People read a surface's colour off a colour bar. So the lamps scale its three channels alike, by a factor
// that is near 1 over most of what the camera sees, and only a small highlight adds any white.

#ifndef LAMPS_GLSL
#define LAMPS_GLSL

#include "occlusion/buffers.glsl"
#include "shading/fragments.glsl"
#include "shading/tone.glsl"

// In the lamps' frame, x is to the right, y is up and z points at the camera.
const vec3 KEY_LAMP = normalize(vec3(-0.47, 0.62, 0.63));
const vec3 RIM_LAMP = normalize(vec3(0.8, -0.5, -0.2));

// The factor on a matt colour that faces the key lamp, where the screen has room for it.
const float FULL_EXPOSURE = 1.33;

// Surfaces share one frame, so that a flat one is evenly lit. Points, spheres and lines each face their own
// ray, so that they look alike all over the picture.
mat3 lamps_frame(vec3 back) {
    vec3 up = normalize(cross(back, VIEW.right));
    return mat3(cross(up, back), up, back);
}

// The factor on a colour whose ambient light is occluded by so much. A slight occlusion is mostly the noise of a few
// taps, so it counts for less.
float ambient_factor(float occlusion) { return 0.2 + 0.8 * exp2(-6.5 * occlusion * occlusion / (occlusion + 0.08)); }

// The share of a surface's light that a shadow takes, where `facing` is the cosine of its angle to the key lamp.
// One that is turned away has none to lose, so a shadow starts with no edge of its own.
float key_share(float facing) { return 0.55 * smoothstep(0.05, 0.7, facing); }

// The factor on a surface's light, of which a shadow takes `direct_share`. It is one number, so that no hue changes.
float dimming_by(Occlusion occlusion, float direct_share) {
    float dimming = HAS_AMBIENT_OCCLUSION ? ambient_factor(occlusion.ambient) : 1.0;
    return HAS_SHADOWS ? dimming * (1.0 - occlusion.direct * direct_share) : dimming;
}

// The factor on a matt colour. A bright colour cannot be made brighter, and a pale one has little hue to be
// known by, so their shading gathers towards the edges and leaves the middle as it is.
float matt_factor(vec3 colour, vec3 normal) {
    float key = 0.5 + 0.5 * dot(normal, KEY_LAMP);
    float rim = max(dot(normal, RIM_LAMP), 0.0);
    float shadow = 0.74 - 0.5 * key * key * key - 0.3 * max(normal.z, 0.0) - 0.07 * rim * rim;
    float exposure = 1.0 / clamp(largest(colour), 1.0 / FULL_EXPOSURE, 1.0);
    float lack = (FULL_EXPOSURE - exposure) / (FULL_EXPOSURE - 1.0);
    float softness = min(0.55 * lack + 0.5 * max(smallest(colour), 0.0), 1.0);
    return exposure * (1.0 - shadow * mix(1.0, 1.15 * shadow, softness));
}

// The brightness of the room that a surface of this roughness reflects: a pale ceiling, and the two lamps.
float room_brightness(vec3 direction, float roughness) {
    float blur = 0.04 + roughness;
    vec2 near = vec2(dot(direction, KEY_LAMP), dot(direction, RIM_LAMP));
    vec2 lamps = smoothstep(vec2(0.88 - blur), vec2(0.92 + 0.3 * blur), near);
    float horizon = smoothstep(-0.15 - blur, 0.15 + blur, direction.y + 0.5 * direction.z);
    return 0.36 + 0.2 * dot(direction, vec3(-0.5, 0.6, 0.6)) + 0.3 * horizon + dot(lamps, vec2(0.6, 0.4));
}

// The key lamp's highlight, from 0 to 1. It has no tail, and fades as it widens.
float highlight(vec3 normal, vec3 to_eye, float roughness) {
    float width = max(roughness * roughness, 0.02);
    float sharpness = 1.0 / (width * width);
    float peak = min(0.003 * sharpness, 0.6) * (1.0 - roughness);
    return peak * exp(2.0 * sharpness * min(dot(normal, normalize(KEY_LAMP + to_eye)) - 1.0, 0.0));
}

// The light that leaves a fragment of the current draw for the eye.
vec3 shade_by_lamps(Fragment fragment, Occlusion occlusion) {
    vec3 colour = fragment.colour;
    vec3 to_eye = normalize(fragment.to_eye);
    mat3 frame = lamps_frame(IS(POINT_KINDS | LINES) ? to_eye : -VIEW.forward);
    vec3 normal = fragment.normal * frame;
    to_eye = to_eye * frame;
    float roughness = DRAW.roughness;
    float grazing = 1.0 - clamp(dot(normal, to_eye), 0.0, 1.0);

    float factor = matt_factor(colour, normal) + DRAW.sheen * grazing * grazing;
    float room = 0.0;
    if (DRAW.metallic + DRAW.clearcoat > 0.0) room = room_brightness(reflect(-to_eye, normal), roughness);
    float dimming = dimming_by(occlusion, key_share(dot(normal, KEY_LAMP)));
    vec3 light = colour * mix(dimming * mix(factor, room, DRAW.metallic), 1.0, DRAW.glow);

    // On a flat face the highlight could cover everything, so there it only brightens the colour.
    float spot = highlight(normal, to_eye, roughness) * mix(1.0 - DRAW.glow, 1.0, DRAW.clearcoat);
    if (HAS_AMBIENT_OCCLUSION || HAS_SHADOWS) spot *= dimming * (1.0 - occlusion.direct);
    vec3 on_flat = 0.6 * colour * max(1.0 - largest(light), 0.0);
    vec3 on_round = (0.8 + colour) * max(1.0 - light, 0.0);
    light += spot * mix(on_flat, on_round, fragment.roundness);

    if (DRAW.clearcoat == 0.0) return light;
    float fresnel = 0.04 + 0.96 * (1.0 - roughness) * grazing * grazing * grazing * grazing * grazing;
    return mix(light, vec3(dimming * room), DRAW.clearcoat * fresnel);
}

#endif
