// Vectors, random numbers and noise for the built-in scenes.
#pragma once

constexpr float PI = 3.14159265358979f;

__device__ inline float3 vec(float x, float y, float z) { return make_float3(x, y, z); }
__device__ inline float3 operator+(float3 a, float3 b) { return vec(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ inline float3 operator-(float3 a, float3 b) { return vec(a.x - b.x, a.y - b.y, a.z - b.z); }
__device__ inline float3 operator*(float3 a, float3 b) { return vec(a.x * b.x, a.y * b.y, a.z * b.z); }
__device__ inline float3 operator*(float3 v, float s) { return vec(v.x * s, v.y * s, v.z * s); }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float length(float3 v) { return sqrtf(dot(v, v)); }
__device__ inline float3 unit(float3 v) { return v * rsqrtf(dot(v, v) + 1e-30f); }
__device__ inline float3 cross(float3 a, float3 b) {
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

__device__ inline float blend(float a, float b, float t) { return a + (b - a) * t; }
__device__ inline float3 blend(float3 a, float3 b, float t) { return a + (b - a) * t; }

// Smoothly from 0 at `from` to 1 at `to`.
__device__ inline float ramp(float from, float to, float x) {
    float t = __saturatef((x - from) / (to - from));
    return t * t * (3 - 2 * t);
}

// A number in [0, 1) that depends only on its arguments, so it is the same in every run and on every back end.
__device__ inline float chance(unsigned a, unsigned b) {
    unsigned bits = a * 0x9e3779b1u + b * 0x85ebca77u + 0x1234567u;
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return (bits >> 8) / 16777216.0f;
}

// Two independent numbers from the standard normal distribution. It uses `b` and `b + 1`.
__device__ inline float2 bell(unsigned a, unsigned b) {
    float size = sqrtf(-2 * logf(1 - chance(a, b))), angle = 2 * PI * chance(a, b + 1);
    return make_float2(size * cosf(angle), size * sinf(angle));
}

// Smooth, from 0 to 1, with features about 1 wide. Each `layer` is another pattern.
__device__ inline float noise(float x, float y, int layer) {
    float left = floorf(x), low = floorf(y), s = ramp(0, 1, x - left), t = ramp(0, 1, y - low);
    unsigned i = int(left) + 7919 * layer, j = int(low);
    return blend(blend(chance(i, j), chance(i + 1, j), s), blend(chance(i, j + 1), chance(i + 1, j + 1), s), t);
}

__device__ inline float noise(float3 p) {
    float layer = floorf(p.z);
    return blend(noise(p.x, p.y, int(layer)), noise(p.x, p.y, int(layer) + 1), ramp(0, 1, p.z - layer));
}
