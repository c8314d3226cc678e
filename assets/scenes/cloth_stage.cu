// What is drawn: a smooth mesh through the cloth's points, the ball, the rail, the floor, and their shadows.
#include "cloth.cuh"

__global__ void build_stage(float3* ball, float3* ball_normals, int round, float3* floor, int tiles, float3* rail) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < round && j < round) {
        float around = 2 * PI * i / (round - 1), down = PI * j / (round - 1);
        float3 out = vec(sinf(down) * sinf(around), cosf(down), sinf(down) * cosf(around));
        ball[j * round + i] = ball_centre() + out * BALL_RADIUS, ball_normals[j * round + i] = out;
    }
    if (i < tiles && j < tiles) {
        auto spread = [&](int k) { return 0.9f * sinhf(3.6f * (2.0f * k / (tiles - 1) - 1)); };
        floor[j * tiles + i] = vec(spread(i), 0, spread(j));
    }
    if (i < 17 && j < 128) {
        // A tube along an arch with round shoulders.
        const float shoulder = 0.12f;
        float side = j < 64 ? -1 : 1, turn = PI / 2 * min(max((j < 64 ? j : 127 - j) - 2, 0) / 59.0f, 1.0f);
        float3 out = vec(0, sinf(turn), side * cosf(turn));
        float3 axis = vec(RAIL_X, RAIL_HEIGHT - shoulder, side * (RAIL_REACH - shoulder)) + out * shoulder;
        if (j < 2 || j > 125) axis.y = j == 0 || j == 127 ? 0 : axis.y - 0.01f;
        if (j == 62 || j == 65) axis.z -= side * 0.01f;
        if (j == 63 || j == 64) axis.z = side * 0.01f;
        rail[j * 17 + i] = axis + (out * cosf(PI * i / 8) + vec(sinf(PI * i / 8), 0, 0)) * 0.036f;
    }
}

// Where the lamp sees a point: a column and a row of its view, and how near it is, in units of 0.1 mm.
__device__ inline float3 from_lamp(float3 p, int size) {
    const float3 lamp = stage_lamp(), right = unit(cross(vec(0, 1, 0), lamp)), up = cross(lamp, right);
    p = p - vec(-0.2f, 1.1f, 0);
    return vec((dot(p, right) / 3.8f + 0.5f) * size, (dot(p, up) / 3.8f + 0.5f) * size, 1e4f * (dot(p, lamp) + 30));
}

// The share of the lamp that the cloth leaves to a point. `blur` is in metres.
__device__ inline float lamplight(float3 p, const unsigned* depths, int size, float blur) {
    const float3 seen = from_lamp(p, size);
    const float radius = max(blur / 3.8f * size, 1.6f), bias = 1e4f * (0.02f + 2 * 3.8f * radius / size);
    float lit = 0, total = 0;
    for (int j = int(ceilf(seen.y - radius)); j < seen.y + radius; ++j)
        for (int i = int(ceilf(seen.x - radius)); i < seen.x + radius; ++i) {
            float weight = (radius - fabsf(i - seen.x)) * (radius - fabsf(j - seen.y));
            float above = i < 0 || j < 0 || i >= size || j >= size ? 0 : depths[j * size + i] - seen.z;
            lit += weight * ramp(bias, 0.4f * bias, above), total += weight;
        }
    return lit / total;
}

// A cubic B-spline over the points. It also notes, for each texel of the lamp's view, the nearest cloth.
__global__ void weave(float3* silk, int fine, const float3* points, int n, unsigned* depths, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= fine || j >= fine) return;
    auto spline = [&](int index, auto value) {
        float at = float(index) * (n - 1) / (fine - 1);
        int k = min(int(at), n - 2);
        float t = at - k, s = 1 - t;
        float3 b = value(k), c = value(k + 1), a = k > 0 ? value(k - 1) : b * 2 - c, d = k + 2 < n ? value(k + 2) : c * 2 - b;
        return (a * (s * s * s) + b * (4 - 3 * t * t * (1 + s)) + c * (4 - 3 * s * s * (1 + t)) + d * (t * t * t)) * (1.0f / 6);
    };
    float3 p = outside(spline(j, [&](int row) { return spline(i, [&](int column) { return points[row * n + column]; }); }), 0.004f);
    silk[j * fine + i] = p;
    float3 seen = from_lamp(p, size);
    if (min(seen.x, seen.y) >= 0 && max(seen.x, seen.y) < size - 1)
        atomicMax(&depths[int(seen.y + 0.5f) * size + int(seen.x + 0.5f)], unsigned(seen.z));
}

__global__ void dye(float3* colours, const float3* silk, int fine, const unsigned* depths, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= fine || j >= fine) return;
    const float step = 1.0f / (fine - 1), hem = min(min(i, fine - 1 - i), fine - 1 - j) * step;
    auto band = [&](float middle, float half) { return ramp(half + 0.7f * step, half - 0.7f * step, fabsf(hem - middle)); };
    float3 colour = blend(vec(0.5f, 0.006f, 0.022f), vec(0.95f, 0.58f, 0.16f), band(0.035f, 0.016f) + band(0.07f, 0.005f));
    colours[j * fine + i] = colour * (0.36f + 0.64f * lamplight(silk[j * fine + i], depths, size, 0.03f));
}

__global__ void shade_ball(float3* colours, const float3* ball, int count, const unsigned* depths, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float light = (0.42f + 0.58f * lamplight(ball[i], depths, size, 0.04f)) * (0.35f + 0.65f * ramp(0, 0.5f, ball[i].y));
    colours[i] = vec(0.72f, 0.8f, 0.86f) * light;
}

// A pool of light, with the shadows of the ball and the rail's legs worked out exactly.
__global__ void shade_floor(float3* colours, const float3* floor, int count, const unsigned* depths, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float3 p = floor[i], to_ball = ball_centre() - p;
    float along = max(dot(to_ball, stage_lamp()), 0.0f), miss = length(to_ball - stage_lamp() * along) - BALL_RADIUS;
    float lit = lamplight(p, depths, size, 0.09f) * ramp(-0.07f * along - 0.01f, 0.07f * along + 0.01f, miss);
    for (float side = -1; side < 2; side += 2) {
        const float3 way = unit(vec(-stage_lamp().x, 0, -stage_lamp().z)), from_foot = p - vec(RAIL_X, 0, side * RAIL_REACH);
        float far = min(max(dot(from_foot, way), 0.0f), 0.95f * RAIL_HEIGHT), width = 0.07f + 0.07f * far;
        lit *= 1 - 0.06f / width * ramp(width, 0, length(from_foot - way * far));
    }
    float near = BALL_RADIUS / length(to_ball), pool = __expf(-0.2f * dot(p - vec(0.2f, 0, 0), p - vec(0.2f, 0, 0)));
    colours[i] = vec(0.009f, 0.013f, 0.024f) * (1 + pool) * (1 - near * near * near) + vec(0.13f, 0.125f, 0.135f) * (lit * pool);
}
