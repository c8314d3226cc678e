// The waves, as a spectrum. Each has a random size and phase, and runs at the speed of its length in deep water.
#include "ocean.cuh"

constexpr float GRAVITY = 9.81f;

__device__ inline int frequency(int index, int n) { return index < n / 2 ? index : index - n; }

// A wave's seed follows from its frequency, so a smaller n gives the same sea with fewer ripples.
__global__ void sow(float2* seeds, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, tile = blockIdx.z;
    if (i < n && j < n) seeds[(tile * n + j) * n + i] = bell(frequency(i, n) + 8191 * frequency(j, n), 2 * tile);
}

__device__ inline float2 times(float2 a, float re, float im) { return make_float2(a.x * re - a.y * im, a.x * im + a.y * re); }

__global__ void evolve(float2* height_and_shear, float2* shift, float2* slope, float2* stretch, const float2* seeds, int n,
                       float wind, float direction, float height, float chop, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, tile = blockIdx.z;
    if (i >= n || j >= n) return;
    int at = (tile * n + j) * n + i;
    float spacing = 2 * PI / tile_side(tile), kx = spacing * frequency(i, n), kz = spacing * frequency(j, n), k = sqrtf(kx * kx + kz * kz);
    float2 h = make_float2(0, 0);
    bool is_own = k * longest_wave(tile) >= 2 * PI && (tile + 1 == TILES || k * longest_wave(tile + 1) < 2 * PI);
    if (is_own && i != n / 2 && j != n / 2) {
        // Pierson and Moskowitz's spectrum of a sea under a steady wind, less the ripples that a mesh cannot show.
        float peak = 0.77f * GRAVITY / (wind * wind), energy = 0.00405f / (k * k * k * k) * expf(-1.25f * peak * peak / (k * k) - k / 60);
        float downwind = (kx * sinf(direction) + kz * cosf(direction)) / k, phase = sqrtf(GRAVITY * k) * time;
        // Most of it runs downwind; the square of that share sums to 1.73 round the compass. A seed and its opposite
        // each have a variance of 2, and the inverse transform divides by n².
        auto size = [&](float along) { return height * n * n * spacing * (0.08f + 0.23f * (1 + along) * (1 + along)) * sqrtf(energy / (4 * 1.73f)); };
        float2 ahead = times(seeds[at], cosf(phase), -sinf(phase));
        float2 back = times(seeds[(tile * n + (n - j) % n) * n + (n - i) % n], cosf(phase), -sinf(phase));
        h = make_float2(size(downwind) * ahead.x + size(-downwind) * back.x, size(downwind) * ahead.y - size(-downwind) * back.y);
    }
    // Water moves towards each crest. `stretch` and the shear are the derivatives of that shift.
    float lean = chop / max(k, 1e-6f);
    height_and_shear[at] = times(h, 1, -kx * kz * lean);
    shift[at] = times(h, -kz * lean, kx * lean);
    slope[at] = times(h, -kz, kx);
    stretch[at] = times(h, -kx * kx * lean, -kz * kz * lean);
}

// How hard the water here has lately been squeezed. Foam forms where that is much, and so trails behind a crest.
__global__ void remember_crests(float* squeezed, const float2* stretch, int count, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) squeezed[i] = max(-stretch[i].x - stretch[i].y, squeezed[i] - 0.16f * dt);
}
