#version 460
#extension GL_GOOGLE_include_directive : require
// Additive points, on a device without 64-bit atomics. The addition that wraps a sum's low word carries into
// its high word, so the sums end the same in any order.

#include "fit/watch.glsl"
#include "raster/visibility.glsl"

REFERENCE buffer SumWords { uint at[]; };

void add_to_sum(address pixel, uint channel, float amount) {
    SumWords sums = SumWords(pixel);
    uint high = uint(amount / 4294967296.0);
    uint low = uint(amount - float(high) * 4294967296.0);
    uint before = atomicAdd(sums.at[2 * channel], low);
    high += uint(before + low < low);
    if (high != 0) atomicAdd(sums.at[2 * channel + 1], high);
}

#include "raster/additive_points.glsl"
