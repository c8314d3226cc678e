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

// A window that is behind draws one sample for a square of its pixels.
bool is_enlarged() { return HAS_ONE_SAMPLE && !HAS_VIEWS && FRAME.enlargement != 0; }

// Writes the first `count` of two words to each pixel of such a square.
void fill_square(address first, ivec2 square, uvec2 words, uint count) {
    uvec2 size = uvec2(FRAME.picture_columns, FRAME.picture_rows);
    uvec2 low = uvec2(square) * FRAME.enlargement;
    uvec2 high = min(low + FRAME.enlargement, size);
    for (uint y = low.y; y < high.y; ++y) {
        PixelWords row = PixelWords(element(first, y * size.x, 4 * count));
        for (uint x = low.x; x < high.x; ++x) {
            row.at[count * x] = words.x;
            if (count == 2) row.at[2 * x + 1] = words.y;
        }
    }
}

// `srgb` and `alpha` are from 0 to 1.
void store_pixel(ivec2 pixel, vec3 srgb, float alpha) {
    if (FRAME.pixel_format == RGB) {
        store_three_bytes(output_address(FRAME.pixels, pixel, 3), packUnorm4x8(vec4(srgb, 0.0)));
        return;
    }
    uint word = packUnorm4x8(vec4(KEEPS_ALPHA && FRAME.pixel_format == RGBA ? srgb : srgb.bgr, alpha));
    PixelWords words = PixelWords(output_address(FRAME.pixels, pixel, 4));
    if (is_enlarged()) fill_square(FRAME.pixels, pixel, uvec2(word), 1);
    else words.at[0] = word;
}

#endif
