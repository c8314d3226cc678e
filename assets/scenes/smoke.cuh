// The box of air that the smoke's kernels share.
//
// It runs from (-1, 0, -1/2) to (1, 1, 1/2), in 2n × n × n cells. The floor is solid, the wind comes in on the left, and
// the other sides are open. Velocities are staggered: each axis has an array for the faces across it, with room for
// the last face. A *place* is in cells, with cell (0, 0, 0) centred on 0.
#pragma once

#include "maths.cuh"

struct Box {
    int n;
    float3 ball;
    float radius;
};

__device__ inline int3 operator+(int3 a, int3 b) { return make_int3(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ inline int3 operator-(int3 a, int3 b) { return make_int3(a.x - b.x, a.y - b.y, a.z - b.z); }
__device__ inline int3 step(int axis) { return make_int3(axis == 0, axis == 1, axis == 2); }
__device__ inline int along(int3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }
__device__ inline float along(float3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

__device__ inline int3 cells(int n) { return make_int3(2 * n, n, n); }
__device__ inline int3 faces(int n) { return make_int3(2 * n + 1, n + 1, n + 1); }
__device__ inline int index_in(int3 size, int3 at) { return (at.z * size.y + at.y) * size.x + at.x; }
__device__ inline bool is_in(int3 size, int3 at) {
    return unsigned(at.x) < size.x && unsigned(at.y) < size.y && unsigned(at.z) < size.z;
}

// The index of a cell's lower face across an axis.
__device__ inline int face_index(int n, int3 at, int axis) {
    return axis * (2 * n + 1) * (n + 1) * (n + 1) + index_in(faces(n), at);
}

__device__ inline int3 own_cell() {
    return make_int3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                     blockIdx.z * blockDim.z + threadIdx.z);
}

__device__ inline float3 place_of(int3 at) { return vec(at.x, at.y, at.z); }
__device__ inline float3 centre_of(int n, int3 at) {
    return (place_of(at) + vec(0.5f, 0.5f, 0.5f)) * (1.0f / n) - vec(1, 0, 0.5f);
}
__device__ inline float3 face_centre(int n, int3 at, int axis) { return centre_of(n, at) - place_of(step(axis)) * (0.5f / n); }

// The share of a cell's lower face that the ball leaves open. Slivers are shut, since they would slow the solve.
__device__ inline float openness(Box box, int3 at, int axis) {
    const float3 offset = face_centre(box.n, at, axis) - box.ball;
    const float reach = box.radius + 0.5f / box.n;
    if (box.radius == 0 || dot(offset, offset) >= reach * reach) return 1;
    const float share = 1 + (length(offset) - reach) * box.n;
    return share < 0.1f ? 0 : share;
}

// What the pressure's drop from the cell before is multiplied by on that face. It is 0 where the flow is given, and
// 2 on an open side, whose pressure of 0 is only half a cell away.
__device__ inline float pressure_gain(int n, int3 at, int axis) {
    const int place = along(at, axis);
    return place == 0 ? (axis == 2 ? 2 : 0) : place == along(cells(n), axis) ? 2 : 1;
}
