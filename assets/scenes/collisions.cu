// Grains as soft spheres of unit mass: a spring and a damper at each contact, with friction.
#include <math.h>

#include "collisions.cuh"

__constant__ World world;

// A block of grains in one corner. A position's w is its layer, for colour. `velocities` hold noise from -1 to 1.
__global__ void stack(float4* positions, float4* velocities, int side) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= side * side * side) return;
    const float3 place = make_float3(i % side, i / side % side, i / (side * side)), noise = xyz(velocities[i]);
    const float3 p = make_float3(-0.95f, -0.9f, -0.95f) + world.radius * (2.2f * place + 0.1f * noise);
    positions[i] = make_float4(p.x, p.y, p.z, place.y / (side - 1));
    velocities[i] = make_float4(0.1f * noise.x, 0.1f * noise.y, 0.1f * noise.z, 0);
}

// The force on a grain that is `apart` from another thing and moves at `relative` to it. They touch within `reach`.
__device__ float3 contact(float3 apart, float3 relative, float reach) {
    const float squared = dot(apart, apart);
    if (squared >= reach * reach || squared == 0) return make_float3(0, 0, 0);
    const float distance = sqrtf(squared);
    const float3 normal = (1 / distance) * apart, sliding = relative - dot(relative, normal) * normal;
    const float push = fmaxf(world.stiffness * (reach - distance) - world.damping * dot(relative, normal), 0);
    const float drag = fminf(world.friction * push * rsqrtf(dot(sliding, sliding) + 1e-12f), world.damping);
    return push * normal - drag * sliding;
}

__device__ void bounce(float& x, float& v) {
    const float wall = 1 - world.radius;
    if (fabsf(x) > wall) x = copysignf(wall, x), v = -0.3f * copysignf(v, x);
}

__global__ void collide(float4* positions, float4* velocities, const uint32_t* order, Grid grid, int n, float dt) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float4 own = grid.positions[i];
    const int3 cell = cell_of(own, grid.cells);
    float3 p = xyz(own), v = xyz(grid.velocities[i]), force = world.gravity;
    for (int z = max(cell.z - 1, 0); z <= min(cell.z + 1, grid.cells - 1); ++z)
        for (int y = max(cell.y - 1, 0); y <= min(cell.y + 1, grid.cells - 1); ++y)
            for (int x = max(cell.x - 1, 0); x <= min(cell.x + 1, grid.cells - 1); ++x) {
                const uint2 span = grid.spans[cell_number(make_int3(x, y, z), grid.cells)];
                for (uint32_t j = span.x; j < span.y; ++j)
                    force = force + contact(p - xyz(grid.positions[j]), v - xyz(grid.velocities[j]), 2 * world.radius);
            }
    if (world.ball_radius > 0) force = force + contact(p - world.ball, v, world.ball_radius + world.radius);
    v = v + dt * force;
    p = p + dt * v;
    if (world.has_walls) bounce(p.x, v.x), bounce(p.y, v.y), bounce(p.z, v.z);
    positions[order[i]] = make_float4(p.x, p.y, p.z, own.w);
    velocities[order[i]] = make_float4(v.x, v.y, v.z, 0);
}

// The ball, the floor's four corners, and the box's twelve edges.
__global__ void place_props(float3* ball, float3* floor, float3* edges) {
    const int end = threadIdx.x, axis = end / 8;
    float at[3];
    for (int k = 0; k < 3; ++k) at[(axis + k) % 3] = end >> k & 1 ? 1 : -1;
    edges[end] = make_float3(at[0], at[1] > 0 ? -0.55f : -1, at[2]);
    if (end < 4) floor[end] = make_float3(end & 1 ? 1 : -1, -1, end & 2 ? 1 : -1);
    if (end == 0) *ball = world.ball;
}
