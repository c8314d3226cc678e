#version 460
#extension GL_GOOGLE_include_directive : require

// Adds the bloom to the light, and takes that through the tone curve to the picture.

#include "shading/bloom.glsl"
#include "shading/pixels.glsl"
#include "shading/tone.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, PICTURE))) return;
    vec3 light = light_at(pixel).rgb + FRAME.bloom_strength * enlarged(level_numbered(1), pixel);
    vec3 colour = IS_FILM_DEFERRED ? film_curve(light) : neutral_curve(light);
    // Rounding by a fine pattern hides the bands of a smooth gradient. The pattern stays clear of 0 and 1, so a
    // colour that is a whole byte keeps it.
    float rounding = 0.15 + float(pixel.x * 49472 + pixel.y * 37345 & 65535) * (0.7 / 65536.0);
    store_pixel(pixel, floor(255.0 * srgb_from_linear(colour) + rounding) / 255.0, 1.0);
}
