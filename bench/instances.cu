#include "random.cuh"

// A position, and a quaternion x, y, z, w.
struct Pose { float position[3], rotation[4]; };

// A torus. Each block makes one circle of its tube.
__global__ void shape_ring(float3* positions, float3* normals, uint3* triangles, float radius) {
    const float u = 6.2831853f * blockIdx.x / gridDim.x, v = 6.2831853f * threadIdx.x / blockDim.x;
    const float3 normal = make_float3(cosf(u) * cosf(v), sinf(u) * cosf(v), sinf(v));
    const float spine = 0.7f * radius, tube = 0.3f * radius;
    auto vertex = [](unsigned around, unsigned across) {
        return (blockIdx.x + around) % gridDim.x * blockDim.x + (threadIdx.x + across) % blockDim.x;
    };
    const unsigned i = vertex(0, 0);
    positions[i] = make_float3(spine * cosf(u) + tube * normal.x, spine * sinf(u) + tube * normal.y, tube * normal.z);
    normals[i] = normal;
    triangles[2 * i] = make_uint3(i, vertex(1, 0), vertex(1, 1));
    triangles[2 * i + 1] = make_uint3(i, vertex(1, 1), vertex(0, 1));
}

// The rings lie in no order, in a part of the camera's frustum.
__global__ void tumble(Pose* poses, float* shades, unsigned n, float time) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float z = 0.5f * chance(i, 2), half_height = 0.33f * (3 - z);
    const float angle = 3 * chance(i, 3) + time, sine = sinf(angle);
    poses[i] = {{16.0f / 9 * half_height * chance(i, 0), half_height * chance(i, 1), z},
                {sine * chance(i, 4), sine * chance(i, 5), sine * chance(i, 6), cosf(angle)}};
    shades[i] = 2 * z;
}
