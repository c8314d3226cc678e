// What is drawn: a smooth mesh through the cloth's points, the ball, the rail and the floor.
#include "cloth.cuh"

__global__ void build_stage(float3* ball, float3* ball_normals, int round, float3* floor, float3* floor_colours, int tiles,
                            float3* rail) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < round && j < round) {
        float around = 2 * PI * i / (round - 1), down = PI * j / (round - 1);
        float3 out = vec(sinf(down) * sinf(around), cosf(down), sinf(down) * cosf(around));
        ball[j * round + i] = ball_centre() + out * BALL_RADIUS, ball_normals[j * round + i] = out;
    }
    if (i < tiles && j < tiles) {
        auto spread = [&](int k) { return 0.9f * sinhf(3.6f * (2.0f * k / (tiles - 1) - 1)); };
        float3 p = floor[j * tiles + i] = vec(spread(i), 0, spread(j)), from_pool = p - vec(0.2f, 0, 0);
        // A pale pool, which fades into the dark.
        float pool = __expf(-0.2f * dot(from_pool, from_pool));
        floor_colours[j * tiles + i] = vec(0.008f, 0.012f, 0.024f) + vec(0.135f, 0.135f, 0.16f) * pool;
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

// A cubic B-spline over the points.
__global__ void weave(float3* silk, int fine, const float3* points, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= fine || j >= fine) return;
    auto spline = [&](int index, auto value) {
        float at = float(index) * (n - 1) / (fine - 1);
        int k = min(int(at), n - 2);
        float t = at - k, s = 1 - t;
        float3 b = value(k), c = value(k + 1), a = k > 0 ? value(k - 1) : b * 2 - c, d = k + 2 < n ? value(k + 2) : c * 2 - b;
        return (a * (s * s * s) + b * (4 - 3 * t * t * (1 + s)) + c * (4 - 3 * s * s * (1 + t)) + d * (t * t * t)) * (1.0f / 6);
    };
    auto in_row = [&](int row) { return spline(i, [&](int column) { return points[row * n + column]; }); };
    silk[j * fine + i] = outside(spline(j, in_row), 0.004f);
}

__global__ void dye(float3* colours, int fine) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= fine || j >= fine) return;
    const float step = 1.0f / (fine - 1), hem = min(min(i, fine - 1 - i), fine - 1 - j) * step;
    auto band = [&](float middle, float half) { return ramp(half + 0.7f * step, half - 0.7f * step, fabsf(hem - middle)); };
    colours[j * fine + i] = blend(vec(0.5f, 0.006f, 0.022f), vec(0.95f, 0.58f, 0.16f), band(0.035f, 0.016f) + band(0.07f, 0.005f));
}
