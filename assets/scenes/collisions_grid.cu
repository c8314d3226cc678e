// A uniform grid, built by sorting the particles by their cells.
#include "collisions.cuh"

static __device__ int along(float x, int cells) { return min(max(__float2int_rd(0.5f * (x + 1.0f) * cells), 0), cells - 1); }

__device__ int3 cell_of(float4 p, int cells) { return make_int3(along(p.x, cells), along(p.y, cells), along(p.z, cells)); }

__device__ uint32_t cell_number(int3 cell, int cells) { return (cell.z * cells + cell.y) * cells + cell.x; }

__global__ void number_cells(uint32_t* numbers, uint32_t* order, const float4* positions, int n, int cells) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) numbers[i] = cell_number(cell_of(positions[i], cells), cells), order[i] = i;
}

// After the sort: notes where each cell's run starts and ends, and copies the particles into that order.
__global__ void gather(uint2* spans, float4* sorted_positions, float4* sorted_velocities, const uint32_t* numbers,
                       const uint32_t* order, const float4* positions, const float4* velocities, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i == 0 || numbers[i - 1] != numbers[i]) spans[numbers[i]].x = i;
    if (i == n - 1 || numbers[i + 1] != numbers[i]) spans[numbers[i]].y = i + 1;
    sorted_positions[i] = positions[order[i]];
    sorted_velocities[i] = velocities[order[i]];
}
