// What the pool's kernels share. The water covers [-1, 1]² and rests at height 0.
#pragma once
#include "maths.cuh"

struct Drop {
    float x, y, z;
    float landed;  // seconds since it hit the water
    float weight;  // 0 for a free slot
};

// The drops that hit the water in this frame.
constexpr int MOST_IMPACTS = 32;
struct Impacts {
    int count;
    float3 at[MOST_IMPACTS];  // x, z and weight
};
