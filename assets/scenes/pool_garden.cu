// The garden, made once: a lawn, pots and plants. A plant's crown is a dark, stretched ball under many leaves.
#include "pool.cuh"

// The plants in pots come first, then the shrubs inside the walls. The rest are cypresses outside them.
constexpr int POTS = 4, SHRUBS = 44;

// Rings of grass, which dip under the water, are level in the garden and rise into hills beyond it.
__global__ void lay_lawn(float3* positions, float3* colours) {
    const float around = 2 * PI * blockIdx.x / (gridDim.x - 1), radius = 20.0f * threadIdx.x / (blockDim.x - 1);
    const float x = radius * cosf(around), z = radius * sinf(around), hill = noise(0.3f * x, 0.3f * z, 1);
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    positions[i] = vec(x, radius < 2 ? 3 * LAWN : LAWN + 1.1f * hill * ramp(7, 13, radius) * ramp(20, 15, radius), z);
    colours[i] = blend(vec(0.04f, 0.085f, 0.02f), vec(0.11f, 0.15f, 0.035f), noise(0.7f * x, 0.7f * z, 2));
}

// Two surfaces of revolution, with a thread for each vertex: a ball, and a pot from its foot over its rim.
__global__ void turn_ball_and_pot(float3* ball, float3* pot) {
    const float2 outline[] = {{0.09f, 0},      {0.125f, 0.09f}, {0.14f, 0.19f}, {0.155f, 0.195f},
                              {0.155f, 0.23f}, {0.135f, 0.23f}, {0.13f, 0.2f},  {0, 0.2f}};
    const float around = 2 * PI * threadIdx.x / (blockDim.x - 1), down = PI * threadIdx.y / (blockDim.y - 1);
    const float3 out = vec(cosf(around), 0, sinf(around));
    const int i = threadIdx.y * blockDim.x + threadIdx.x;
    ball[i] = out * sinf(down) + vec(0, cosf(down), 0);
    pot[i] = out * outline[threadIdx.y].x + vec(0, outline[threadIdx.y].y, 0);
}

// A leaf is a grid of 2×2 vertices, folded along its rib.
__global__ void shape_leaf(float3* positions) {
    const float3 outline[] = {{-0.55f, 0.2f, 0}, {0, 0, 1}, {0, 0, -1}, {0.55f, 0.2f, 0}};
    positions[threadIdx.x] = outline[threadIdx.x];
}

// The plants go to the garden's four sides in turn.
__global__ void place_plants(Pose* crowns, float3* pots) {
    const int i = threadIdx.x, side = i % 4;
    const float size = 0.8f + 0.4f * chance(i, 0);
    if (i < POTS) {
        pots[i] = turned(vec(1.55f, DECK, 1.5f), side);
        crowns[i] = box(pots[i] + vec(0, 0.35f, 0), vec(0.17f, 0.16f, 0.17f));
    } else if (i < POTS + SHRUBS) {
        const float x = blend(-2.8f, 2.8f, float(i - POTS - side) / SHRUBS);
        crowns[i] = box(turned(vec(x, 0.06f, 2.77f), side), vec(0.3f, 0.26f * size, 0.28f) * size, side);
    } else {
        const float x = blend(-4, 4, float(i - POTS - SHRUBS - side) / (blockDim.x - POTS - SHRUBS)) + chance(i, 1);
        crowns[i] = box(turned(vec(x, 0.3f, 3.8f + 1.5f * chance(i, 2)), side), vec(0.2f, 0.78f, 0.2f) * size);
    }
}

// A block of threads scatters each plant's leaves over its crown, and colours some as petals.
__global__ void grow_leaves(Pose* poses, float3* colours, const Pose* crowns) {
    const int plant = blockIdx.x, leaf = threadIdx.x, i = plant * blockDim.x + leaf;
    auto jitter = [&](int k) { return vec(chance(i, k), chance(i, k + 1), chance(i, k + 2)) * 2 - vec(1, 1, 1); };
    const bool is_cypress = plant >= POTS + SHRUBS, is_petal = !is_cypress && plant % 3 != 1 && chance(i, 8) < 0.22f;
    // A sunflower's spiral spreads them evenly, from the top to where the ground hides them.
    const float y = 1 - 1.65f * (leaf + 0.5f) / blockDim.x, radius = sqrtf(1 - y * y), angle = 2.4f * leaf;
    const float3 out = vec(radius * cosf(angle), y, radius * sinf(angle));
    const float3 at = crowns[plant] * (out * (is_petal ? 1.2f : 1.02f + 0.2f * chance(i, 6)));
    const float3 facing = unit(out + jitter(0) * 0.55f);
    const float3 across = unit(cross(facing, jitter(3) * 0.5f + vec(0, is_cypress ? 2 : 0.6f, 0)));
    const float size = is_cypress ? 0.07f : plant < POTS || is_petal ? 0.027f : 0.047f;
    poses[i] = pose_from(across * size, facing * size, cross(across, facing) * size, at);

    const float youth = chance(i, 7) * (0.5f + chance(plant, 3));
    const float3 green = blend(vec(0.04f, 0.11f, 0.025f), vec(0.16f, 0.27f, 0.045f), youth);
    const float3 petal = chance(plant, 4) < 0.6f ? vec(0.62f, 0.08f, 0.22f) : vec(0.7f, 0.6f, 0.62f);
    colours[i] = is_petal ? petal : green * (is_cypress ? 0.6f : 1);
}
