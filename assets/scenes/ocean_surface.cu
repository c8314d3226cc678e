// The mesh: rings round the camera, spaced so that they fall evenly on the picture.
#include "ocean.cuh"

// Reads a tile at a point, between its four nearest values.
struct Place {
    int corners[4];
    float s, t;

    __device__ Place(float x, float z, int tile, int n) {
        x *= n / tile_side(tile), z *= n / tile_side(tile);
        int i = int(floorf(x)), j = int(floorf(z));
        s = x - i, t = z - j;
        for (int k = 0; k < 4; ++k) corners[k] = (tile * n + (j + k / 2 & n - 1)) * n + (i + k % 2 & n - 1);
    }

    __device__ float of(const float* values, int stride = 1) const {
        auto at = [&](int k) { return values[stride * corners[k]]; };
        return blend(blend(at(0), at(1), s), blend(at(2), at(3), s), t);
    }

    __device__ float2 of(const float2* values) const { return make_float2(of(&values->x, 2), of(&values->y, 2)); }
};

__global__ void lay_surface(float3* positions, float3* normals, float3* colours, int columns, int rows,
                            const float2* height_and_shear, const float2* shift, const float2* slope, const float2* stretch,
                            const float* squeezed, int n, float foam, float eye_x, float eye_y, float eye_z, float heading) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= columns || row >= rows) return;
    // Most columns lie ahead, and most rows within 30 degrees of the horizon.
    float u = 1 - 2.0f * column / (columns - 1), v = float(row) / (rows - 1), u4 = u * u * u * u, v4 = v * v * v * v;
    float bearing = heading + PI * u * (0.22f + 0.78f * u4 * u4 * u4 * u4), dip = 0.0015f + 0.25f * v + 0.3f * v * v + 1.019f * v4 * v4 * v4;
    float altitude = max(fabsf(eye_y), 3.0f), distance = altitude / tanf(dip);
    float gap = (distance * distance / altitude + altitude) * (0.25f + 0.6f * v) / rows + distance / columns;
    float3 rest = vec(eye_x + distance * sinf(bearing), 0, eye_z + distance * cosf(bearing)), p = rest;

    float3 along = vec(1, 0, 0), across = vec(0, 0, 1);
    float crest = 0, lace = 0, lift = 0;
    for (int tile = 0; tile < TILES; ++tile) {
        // Waves too short for the mesh lose their shape first. Some of their slope stays, as glitter.
        float wave = tile == 0 ? 40 : 0.4f * longest_wave(tile);
        float shape = ramp(wave, 0.2f * wave, gap), tilt = 0.55f * ramp(60 * wave, wave, gap) + 0.45f * ramp(1.5f * wave, 0.1f * wave, gap);
        Place place(rest.x, rest.z, tile, n);
        float2 own = place.of(height_and_shear), moved = place.of(shift), rise = place.of(slope), pulled = place.of(stretch);
        p = p + vec(moved.x, own.x, moved.y) * shape;
        along = along + vec(pulled.x, rise.x, own.y) * tilt, across = across + vec(own.y, rise.y, pulled.y) * tilt;
        if (tile + 1 < TILES) crest += place.of(squeezed), lift += own.x * (1 + 2.5f * tile);
        else lace = -(pulled.x + pulled.y) * tilt;
    }
    // Far off, the faces that lean away are hidden behind those that lean towards the eye.
    float3 to_eye = unit(vec(eye_x, eye_y, eye_z) - p), normal = unit(cross(across, along));
    normal = unit(normal + vec(to_eye.x, 0, to_eye.z) * (0.05f * ramp(0.25f, 0, dip) + max(0.03f - dot(normal, to_eye), 0.0f)));

    // Sunlight comes through the tops of the waves, most of all when it is behind them.
    float behind = ramp(-0.6f, 1, dot(to_eye, vec(0.22f, 0, 0.97f)));
    float through = ramp(-0.2f, 2.3f, lift) * (0.25f + 0.75f * behind) * (30 / (30 + distance)) * ramp(-0.1f, 0.55f, dot(normal, to_eye));
    float3 water = vec(0.002f, 0.013f, 0.028f) + vec(0.025f, 0.27f, 0.23f) * through;
    float bubbles = blend(0.5f, 0.55f * noise(9 * rest.x, 9 * rest.z, 0) + 0.45f * noise(23 * rest.x, 23 * rest.z, 1), ramp(0.5f, 0.05f, gap));
    float white = ramp(0, 0.16f, crest + 0.45f * lace + 0.2f * bubbles - (0.75f - 0.62f * foam)) * ramp(0, 0.05f, foam) * ramp(30, 5, gap);
    int vertex = row * columns + column;
    positions[vertex] = p, normals[vertex] = normal;
    colours[vertex] = blend(water, vec(0.62f, 0.5f, 0.5f), white * (0.45f + 0.55f * bubbles));
}
