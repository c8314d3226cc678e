// All-pairs gravity with shared-memory tiles, and a leapfrog integrator. A body's w is its mass.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_runtime.h>
#include <math_constants.h>

namespace cg = cooperative_groups;

#ifndef TILE
#define TILE 256
#endif

struct Physics {
    float gravity;
    float softening;
};
__constant__ Physics physics;

struct Totals {
    double energy, kinetic, angular_momentum;
};

struct Galaxy {
    float3 centre, velocity;
    float tilt;
};

// A disc round a heavy centre, in circular orbits. `noise` is uniform from 0 to 1.
__global__ void make_galaxy(float4* bodies, float4* velocities, const float3* noise, int count, Galaxy galaxy) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const float core = 0.7f, disc = 0.3f, share = noise[i].x;
    const float r = i == 0 ? 0.0f : 0.06f + 0.3f * share + 0.34f * share * share * share;
    const float soft = r * r + physics.softening * physics.softening;
    const float speed = r * sqrtf(physics.gravity * (core + disc * share) / (soft * sqrtf(soft)));
    const float height = 0.05f * r * (noise[i].z - 0.5f);
    float s, c, st, ct;
    sincosf(2.0f * CUDART_PI_F * noise[i].y, &s, &c);
    sincosf(galaxy.tilt, &st, &ct);
    const float3 p = galaxy.centre, v = galaxy.velocity;
    bodies[i] = make_float4(p.x + r * c, p.y + height * ct - r * s * st, p.z + height * st + r * s * ct, i == 0 ? core : disc / (count - 1));
    velocities[i] = make_float4(v.x - speed * s, v.y - speed * c * st, v.z + speed * c * ct, 1.0f - share);
}

// Gives each body's acceleration, and in w the potential where it is.
template <typename Real>
__global__ void __launch_bounds__(TILE) accelerate(float4* __restrict__ fields, const float4* __restrict__ bodies, int n) {
    __shared__ float4 tile[TILE];
    cg::thread_block block = cg::this_thread_block();
    const int i = blockIdx.x * TILE + threadIdx.x;
    const float4 own = bodies[min(i, n - 1)];
    const float soft = physics.softening * physics.softening;
    Real x = 0, y = 0, z = 0, potential = 0;
    for (int first = 0; first < n; first += TILE) {
        tile[threadIdx.x] = first + threadIdx.x < n ? bodies[first + threadIdx.x] : make_float4(0, 0, 0, 0);
        block.sync();
#pragma unroll 8
        for (int j = 0; j < TILE; ++j) {
            const float4 other = tile[j];
            const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + soft);
            const float depth = first + j == i ? 0.0f : other.w * inverse, pull = depth * inverse * inverse;
            x += dx * pull, y += dy * pull, z += dz * pull, potential -= depth;
        }
        block.sync();
    }
    const float g = physics.gravity;
    if (i < n) fields[i] = make_float4(g * x, g * y, g * z, g * potential);
}

extern "C" __global__ void kick_and_drift(float4* bodies, float4* velocities, const float4* fields, int n, float kick, float drift) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 p = bodies[i], v = velocities[i];
    v.x += fields[i].x * kick, v.y += fields[i].y * kick, v.z += fields[i].z * kick;
    p.x += v.x * drift, p.y += v.y * drift, p.z += v.z * drift;
    bodies[i] = p, velocities[i] = v;
}

__global__ void measure(Totals* totals, const float4* bodies, const float4* velocities, const float4* fields, int n) {
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());
    double kinetic = 0, potential = 0, spin = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        const float4 p = bodies[i], v = velocities[i];
        kinetic += 0.5 * p.w * (v.x * v.x + v.y * v.y + v.z * v.z);
        potential += 0.5 * p.w * fields[i].w;
        spin += (double)p.w * (p.x * v.z - p.z * v.x);
    }
    kinetic = cg::reduce(warp, kinetic, cg::plus<double>());
    potential = cg::reduce(warp, potential, cg::plus<double>());
    spin = cg::reduce(warp, spin, cg::plus<double>());
    if (warp.thread_rank() == 0) {
        atomicAdd(&totals->energy, kinetic + potential);
        atomicAdd(&totals->kinetic, kinetic);
        atomicAdd(&totals->angular_momentum, spin);
    }
}

// A post kernel: it darkens the picture's corners, as a telescope's lens does.
__global__ void vignette(float4* picture, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float u = 2 * (x + 0.5f) / width - 1, v = 2 * (y + 0.5f) / height - 1;
    float kept = 1 - 0.15f * (u * u + v * v) * (u * u + v * v);
    float4& pixel = picture[y * width + x];
    pixel.x *= kept, pixel.y *= kept, pixel.z *= kept;
}
