// Bloom. The light is halved again and again, then the levels are enlarged and averaged from the smallest up.
// Each octave so gets an equal share of the light: a tight core with a long, faint skirt. Level 0 is the picture.
// `bloom.cu` does the same among a scene's own post steps.

#ifndef BLOOM_GLSL
#define BLOOM_GLSL

#include "raster/visibility.glsl"

layout(buffer_reference, buffer_reference_align = 16, scalar) buffer Texel { vec4 it; };

struct Level {
    ivec2 size;
    // The texels of the larger levels.
    uint first;
};

Level next_smaller(Level level) { return Level((level.size + 1) / 2, level.first + level.size.x * level.size.y); }

// `number` is 1 or more.
Level level_numbered(uint number) {
    Level level = Level((PICTURE + 1) / 2, 0);
    for (uint i = 1; i < number; ++i) level = next_smaller(level);
    return level;
}

Texel texel_of(Level level, ivec2 at) {
    at = clamp(at, ivec2(0), level.size - 1);
    return Texel(element(FRAME.bloom, level.first + at.y * level.size.x + at.x, 16));
}

// A level, at a texel of the next larger one.
vec3 enlarged(Level level, ivec2 at) {
    ivec2 near = at >> 1;
    ivec2 far = near + 2 * (at & 1) - 1;
    vec4 beside = texel_of(level, ivec2(far.x, near.y)).it + texel_of(level, ivec2(near.x, far.y)).it;
    return (0.5625 * texel_of(level, near).it + 0.1875 * beside + 0.0625 * texel_of(level, far).it).rgb;
}

// What the shading pass has left. Its alpha's size is the brightness of a plain background.
vec4 light_at(ivec2 pixel) {
    Words halves = Words(pixel_address(FRAME.light, clamp(pixel, ivec2(0), PICTURE - 1), 8));
    return vec4(unpackHalf2x16(halves.at[0]), unpackHalf2x16(halves.at[1]));
}

#endif
