// Stable fluids on a periodic, staggered grid: a cell's u is on its left face and its v on its lower one.
// Lengths are in cells. The ink is on a finer grid.
#include <cuda_runtime.h>
#include <math.h>
#include <math_constants.h>

struct Splat {
    float2 at, push;
    float3 ink;
    float radius;
};

struct Stirring {
    Splat mouse;
    float jets, time;
};

constexpr int JETS = 5;

static __device__ bool own_cell(int2 size, int& x, int& y) {
    x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    return x < size.x && y < size.y;
}

static __device__ int wrapped(int2 size, int x, int y) { return (y + size.y) % size.y * size.x + (x + size.x) % size.x; }

// The textures have normalised coordinates, because CUDA wraps no others.
static __device__ float2 velocity_at(cudaTextureObject_t velocity, int2 size, float x, float y) {
    const float2 cell = make_float2(1.0f / size.x, 1.0f / size.y);
    return make_float2(tex2D<float2>(velocity, (x + 0.5f) * cell.x, y * cell.y).x,
                       tex2D<float2>(velocity, x * cell.x, (y + 0.5f) * cell.y).y);
}

// Where the fluid at (x, y) was `dt` ago, by the midpoint rule.
static __device__ float2 trace_back(cudaTextureObject_t velocity, int2 size, float x, float y, float dt) {
    float2 v = velocity_at(velocity, size, x, y);
    v = velocity_at(velocity, size, x - 0.5f * dt * v.x, y - 0.5f * dt * v.y);
    return make_float2(x - dt * v.x, y - dt * v.y);
}

// Splat 0 is the mouse's. The others are jets on a ring, which sweep about its middle.
static __device__ Splat splat(const Stirring& stirring, int2 size, int index, float dt) {
    if (index == 0) return stirring.mouse;
    const float3 inks[JETS] = {{1.0f, 0.16f, 0.03f}, {0.02f, 0.3f, 1.0f}, {1.0f, 0.6f, 0.06f}, {0.02f, 0.8f, 0.6f}, {0.8f, 0.04f, 0.45f}};
    const float place = 2 * CUDART_PI_F * index / JETS + 0.17f * stirring.time, aim = place + 0.8f * sinf(0.9f * stirring.time + 2.3f * index);
    const float push = -22.0f * size.y * stirring.jets * dt, flow = 22.0f * stirring.jets * dt;
    const float3 ink = inks[index - 1];
    return {{size.x * (0.5f + 0.36f * cosf(place)), size.y * (0.5f + 0.34f * sinf(place))},
            {push * cosf(aim), push * sinf(aim)}, {flow * ink.x, flow * ink.y, flow * ink.z}, 0.018f * size.y};
}

static __device__ float weight(const Splat& s, float x, float y) {
    return __expf(-((x - s.at.x) * (x - s.at.x) + (y - s.at.y) * (y - s.at.y)) / (s.radius * s.radius));
}

__global__ void advect_velocity(float2* next, cudaTextureObject_t velocity, int2 size, float dt, float drag) {
    int x, y;
    if (!own_cell(size, x, y)) return;
    const float2 left = trace_back(velocity, size, x, y + 0.5f, dt);
    const float2 lower = trace_back(velocity, size, x + 0.5f, y, dt);
    const float kept = expf(-drag * dt);
    next[y * size.x + x] = make_float2(kept * velocity_at(velocity, size, left.x, left.y).x,
                                       kept * velocity_at(velocity, size, lower.x, lower.y).y);
}

// At each cell's lower left corner.
__global__ void find_curl(float* curl, const float2* velocity, int2 size) {
    int x, y;
    if (!own_cell(size, x, y)) return;
    const float2 own = velocity[y * size.x + x];
    curl[y * size.x + x] = own.y - velocity[wrapped(size, x - 1, y)].y - own.x + velocity[wrapped(size, x, y - 1)].x;
}

// Stirs, and gives eddies back some of the spin that advection takes (vorticity confinement).
__global__ void add_forces(float2* velocity, const float* curl, int2 size, Stirring stirring, float swirl, float dt) {
    int x, y;
    if (!own_cell(size, x, y)) return;
    const float gx = fabsf(curl[wrapped(size, x + 1, y)]) - fabsf(curl[wrapped(size, x - 1, y)]);
    const float gy = fabsf(curl[wrapped(size, x, y + 1)]) - fabsf(curl[wrapped(size, x, y - 1)]);
    const float spin = swirl * dt * curl[y * size.x + x] * rsqrtf(gx * gx + gy * gy + 1e-2f);
    float2 v = velocity[y * size.x + x];
    v.x += spin * gy, v.y -= spin * gx;
    for (int index = 0; index <= JETS; ++index) {
        const Splat s = splat(stirring, size, index, dt);
        v.x += s.push.x * weight(s, x, y + 0.5f), v.y += s.push.y * weight(s, x + 0.5f, y);
    }
    velocity[y * size.x + x] = v;
}

// One colour of a red-black Gauss-Seidel sweep, with over-relaxation. Both sides of the grid are even.
__global__ void relax(float* pressure, const float2* velocity, int2 size, int colour) {
    int x, y;
    if (!own_cell(make_int2(size.x / 2, size.y), x, y)) return;
    x = 2 * x + (y + colour) % 2;
    const int own = y * size.x + x, right = wrapped(size, x + 1, y), above = wrapped(size, x, y + 1);
    const float divergence = velocity[right].x - velocity[own].x + velocity[above].y - velocity[own].y;
    const float around = pressure[right] + pressure[above] + pressure[wrapped(size, x - 1, y)] + pressure[wrapped(size, x, y - 1)];
    pressure[own] += 1.85f * (0.25f * (around - divergence) - pressure[own]);
}

__global__ void project(float2* velocity, float* energy, const float2* stirred, const float* pressure, int2 size) {
    int x, y;
    if (!own_cell(size, x, y)) return;
    const int own = y * size.x + x;
    const float u = stirred[own].x - pressure[own] + pressure[wrapped(size, x - 1, y)];
    const float v = stirred[own].y - pressure[own] + pressure[wrapped(size, x, y - 1)];
    velocity[own] = make_float2(u, v);
    energy[own] = 0.5f * (u * u + v * v) / (float(size.x) * size.y * size.y * size.y);
}

__global__ void advect_ink(float4* next, cudaTextureObject_t ink, cudaTextureObject_t velocity, int2 size, int fine,
                           Stirring stirring, float dt, float fade) {
    int i, j;
    if (!own_cell(make_int2(fine * size.x, fine * size.y), i, j)) return;
    const float x = (i + 0.5f) / fine, y = (j + 0.5f) / fine, kept = expf(-fade * dt);
    const float2 from = trace_back(velocity, size, x, y, dt);
    const float4 old = tex2D<float4>(ink, from.x / size.x, from.y / size.y);
    float3 c = make_float3(kept * old.x, kept * old.y, kept * old.z);
    for (int index = 0; index <= JETS; ++index) {
        const Splat s = splat(stirring, size, index, dt);
        const float w = weight(s, x, y);
        c.x += w * s.ink.x, c.y += w * s.ink.y, c.z += w * s.ink.z;
    }
    next[j * fine * size.x + i] = make_float4(c.x, c.y, c.z, 1);
}
