#include "random.cuh"

__global__ void strew(float3* positions, unsigned n, unsigned tiny, float side) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i < tiny) side = 0.5f / 540;
    float x = 16.0f / 9 * chance(i, 0) - side / 3, y = chance(i, 1) - side / 3, z = 0.01f * chance(i, 2);
    for (int k = 0; k < 3; ++k) positions[3 * i + k] = make_float3(x + side * (k == 1), y + side * (k == 2), z);
}
