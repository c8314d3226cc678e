// The sea is the sum of three square tiles that repeat: for swell, for waves and for ripples. Their sides
// have no common measure, so the sum does not repeat.
#pragma once
#include "maths.cuh"

constexpr int TILES = 3;

// In metres.
__device__ inline float tile_side(int tile) { return tile == 0 ? 263.0f : tile == 1 ? 47.3f : 9.7f; }

// The longest wave that a tile carries. Longer ones are on the tile before.
__device__ inline float longest_wave(int tile) { return tile == 0 ? 1e9f : tile_side(tile) / 5; }
