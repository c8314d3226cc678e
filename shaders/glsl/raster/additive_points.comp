#version 460
#extension GL_GOOGLE_include_directive : require
// Additive points, on a device with 64-bit atomics.

#include "fit/watch.glsl"
#include "raster/visibility.glsl"
#include "raster/atomics.glsl"

void add_to_sum(address pixel, uint channel, float amount) {
    Longs sums = Longs(pixel);
    atomicAdd(sums.at[channel], uint64_t(amount));
}

#include "raster/additive_points.glsl"
