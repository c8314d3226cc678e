// The pressure that leaves the air with no divergence, by multigrid V-cycles. Each level has half the cells of the last
// along each axis, and follows it in the buffers. Level 0 keeps its pressure, as the next frame's first guess.
#include "smoke.cuh"

struct Level {
    Box box;
    int first;
};

// A level that is too coarse to show the ball goes without it.
static __device__ Level level_of(Box box, int depth) {
    const int n = box.n >> depth;
    const float radius = depth > 0 && box.radius * n < 1.5f ? 0 : box.radius;
    return {{n, box.ball, radius}, int(16ll * (1ll * box.n * box.n * box.n - 1ll * n * n * n) / 7)};
}

struct Balance {
    // The air that would still leave the cell.
    float outflow;
    // How much more would for each unit of its pressure.
    float stiffness;
};

static __device__ __forceinline__ Balance balance(const float* pressure, const float* outflows, Level level, int3 at) {
    const int3 size = cells(level.box.n);
    const int own = level.first + index_in(size, at), row = size.x, plane = size.x * size.y;
    const float p = pressure[own], reach = level.box.radius + 1.0f / size.y;
    const float3 offset = centre_of(size.y, at) - level.box.ball;
    if (is_in(size - make_int3(2, 2, 2), at - make_int3(1, 1, 1)) && dot(offset, offset) > reach * reach) {
        const float around = pressure[own - 1] + pressure[own + 1] + pressure[own - row] + pressure[own + row] +
                             pressure[own - plane] + pressure[own + plane];
        return {outflows[own] + 6 * p - around, 6};
    }
    Balance sum = {outflows[own], 0};
#pragma unroll
    for (int side = 0; side < 6; ++side) {
        const int axis = side / 2;
        const int3 face = side % 2 ? at + step(axis) : at, other = side % 2 ? face : at - step(axis);
        const float weight = openness(level.box, face, axis) * pressure_gain(size.y, face, axis);
        sum.outflow += weight * (p - (is_in(size, other) ? pressure[level.first + index_in(size, other)] : 0));
        sum.stiffness += weight;
    }
    return sum;
}

// Relaxes the cell of this colour in a pair along x. On coarse levels, one that is nearly shut is held back.
static __device__ __forceinline__ void relax_pair(float* pressure, const float* outflows, Level level, int3 pair, int colour, float gain) {
    const int3 at = make_int3(2 * pair.x + (pair.y + pair.z + colour) % 2, pair.y, pair.z), size = cells(level.box.n);
    if (!is_in(size, at)) return;
    const Balance cell = balance(pressure, outflows, level, at);
    float& own = pressure[level.first + index_in(size, at)];
    own = cell.stiffness == 0 ? 0 : own - gain * cell.outflow / fmaxf(cell.stiffness, level.first == 0 ? 0 : 1);
}

__global__ void find_outflows(float* __restrict__ outflows, const float* __restrict__ velocity, Box box) {
    const int3 at = own_cell();
    if (!is_in(cells(box.n), at)) return;
    float sum = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
        const int3 next = at + step(axis);
        sum += openness(box, next, axis) * velocity[face_index(box.n, next, axis)] -
               openness(box, at, axis) * velocity[face_index(box.n, at, axis)];
    }
    outflows[index_in(cells(box.n), at)] = sum;
}

// One colour of a red-black Gauss-Seidel sweep.
__global__ void relax_level(float* pressure, const float* __restrict__ outflows, Box box, int depth, int colour) {
    relax_pair(pressure, outflows, level_of(box, depth), own_cell(), colour, 1.15f);
}

// Hands what is left over to the next level.
__global__ void coarsen(float* pressure, float* outflows, Box box, int depth) {
    const Level fine = level_of(box, depth), coarse = level_of(box, depth + 1);
    const int3 at = own_cell();
    if (!is_in(cells(coarse.box.n), at)) return;
    float sum = 0;
    for (int part = 0; part < 8; ++part)
        sum += balance(pressure, outflows, fine, at + at + make_int3(part % 2, part / 2 % 2, part / 4)).outflow;
    const int own = coarse.first + index_in(cells(coarse.box.n), at);
    outflows[own] = 0.5f * sum;
    pressure[own] = 0;
}

// One block solves the last level, by over-relaxation.
__global__ void solve_coarsest(float* pressure, const float* outflows, Box box, int depth) {
    const Level level = level_of(box, depth);
    const int n = level.box.n;
    for (int half = 0; half < 4 * n + 4; ++half) {
        for (int i = threadIdx.x; i < n * n * n; i += blockDim.x)
            relax_pair(pressure, outflows, level, make_int3(i % n, i / n % n, i / n / n), half % 2, 2 / (1 + 2.2f / (n + 1)));
        __syncthreads();
    }
}

// Adds the next level's correction.
__global__ void refine(float* pressure, Box box, int depth) {
    const Level fine = level_of(box, depth), coarse = level_of(box, depth + 1);
    const int3 at = own_cell();
    if (!is_in(cells(fine.box.n), at)) return;
    const int parent = index_in(cells(coarse.box.n), make_int3(at.x / 2, at.y / 2, at.z / 2));
    pressure[index_in(cells(fine.box.n), at) + fine.first] += pressure[coarse.first + parent];
}

__global__ void start_cycle(unsigned* unsettled, unsigned* cycles) {
    *unsettled = 0;
    ++*cycles;
}

// Asks for another cycle if any cell's volume would change by more than `tolerance` of itself in a second.
__global__ void judge_cycle(unsigned* unsettled, const float* pressure, const float* outflows, Box box, float tolerance) {
    const int3 at = own_cell();
    if (!is_in(cells(box.n), at)) return;
    if (fabsf(balance(pressure, outflows, level_of(box, 0), at).outflow) * box.n > tolerance) *unsettled = 1;
}

__global__ void project(float* __restrict__ velocity, const float* __restrict__ pushed, const float* __restrict__ pressure, Box box) {
    const int3 at = own_cell(), size = cells(box.n);
    if (!is_in(faces(box.n), at)) return;
    const auto pressure_at = [&](int3 cell) { return is_in(size, cell) ? pressure[index_in(size, cell)] : 0.0f; };
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
        if (!is_in(size + step(axis), at)) continue;
        const int own = face_index(box.n, at, axis);
        const float drop = pressure_at(at - step(axis)) - pressure_at(at);
        velocity[own] = openness(box, at, axis) == 0 ? 0 : pushed[own] + pressure_gain(box.n, at, axis) * drop;
    }
}
