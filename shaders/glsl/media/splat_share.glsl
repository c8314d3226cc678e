// The splats' share of a pixel. Splats were fitted to photographs by blending their stored sRGB values, so they blend so
// with each other and with what is behind them. Layers and volumes that are in front of them blend in linear light.

#ifndef SPLAT_SHARE_GLSL
#define SPLAT_SHARE_GLSL

#include "colours.glsl"
#include "raster/visibility.glsl"

// Each is a colour that has been multiplied by its share of the pixel, and that share.
struct SplatShare {
    // In sRGB.
    vec4 splats;
    // In linear light.
    vec4 in_front;
};

layout(buffer_reference, buffer_reference_align = 16, scalar) buffer SplatShareWords { uvec4 it; };

address splat_share_address(ivec2 pixel) {
    return strip_address(FRAME.media_buffers.splat_shares, pixel, SPLAT_SHARE_BYTES);
}

void store_splat_share(ivec2 pixel, SplatShare share) {
    SplatShareWords words = SplatShareWords(splat_share_address(pixel));
    words.it = uvec4(packHalf2x16(share.splats.rg), packHalf2x16(share.splats.ba), packHalf2x16(share.in_front.rg),
                     packHalf2x16(share.in_front.ba));
}

SplatShare splat_share_at(ivec2 pixel) {
    uvec4 words = SplatShareWords(splat_share_address(pixel)).it;
    return SplatShare(vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)),
                      vec4(unpackHalf2x16(words.z), unpackHalf2x16(words.w)));
}

// A pixel's linear colour, given the part of it that is behind the splats. Both are multiplied by their shares, and the
// whole pixel's is `alpha`.
vec3 with_splats(SplatShare share, vec3 behind, float alpha) {
    if (share.splats.a == 0.0) return behind + share.in_front.rgb;
    float rest = max(alpha - share.in_front.a - share.splats.a, 0.0);
    vec3 srgb = share.splats.rgb + rest * srgb_from_linear(behind / max(rest, 1e-3));
    float both = share.splats.a + rest;
    return share.in_front.rgb + both * linear_from_srgb(max(srgb / both, 0.0));
}

#endif
