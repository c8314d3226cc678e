#pragma once

// From -1 to 1. Each `stream` is another sequence.
__device__ inline float chance(unsigned i, unsigned stream) {
    i = (i + 1) * 2654435761u + stream * 0x9e3779b9u;
    i = (i ^ i >> 16) * 0x7feb352du, i = (i ^ i >> 15) * 0x846ca68bu;
    return ((i ^ i >> 16) >> 8) / 8388608.0f - 1;
}
