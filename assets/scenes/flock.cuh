// What the flock's kernels share. Lengths are in metres, and y is up.
#pragma once

#include "maths.cuh"

struct Bird {
    float3 position, velocity;
    float3 lift;  // the way that its back faces, which leans into a turn
    float fear;   // from 0 to 1
    float beat;   // the phase of its wings, in radians
};

// The grid in which birds find their neighbours. It repeats through all space, so no bird can leave it.
struct Grid {
    float sight;  // how far a bird sees, and the width of a cell
    int bits;     // it has 2^bits cells a side
};

// Sums over the birds that one bird sees. Each is weighted, from 1 beside it to 0 at the limit of its sight.
struct Neighbours {
    float weight;
    float3 offset, velocity;
    float3 crowding;  // of unit vectors away from them, with the weights cubed
    float fear;
};

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
