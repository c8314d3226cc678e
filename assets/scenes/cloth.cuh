// What the cloth's kernels share, in metres. The floor is at height 0, and the wind blows along x.
#pragma once
#include "maths.cuh"

constexpr float SIDE = 2.6f, BALL_RADIUS = 0.6f;

// The cloth's first row is fixed to a rail, which runs along z.
constexpr float RAIL_X = -1.2f, RAIL_HEIGHT = 1.55f, RAIL_REACH = 1.15f;

__device__ inline float3 ball_centre() { return vec(-0.05f, BALL_RADIUS, 0.15f); }

// The nearest point that is `gap` clear of the ball and the floor.
__device__ inline float3 outside(float3 p, float gap) {
    float3 out = p - ball_centre();
    if (length(out) < BALL_RADIUS + gap) p = ball_centre() + unit(out) * (BALL_RADIUS + gap);
    return vec(p.x, max(p.y, gap), p.z);
}
