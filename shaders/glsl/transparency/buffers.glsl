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
    // That of the nearest layer, and that of the furthest.
    float depth;
    float last_depth;
    // The opacity of the nearest, and that of the furthest with the tail.
    vec2 end_opacities;
};

const Blend NO_BLEND = Blend(vec3(0.0), vec4(0.0), 0.0, 0.0, vec2(0.0));

REFERENCE buffer BlendWords { uint at[BLEND_BYTES / 4]; };

void store_blend(ivec2 pixel, Blend blend) {
    BlendWords words = BlendWords(strip_address(FRAME.blends, pixel, BLEND_BYTES));
    words.at[0] = floatBitsToUint(blend.depth);
    if (blend.depth == 0.0) return;
    words.at[1] = packHalf2x16(blend.colour.rg);
    words.at[2] = packHalf2x16(vec2(blend.colour.b, 0.0)) | packUnorm4x8(vec4(0.0, 0.0, blend.end_opacities));
    words.at[3] = packUnorm2x16(blend.opacities.xy);
    words.at[4] = packUnorm2x16(blend.opacities.zw);
    words.at[5] = floatBitsToUint(blend.last_depth);
}

// Volumes and splats join the layers' blend.
const bool HAS_BLENDS = HAS_TRANSPARENCY || MEDIA != 0;

Blend blend_at(ivec2 pixel) {
    Blend blend = NO_BLEND;
    if (!HAS_BLENDS || !given(FRAME.blends)) return blend;
    Words words = Words(strip_address(FRAME.blends, pixel, BLEND_BYTES));
    blend.depth = uintBitsToFloat(words.at[0]);
    if (blend.depth == 0.0) return blend;
    blend.colour = vec3(unpackHalf2x16(words.at[1]), unpackHalf2x16(words.at[2]).x);
    blend.opacities = vec4(unpackUnorm2x16(words.at[3]), unpackUnorm2x16(words.at[4]));
    blend.last_depth = uintBitsToFloat(words.at[5]);
    blend.end_opacities = unpackUnorm4x8(words.at[2]).zw;
    return blend;
}

// The share of each sample that shows of what lies at a depth. Between the nearest layer and the furthest, any others
// are taken to be evenly spread.
vec4 share_through(Blend blend, float depth) {
    vec4 through_all = 1.0 - blend.opacities;
    if (depth >= blend.depth) return vec4(1.0);
    if (depth < blend.last_depth) return through_all;
    vec2 through_ends = max(1.0 - blend.end_opacities, 1e-4);
    vec4 through_others = clamp(through_all / (through_ends.x * through_ends.y), 1e-4, 1.0);
    vec3 ahead = vec3(distance_at(blend.depth), distance_at(depth), distance_at(blend.last_depth));
    float fraction = clamp((ahead.y - ahead.x) / max(ahead.z - ahead.x, 1e-30), 0.0, 1.0);
    return max(through_ends.x * exp2(fraction * log2(through_others)), through_all);
}

#endif
