// Cloth by position-based dynamics. Each short step moves the points freely, then pulls pairs of them back to
// their rest lengths. A pass takes pairs that share no point, so it needs no atomics.
#include "cloth.cuh"

constexpr float GAP = 0.015f;

// It starts as a pleated sheet that slopes from the rail towards the ball.
__global__ void hang(float3* points, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    const float rest = SIDE / (n - 1);
    const float3 down = unit(vec(1, -0.2f, 0)), up = vec(-down.y, down.x, 0);
    float3 p = vec(RAIL_X, RAIL_HEIGHT, 0) + down * (rest * j);
    for (int k = min(i, n / 2); k < max(i, n / 2); ++k) {
        float lean = 0.95f * cosf(10 * PI * (k + 0.5f) / (n - 1));
        p = p + (vec(0, 0, cosf(lean)) + up * sinf(lean)) * (i < n / 2 ? -rest : rest);
    }
    points[j * n + i] = p;
}

// Gusts and eddies that travel with the wind.
__global__ void blow(float3* air, const float3* points, int n, float wind, float gusts, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n * n) return;
    float3 p = points[i] * 1.3f - vec(3.5f * time, 0, 0);
    float3 eddy = vec(noise(p), noise(p + vec(0, 31, 0)), noise(p + vec(0, 0, 57))) - vec(0.5f, 0.5f, 0.5f);
    air[i] = (vec(1 + 0.45f * gusts * sinf(0.9f * time + 2.5f), 0.2f, 0) + eddy * (1.3f * gusts)) * wind;
}

__global__ void fly(float3* points, float3* before, const float3* velocities, const float3* facing, const float3* air, int n, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n || i >= n * n) return;
    float3 past = air[i] - velocities[i], push = facing[i] * (dot(facing[i], past) * length(past) * 1.1f) + past * 0.7f;
    before[i] = points[i];
    points[i] = points[i] + (velocities[i] + (push + vec(0, -9.81f, 0)) * dt) * dt;
}

// Passes 0 to 3 are the threads, 4 to 7 the diagonals, and 8 to 11 skip a point, which resists bending.
// A `firmness` of 1 makes a pair exactly right. More overshoots, which spreads a correction faster.
__global__ void pull(float3* points, int n, int pass, float firmness) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const int kind = pass / 4, second = pass / 2 % 2, reach = kind == 2 ? 2 : 1;
    const int di = kind == 1 ? 1 - 2 * second : reach * (1 - second), dj = kind == 1 ? 1 : reach * second;
    if (i >= n || i + di < 0 || i + di >= n || j + dj >= n || j + dj == 0 || (dj ? j : i) / reach % 2 != pass % 2) return;
    float3 &a = points[j * n + i], &b = points[(j + dj) * n + i + di], apart = b - a;
    const float rest = SIDE / (n - 1) * sqrtf(float(di * di + dj * dj));
    float3 excess = (apart - unit(apart) * rest) * firmness;
    if (j > 0) excess = excess * 0.5f, a = a + excess;
    b = b - excess;
}

// No point can be farther from the rail than its thread is long. Saying so at once saves many passes.
__global__ void land(float3* points, float3* velocities, const float3* before, int n, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n || i >= n * n) return;
    float3 anchor = points[i % n], out = points[i] - anchor;
    float3 tethered = anchor + unit(out) * min(length(out), SIDE * (i / n) / (n - 1)), p = outside(tethered, GAP);
    float friction = 1 - 6 * dt * ramp(0, 1e-5f, length(p - tethered));
    points[i] = p, velocities[i] = (p - before[i]) * (friction / dt);
}

// Walks down each long thread from the rail, and puts every point at its rest length from the one before.
// Pairs alone would need a number of passes that grows with the square of n.
__global__ void comb(float3* points, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 p = points[i];
    for (int j = 1; j < n; ++j) points[j * n + i] = p = outside(p + unit(points[j * n + i] - p) * (SIDE / (n - 1)), GAP);
}

// By how much of their length a point's two threads are too long or too short.
__global__ void measure(float* strains, const float3* points, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, at = j * n + i;
    if (i >= n || j >= n) return;
    auto strain = [&](int other) { return fabsf(length(points[other] - points[at]) * (n - 1) / SIDE - 1); };
    strains[at] = max(i + 1 < n ? strain(at + 1) : 0, j + 1 < n ? strain(at + n) : 0);
}

__global__ void judge(unsigned* loose, unsigned* turns, const float* worst, float tolerance) {
    *loose = *worst > tolerance;
    ++*turns;
}
