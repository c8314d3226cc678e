// A whole program, as people write them for nvcc. A scene runs its kernels, and none of its host code.
#include <cooperative_groups.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <stdexcept>

#include "springs.h"

#define CHECK(call) if (cudaError_t status = call) throw std::runtime_error(cudaGetErrorString(status))
#define LAUNCH(kernel, ...) kernel<<<1, 64, 256>>>(__VA_ARGS__)

namespace sim { __constant__ Physics physics; }
static __constant__ int scale;
namespace { __device__ float offset; }

struct Greeter { Greeter() { std::cout << "host code ran\n"; } } greeter;
thrust::device_vector<Body> chain(64);

__global__ void start(Body* bodies) {
    const int i = cooperative_groups::this_grid().thread_rank();
    bodies[i] = {make_float3(i, 0, 0), 0, i};
}

// The function that launches it has its name.
template <class Real> __global__ void __launch_bounds__(64) advance(Body* bodies, Real dt) {
    extern __shared__ float places[];
    Body& body = bodies[threadIdx.x];
    places[threadIdx.x] = body.place.x;
    cooperative_groups::this_thread_block().sync();
    body.speed += sim::physics.stiffness * (places[(threadIdx.x + 1) % 64] - body.place.x) * dt;
}
template <class Real> void advance(Real dt) { LAUNCH(advance<Real>, thrust::raw_pointer_cast(chain.data()), dt); }

__device__ __noinline__ float modulus(float x, float y) { return abs(thrust::complex<float>(x, y)); }

__global__ void mix(float* out, Physics own, cudaTextureObject_t ramp) {
    std::array<int, 3> keys = {7, scale, 2};
    thrust::sort(thrust::seq, keys.data(), keys.data() + 3);
    out[0] = 100 * keys[0] + 10 * keys[1] + keys[2];
    out[1] = modulus(3, own.stiffness) + offset;
    out[2] = std::max<float>(own.pull[1], -1) + tex1D<float>(ramp, 1.0f);
#if defined(__CUDA_ARCH__) && defined(__CUDACC__) && !defined(__CUDACC_RTC__)
    out[3] = CUDART_VERSION / 1000 == __CUDACC_VER_MAJOR__;
#endif
}

// No step reaches these, so they may do what a step cannot.
__device__ void elsewhere();
__global__ void unused(Body* bodies) {
    asm volatile("membar.gl;");
    elsewhere();
    start << <1, 64 >> > (bodies);
}

int main() {
    auto physics = std::make_shared<Physics>();
    CHECK(cudaMemcpyToSymbol(sim::physics, physics.get(), sizeof(Physics)));
    CHECK(cudaFuncSetAttribute(start, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
    start<<<dim3(1),
            dim3(64)>>>(thrust::raw_pointer_cast(chain.data()));
    advance(0.5f);
    thrust::device_vector<int> order(64);
    thrust::sort(order.begin(), order.end(), [] __host__ __device__(int a, int b) { return a > b; });
    std::cout << "host code ran" << std::endl;
}
