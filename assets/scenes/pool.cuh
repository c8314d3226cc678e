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

// The heights of the paving, and of the lawn that it stands on.
constexpr float DECK = 0.03f, LAWN = -0.1f;

// An instance's matrix, row by row.
struct Pose {
    float4 rows[4];
    __device__ float3 operator*(float3 p) const {
        auto times = [&](float4 row) { return row.x * p.x + row.y * p.y + row.z * p.z + row.w; };
        return vec(times(rows[0]), times(rows[1]), times(rows[2]));
    }
};

// The pose that takes a shape's axes to x, y and z.
__device__ inline Pose pose_from(float3 x, float3 y, float3 z, float3 at) {
    return {{{x.x, y.x, z.x, at.x}, {x.y, y.y, z.y, at.y}, {x.z, y.z, z.z, at.z}, {0, 0, 0, 1}}};
}

// A point, turned about y by so many right angles.
__device__ inline float3 turned(float3 p, int quarters) {
    for (int k = 0; k < quarters; ++k) p = vec(p.z, p.y, -p.x);
    return p;
}

// The pose that takes the cube [-1, 1]³ to an upright box with these half sizes, turned about its centre.
__device__ inline Pose box(float3 centre, float3 half, int quarters = 0) {
    const float3 x = turned(vec(half.x, 0, 0), quarters), z = turned(vec(0, 0, half.z), quarters);
    return pose_from(x, vec(0, half.y, 0), z, centre);
}
