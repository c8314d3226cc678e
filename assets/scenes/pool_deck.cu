// The stonework, made once: one bevelled block, and a pose of it for each slab and each stone of the wall.
#include "pool.cuh"

// The block is a top, four bevels and four sides. Each thread makes a corner of their 18 triangles.
__global__ void shape_block(float3* positions, float2* uv) {
    const int face = threadIdx.x / 6, order[6] = {0, 1, 2, 0, 2, 3}, corner = order[threadIdx.x % 6];
    // Half widths and heights of the top's edge, the bevel's lower edge and the foot.
    const float2 levels[3] = {{0.95f, 1}, {1, 0.88f}, {1, -1}};
    const bool is_top = face == 8;
    const float2 level = levels[is_top ? 0 : face / 4 + corner / 2];
    const float3 at = turned(vec(level.x, level.y, level.x), is_top ? corner : face % 4 + (corner == 1 || corner == 2));
    positions[threadIdx.x] = at;
    const float across = is_top || face % 2 ? at.x : at.z, up = is_top ? at.z : at.y;
    uv[threadIdx.x] = make_float2(0.5f + 0.5f * across, 0.5f + 0.5f * up);
}

// The block's texture: clouds of noise at five scales, and pores.
__global__ void paint_grain(float3* grain, int side) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= side || j >= side) return;
    float shade = 0.5f;
    for (int k = 0; k < 5; ++k) shade += 0.17f * noise((2 << k) * float(i) / side, (4 << k) * float(j) / side, k);
    grain[j * side + i] = vec(1, 1, 1) * (shade - 0.3f * ramp(0.97f, 1, chance(i, j)));
}

// Rings of slabs round the water. The first is the coping, which is paler and higher. The poses over the water
// stay as zeros, which draw nothing.
__global__ void lay_deck(Pose* poses, float3* colours, int slabs) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= slabs || j >= slabs) return;
    const float side = 0.198f, x = (i - slabs / 2 + 0.5f) * side, z = (j - slabs / 2 + 0.5f) * side;
    const int ring = int(fmaxf(fabsf(x), fabsf(z)) / side) - 5;
    if (ring < 0) return;
    const float top = DECK + (ring == 0 ? 0.025f : 0) + 0.002f * chance(i, j);
    const float3 half = vec(0.495f * side, 0.5f * (top - LAWN), 0.495f * side);
    poses[j * slabs + i] = box(vec(x, top - half.y, z), half, int(4 * chance(i, j + slabs)));
    colours[j * slabs + i] = ring == 0 ? blend(vec(0.46f, 0.37f, 0.26f), vec(0.60f, 0.50f, 0.37f), chance(j, i))
                                       : blend(vec(0.21f, 0.10f, 0.055f), vec(0.36f, 0.19f, 0.10f), chance(j, i));
}

// A block of threads builds each wall, with a row for each course of stones. Their poses start at `first`.
__global__ void build_walls(Pose* poses, float3* colours, int first) {
    const int along = threadIdx.x, course = threadIdx.y, wall = blockIdx.x;
    const int i = first + (wall * blockDim.y + course) * blockDim.x + along;
    const bool is_cap = course == blockDim.y - 1;
    const float reach = 3.15f, thickness = 0.07f, rise = 0.13f, length = 2 * reach / blockDim.x;
    // The courses reach into the corners by turns, which staggers their joints.
    const float x = (along + 0.5f) * length - reach + (course % 2 ? thickness : -thickness);
    const float3 half = is_cap ? vec(0.495f * length, 0.025f, thickness + 0.02f)
                               : vec(0.495f * length, 0.5f * rise, thickness + 0.006f * chance(i, 0));
    poses[i] = box(turned(vec(x, LAWN + course * rise + half.y, reach), wall), half, wall);
    colours[i] = blend(vec(0.36f, 0.28f, 0.20f), vec(0.58f, 0.49f, 0.37f), is_cap ? 1 : chance(i, 1));
}
