// The water. Its height h obeys the damped wave equation h'' = c²∇²h - k·h', stepped by symplectic
// Euler: one kernel updates every velocity and the next every height, so neither needs a second buffer.
#include "pool.cuh"

constexpr float DEPTH = 0.32f;

// A thread's cell of the n×n grid.
struct Cell {
    int i, j, n;
    __device__ Cell(int n)
        : i(blockIdx.x * blockDim.x + threadIdx.x), j(blockIdx.y * blockDim.y + threadIdx.y), n(n) {}
    __device__ bool outside() const { return i >= n || j >= n; }
    __device__ int index() const { return j * n + i; }
    __device__ float spacing() const { return 2.0f / (n - 1); }
    __device__ float x() const { return i * spacing() - 1; }
    __device__ float z() const { return j * spacing() - 1; }
    // Past a wall a cell sees itself, which makes waves reflect and keeps the volume of water.
    __device__ float near(const float* field, int di, int dj) const {
        return field[min(max(j + dj, 0), n - 1) * n + min(max(i + di, 0), n - 1)];
    }
    // The Laplacian, times the spacing squared.
    __device__ float bend(const float* field) const {
        return near(field, -1, 0) + near(field, 1, 0) + near(field, 0, -1) + near(field, 0, 1) - 4 * field[index()];
    }
};

// Rings from drops that fell before the first frame, so that it is already raining.
__global__ void start_ripples(float* height, float* velocity, int n, float speed, float strength) {
    Cell cell(n);
    if (cell.outside()) return;
    const float wavenumber = fminf(95, 0.9f / cell.spacing());
    float h = 0, v = 0;
    for (int drop = 0; drop < 18; ++drop) {
        float radius = 0.05f + 0.028f * drop;
        float distance = hypotf(cell.x() - 1.8f * (chance(drop, 1) - 0.5f), cell.z() - 1.8f * (chance(drop, 2) - 0.5f));
        float phase = wavenumber * (distance - radius);
        if (fabsf(phase) > 16) continue;
        float envelope = strength * 0.004f * expf(-4.5f * radius - 0.035f * phase * phase);
        h += envelope * sinf(phase);
        v -= envelope * speed * wavenumber * (cosf(phase) - 0.07f * phase * sinf(phase));
    }
    height[cell.index()] = h;
    velocity[cell.index()] = v;
}

// A drop leaves a dent ringed by ridges. The shape is the Laplacian of a bump, applied twice, so it
// adds no water and has only the short waves that make rings.
__global__ void splash(float* height, const Impacts* impacts, int n, float strength) {
    Cell cell(n);
    if (cell.outside()) return;
    const float radius = fmaxf(0.034f, 3.5f * cell.spacing());
    for (int k = 0; k < impacts->count; ++k) {
        float3 impact = impacts->at[k];
        float dx = (cell.x() - impact.x) / radius, dz = (cell.z() - impact.y) / radius, s = dx * dx + dz * dz;
        if (s < 20) height[cell.index()] -= 0.026f * strength * impact.z * (1 - 2 * s + 0.5f * s * s) * expf(-s);
    }
}

__global__ void accelerate(float* velocity, const float* height, int n, float speed, float damping, float dt) {
    Cell cell(n);
    if (cell.outside()) return;
    // A wave may cross at most 0.7 of a cell in a step. Beyond that it slows instead of blowing up.
    float cells_a_second = min(speed / cell.spacing(), 0.7f / dt);
    float pushed = velocity[cell.index()] + dt * cells_a_second * cells_a_second * cell.bend(height);
    velocity[cell.index()] = pushed / (1 + damping * dt);
}

__global__ void advance(float* height, const float* velocity, int n, float dt) {
    Cell cell(n);
    if (!cell.outside()) height[cell.index()] += dt * velocity[cell.index()];
}

// A crest is a lens that gathers sunlight on the floor, and a trough spreads it.
__global__ void focus_sunlight(float* caustics, const float* height, int n) {
    Cell cell(n);
    if (cell.outside()) return;
    float area = 1 + 0.07f * cell.bend(height) / (cell.spacing() * cell.spacing());
    caustics[cell.index()] = 1.06f * rsqrtf(area * area + 0.12f);
}

__global__ void place_water(float3* positions, const float* height, int n) {
    Cell cell(n);
    if (!cell.outside()) positions[cell.index()] = make_float3(cell.x(), height[cell.index()], cell.z());
}

__device__ float sample(const float* field, int n, float x, float z) {
    float u = __saturatef(0.5f * x + 0.5f) * (n - 1), v = __saturatef(0.5f * z + 0.5f) * (n - 1);
    int i = min((int)u, n - 2), j = min((int)v, n - 2);
    const float *row = field + j * n + i, *next = row + n;
    float a = row[0] + (row[1] - row[0]) * (u - i), b = next[0] + (next[1] - next[0]) * (u - i);
    return a + (b - a) * (v - j);
}

// Glazed tiles, each its own shade, with joints as soft as the grid needs.
__device__ float3 tile_colour(float x, float y, float spacing) {
    const float tiles = 8;
    float u = (x + 2) * tiles, v = (y + 2) * tiles;
    float to_joint = 0.5f - fmaxf(fabsf(u - floorf(u) - 0.5f), fabsf(v - floorf(v) - 0.5f));
    float3 glaze = blend(vec(0.004f, 0.18f, 0.30f), vec(0.015f, 0.30f, 0.37f), chance((int)u, (int)v));
    return blend(vec(0.003f, 0.09f, 0.17f), glaze, ramp(0, 1.8f * spacing * tiles, to_joint));
}

// The colour that shows through each vertex. The ray from the eye is refracted there, and ends on the floor or a wall.
__global__ void look_through_water(float3* colours, const float* height, const float* caustics, int n, float3 eye) {
    Cell cell(n);
    if (cell.outside()) return;
    const float3 surface = vec(cell.x(), 0, cell.z()), view = unit(surface - eye);
    // Snell's law for small slopes: water's index is 4/3.
    const float ratio = 0.75f, bending = (1 - ratio) / (2 * cell.spacing());
    const float3 ray = vec(ratio * view.x + bending * (cell.near(height, 1, 0) - cell.near(height, -1, 0)),
                           -sqrtf(1 - ratio * ratio * (1 - view.y * view.y)),
                           ratio * view.z + bending * (cell.near(height, 0, 1) - cell.near(height, 0, -1)));
    auto to_wall = [](float from, float way) { return (1 - (way < 0 ? -from : from)) / (fabsf(way) + 1e-6f); };
    const float to_floor = -DEPTH / ray.y, to_x = to_wall(surface.x, ray.x), to_z = to_wall(surface.z, ray.z);
    const float distance = fminf(to_floor, fminf(to_x, to_z));
    const float3 hit = surface + ray * distance;
    const float3 tile = tile_colour(distance == to_x ? hit.y : hit.x, distance == to_z ? hit.y : hit.z, cell.spacing());
    // The sun is towards -x and -z, which displaces the caustics. The walls catch less of its light than the floor.
    const float sunlit = blend(0.2f, 0.9f, ramp(-0.02f, 0.02f, fminf(to_x, to_z) - to_floor));
    const float light = 0.15f + sunlit * sample(caustics, n, hit.x + 0.3f * hit.y, hit.z + 0.3f * hit.y);
    // The further the ray goes, the more it has the water's own blue.
    colours[cell.index()] = blend(tile * light, vec(0, 0.06f, 0.14f), 0.7f * distance);
}
