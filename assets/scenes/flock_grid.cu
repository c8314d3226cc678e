// Finds each bird's neighbours through a uniform grid, built by sorting the birds by their cells.
#include "flock.cuh"

__device__ inline int3 cell_of(float3 p, float sight) {
    return make_int3(__float2int_rd(p.x / sight), __float2int_rd(p.y / sight), __float2int_rd(p.z / sight));
}

__device__ inline unsigned cell_number(int x, int y, int z, int bits) {
    const unsigned mask = (1u << bits) - 1;
    return ((z & mask) << bits | (y & mask)) << bits | (x & mask);
}

__global__ void number_cells(unsigned* numbers, unsigned* order, const Bird* birds, int n, Grid grid) {
    const int i = thread_number();
    if (i >= n) return;
    const int3 cell = cell_of(birds[i].position, grid.sight);
    numbers[i] = cell_number(cell.x, cell.y, cell.z, grid.bits);
    order[i] = i;
}

// After the sort: notes where each cell's run starts and ends, and copies the birds into that order.
__global__ void gather(uint2* spans, Bird* sorted, const unsigned* numbers, const unsigned* order,
                       const Bird* birds, int n) {
    const int i = thread_number();
    if (i >= n) return;
    if (i == 0 || numbers[i - 1] != numbers[i]) spans[numbers[i]].x = i;
    if (i == n - 1 || numbers[i + 1] != numbers[i]) spans[numbers[i]].y = i + 1;
    sorted[i] = birds[order[i]];
}

// Threads take the birds in sorted order, so that those of a warp read the same cells.
__global__ void look_around(Neighbours* neighbours, const Bird* sorted, const uint2* spans, const unsigned* order,
                            int n, Grid grid) {
    const int i = thread_number();
    if (i >= n) return;
    const float3 own = sorted[i].position;
    const int3 cell = cell_of(own, grid.sight);
    Neighbours sums = {};
    for (int k = 0; k < 27; ++k) {
        const int x = cell.x + k % 3 - 1, y = cell.y + k / 3 % 3 - 1, z = cell.z + k / 9 - 1;
        const uint2 span = spans[cell_number(x, y, z, grid.bits)];
        for (unsigned j = span.x; j < span.y; ++j) {
            const float3 offset = sorted[j].position - own;
            const float weight = 1 - dot(offset, offset) / (grid.sight * grid.sight);
            if (weight <= 0 || j == i) continue;
            sums.weight += weight;
            sums.offset = sums.offset + offset * weight;
            sums.velocity = sums.velocity + sorted[j].velocity * weight;
            sums.crowding = sums.crowding - unit(offset) * (weight * weight * weight);
            sums.fear += sorted[j].fear * weight;
        }
    }
    neighbours[order[i]] = sums;
}
