// Three fields in the cube from -1 to 1, and the colours of their surfaces.
#include "maths.cuh"

enum Field { GYROID, METABALLS, TERRAIN };

constexpr int BALLS = 20;
// The less it is, the farther apart two balls start to merge.
constexpr float GOO = 10;
constexpr float SEA = -0.3f;

// Every field changes by about this much in a unit of length, so one slider for the level suits them all.
constexpr float SLOPE = 12;

// Its centre and radius.
__device__ inline float4 ball(int k, float scale, float time) {
    auto swing = [&](int axis) { return sinf(time * (0.3f + 0.6f * chance(k, axis)) + 2 * PI * chance(k, axis + 3)); };
    return make_float4(0.7f * swing(0), 0.5f * swing(1), 0.62f * swing(2), (0.07f + 0.13f * chance(k, 6)) / sqrtf(scale));
}

__device__ inline float pull(float4 ball, float3 p) { return __expf(-GOO * (length(p - vec(ball.x, ball.y, ball.z)) - ball.w)); }

// Ridged mountains that drift past, with overhangs, a sea, and walls that close them into a block.
__device__ inline float terrain(float3 p, float scale, float time) {
    float walls = max(max(fabsf(p.x), fabsf(p.z)) - 0.96f, -0.52f - p.y), x = scale * p.x + 0.12f * time + 3.3f, z = scale * p.z + 1.9f;
    if (walls > 0.1f || p.y > 0.8f) return max(walls, p.y - 0.7f);
    float height = 0, weight = 0.62f, u = 0.95f * x, v = 0.95f * z;
    for (int octave = 0; octave < 6; ++octave) {
        float ridge = 1 - fabsf(2 * noise(u, v, octave) - 1), turned = 1.7f * u + 1.2f * v;
        height += weight * ridge * ridge, weight *= 0.3f + 0.16f * ridge;
        v = 1.7f * v - 1.2f * u, u = turned;
    }
    float ground = p.y + 0.43f - height * (0.18f + 0.72f * ramp(0.25f, 0.9f, noise(0.9f * x, 0.9f * z, 9))) + 0.045f * (noise(vec(7 * x, 13 * p.y, 7 * z)) - 0.5f);
    return max(min(0.7f * ground, p.y - SEA), walls);
}

// What a frame's samples have in common: the sines and cosines of the gyroid's x and of its y or z, and the balls.
__global__ void tabulate(float4* waves, float4* balls, int n, float scale, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float step = 6 * PI * scale / (n - 1), x = step * i + time, y = step * i;
    if (i < n) waves[i] = make_float4(sinf(x), cosf(x), sinf(y), cosf(y));
    if (i < BALLS) balls[i] = ball(i, scale, time);
}

// A thread takes a sample in each of `slices` slices.
__global__ void sample_field(float* __restrict__ samples, const float4* __restrict__ waves, const float4* __restrict__ balls,
                             int n, int slices, int field, float scale, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    const int first = blockIdx.z * slices, end = min(first + slices, n);
    auto fill = [&](auto value_at) {
        for (int k = first; k < end; ++k) samples[(size_t(k) * n + j) * n + i] = value_at(k);
    };
    auto place = [&](int k) { return vec(i, j, k) * (2.0f / (n - 1)) - vec(1, 1, 1); };
    if (field == GYROID) {
        const float4 x = waves[i], y = waves[j];
        fill([&](int k) { return x.x * y.w + y.z * waves[k].w + waves[k].z * x.y; });
    } else if (field == METABALLS) {
        fill([&](int k) {
            float sum = 0;
            for (int each = 0; each < BALLS; ++each) sum += pull(balls[each], place(k));
            return -SLOPE / GOO * __logf(sum);
        });
    } else {
        fill([&](int k) { return SLOPE * terrain(place(k), scale, time); });
    }
}

__device__ inline float3 land_colour(float3 p, float3 normal, float grain) {
    if (max(fabsf(p.x), fabsf(p.z)) > 0.95f && normal.y < 0.3f)
        return blend(vec(0.1f, 0.055f, 0.035f), vec(0.26f, 0.16f, 0.09f), noise(2 * (p.x + p.z), 34 * p.y, 0));
    float height = p.y - SEA + 0.05f * (grain - 0.5f);
    float3 green = blend(vec(0.16f, 0.27f, 0.04f), vec(0.025f, 0.1f, 0.03f), ramp(0.03f, 0.2f, height));
    float3 colour = blend(vec(0.27f, 0.21f, 0.18f) * (0.7f + 0.6f * grain), green, ramp(0.5f, 0.72f, normal.y) * ramp(0.4f, 0.28f, height));
    colour = blend(colour, vec(1, 1, 1.05f), ramp(0.42f, 0.48f, height + 0.25f * (normal.y - 0.6f)));
    colour = blend(vec(0.7f, 0.56f, 0.32f), colour, ramp(0.01f, 0.035f, p.y - SEA));
    return blend(vec(0.01f, 0.17f, 0.33f), colour, ramp(0.001f, 0.008f, p.y - SEA));
}

__global__ void paint(float3* colours, const float3* positions, const float3* normals, const unsigned* count, unsigned room,
                      const float4* balls, int field, float scale, float time) {
    unsigned vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex >= min(*count, room)) return;
    float3 p = positions[vertex], normal = normals[vertex], colour = vec(0, 0, 0);
    if (field == GYROID) {
        // The edges where the cube cuts the sheet are brighter.
        float depth = 1 - max(fabsf(p.x), max(fabsf(p.y), fabsf(p.z)));
        colours[vertex] = vec(1, 1, 1) * (0.9f + 0.9f * ramp(0.014f, 0.004f, depth));
        return;
    }
    if (field == METABALLS) {
        const float3 palette[4] = {{1, 0.42f, 0.08f}, {0.9f, 0.06f, 0.2f}, {0.04f, 0.5f, 0.8f}, {0.42f, 0.12f, 0.9f}};
        float total = 0;
        for (int k = 0; k < BALLS; ++k) {
            float near = pull(balls[k], p), weight = near * near * near;
            colour = colour + palette[k % 4] * weight, total += weight;
        }
        colour = colour * (1 / total);
    } else {
        colour = land_colour(p, normal, noise(vec(40 * (scale * p.x + 0.12f * time), 40 * p.y, 40 * scale * p.z)));
    }
    colours[vertex] = colour;
}
