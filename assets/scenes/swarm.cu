// Particles carried by Thomas's cyclic flow. Change something and save: the window picks it up, and they fly on.
#include <cuda_runtime.h>

__global__ void advance(float3* positions, float* speeds, int n, float friction, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 p = positions[i];
    float3 v = make_float3(sinf(p.y) - friction * p.x, sinf(p.z) - friction * p.y, sinf(p.x) - friction * p.z);
    positions[i] = make_float3(p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt);
    speeds[i] = sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
}
