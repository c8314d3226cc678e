#ifndef COLLISIONS_CUH
#define COLLISIONS_CUH

#include <cuda_runtime.h>
#include <stdint.h>

// The box runs from -1 to 1. Its cells are as wide as a particle, so only neighbouring cells can touch.
struct Grid {
    int cells;
    const uint2* spans;  // by cell: its first particle, and one past its last
    const float4* positions;  // sorted by cell
    const float4* velocities;
};

struct World {
    float3 gravity;
    float radius, stiffness, damping, friction;
    bool has_walls;
    float3 ball;
    float ball_radius;
};
extern __constant__ World world;

__device__ int3 cell_of(float4 position, int cells);
__device__ uint32_t cell_number(int3 cell, int cells);

inline __device__ float3 xyz(float4 a) { return make_float3(a.x, a.y, a.z); }
inline __device__ float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
inline __device__ float3 operator-(float3 a, float3 b) { return make_float3(a.x - b.x, a.y - b.y, a.z - b.z); }
inline __device__ float3 operator*(float s, float3 a) { return make_float3(s * a.x, s * a.y, s * a.z); }
inline __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

#endif
