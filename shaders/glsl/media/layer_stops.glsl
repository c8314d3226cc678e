// A pixel's transparent layers, as `blend.comp` hands them to the compositing pass: what they add at each of a few
// distances, from the nearest. A distance of 0 ends the list.

#ifndef LAYER_STOPS_GLSL
#define LAYER_STOPS_GLSL

#include "raster/visibility.glsl"

struct LayerStop {
    float ahead;
    // Its part of the pixel's output, and the share of the pixel that it takes.
    vec4 share;
};

const LayerStop NO_LAYER_STOP = LayerStop(0.0, vec4(0.0));

REFERENCE buffer LayerStopWords { uvec3 at[LAYER_STOPS]; };

LayerStopWords layer_stops_of(ivec2 pixel) {
    return LayerStopWords(strip_address(FRAME.media_buffers.layer_stops, pixel, LAYER_STOPS * LAYER_STOP_BYTES));
}

void store_layer_stop(ivec2 pixel, uint index, LayerStop stop) {
    LayerStopWords words = layer_stops_of(pixel);
    words.at[index] = uvec3(floatBitsToUint(stop.ahead), packHalf2x16(stop.share.rg), packHalf2x16(stop.share.ba));
}

LayerStop layer_stop_at(ivec2 pixel, uint index) {
    if (index >= LAYER_STOPS) return NO_LAYER_STOP;
    uvec3 words = layer_stops_of(pixel).at[index];
    return LayerStop(uintBitsToFloat(words.x), vec4(unpackHalf2x16(words.y), unpackHalf2x16(words.z)));
}

#endif
