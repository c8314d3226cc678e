#include "random.cuh"

__global__ void scatter(float3* positions, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) positions[i] = make_float3(chance(i, 0), 0.5f * chance(i, 1), chance(i, 2));
}

// Each height turns about the vertical at its own rate.
__global__ void swirl(float3* positions, unsigned n, float dt) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 p = positions[i];
    float sine, cosine;
    __sincosf(dt * p.y, &sine, &cosine);
    positions[i] = make_float3(cosine * p.x - sine * p.z, p.y, sine * p.x + cosine * p.z);
}
