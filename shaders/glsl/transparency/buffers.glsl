// The memory in which transparent shapes are sorted and blended.
//
// The layers hold one band of the picture's rows. A head word says whether some sample has had more shapes than
// layers. Then come the layers from the nearest, each laid out as the visibility buffer is, and then the tails.
// `blend.comp` leaves them all as zeros.

#ifndef TRANSPARENCY_BUFFERS_GLSL
#define TRANSPARENCY_BUFFERS_GLSL

#include "raster/visibility.glsl"

bool is_in_band(int y) { return y >= FIRST_PIXEL.y && y <= LAST_PIXEL.y; }

// A piece with several views has one band.
address address_in_plane(uint plane, ivec2 pixel, uint bytes) {
    address first = element(element(FRAME.layers, 1, LAYERS_HEAD_BYTES), plane * FRAME.layer_pixels, 32);
    return pixel_address(first, ivec2(pixel.x, pixel.y - FIRST_PIXEL.y), bytes);
}

address layer_address(uint layer, ivec2 pixel) { return address_in_plane(layer, pixel, 8 * SAMPLE_COUNT); }

// A tail has eight sums. The first four are the optical thickness behind each sample's last layer. The rest are the
// pixel's weighted red, green and blue there, and their weight.
address tail_address(ivec2 pixel) { return address_in_plane(LAYERS, pixel, 32); }

// Such a thickness is minus the binary logarithm of the light that gets through, and is counted in these units.
const float THICKNESS_UNIT = 1.0 / 16384.0;

uint thickness_units(float opacity) { return uint(-log2(max(1.0 - opacity, 1e-4)) / THICKNESS_UNIT + 0.5); }
float opacity_of_thickness(uint units) { return 1.0 - exp2(-THICKNESS_UNIT * float(units)); }

// What all of a pixel's transparent shapes come to.
struct Blend {
    // Their part of its output.
    vec3 colour;
    // How much they hide of what each sample has behind them.
    vec4 opacities;
    // That of the nearest.
    float depth;
};

REFERENCE buffer BlendWords { uint at[BLEND_BYTES / 4]; };

void store_blend(ivec2 pixel, Blend blend) {
    BlendWords words = BlendWords(pixel_address(FRAME.blends, pixel, BLEND_BYTES));
    words.at[0] = floatBitsToUint(blend.depth);
    if (blend.depth == 0.0) return;
    words.at[1] = packHalf2x16(blend.colour.rg);
    words.at[2] = packHalf2x16(vec2(blend.colour.b, 0.0));
    words.at[3] = packHalf2x16(1.0 - blend.opacities.xy);
    words.at[4] = packHalf2x16(1.0 - blend.opacities.zw);
}

Blend blend_at(ivec2 pixel) {
    Blend blend = Blend(vec3(0.0), vec4(0.0), 0.0);
    if (!HAS_TRANSPARENCY || !given(FRAME.blends)) return blend;
    Words words = Words(pixel_address(FRAME.blends, pixel, BLEND_BYTES));
    blend.depth = uintBitsToFloat(words.at[0]);
    if (blend.depth == 0.0) return blend;
    blend.colour = vec3(unpackHalf2x16(words.at[1]), unpackHalf2x16(words.at[2]).x);
    blend.opacities = 1.0 - vec4(unpackHalf2x16(words.at[3]), unpackHalf2x16(words.at[4]));
    return blend;
}

#endif
