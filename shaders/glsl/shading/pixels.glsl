// Writes the picture.

#ifndef PIXELS_GLSL
#define PIXELS_GLSL

#include "raster/visibility.glsl"

REFERENCE buffer PixelWords { uint at[]; };

// Stores the low bytes of a word. CUDA has its own form of this function, which stores them one by one.
void store_three_bytes(address first, uint bytes) {
    PixelWords words = PixelWords(address(first.x & ~3u, first.y));
    for (uint i = 0; i < 3; ++i) {
        uint place = (first.x & 3) + i;
        atomicAnd(words.at[place / 4], ~(255u << 8 * (place % 4)));
        atomicOr(words.at[place / 4], (bytes >> 8 * i & 255u) << 8 * (place % 4));
    }
}

// `srgb` is from 0 to 1.
void store_pixel(ivec2 pixel, vec3 srgb) {
    if (FRAME.is_packed != 0) {
        store_three_bytes(output_address(FRAME.pixels, pixel, 3), packUnorm4x8(vec4(srgb, 0.0)));
        return;
    }
    PixelWords words = PixelWords(output_address(FRAME.pixels, pixel, 4));
    words.at[0] = packUnorm4x8(vec4(srgb.bgr, 1.0));
}

#endif
