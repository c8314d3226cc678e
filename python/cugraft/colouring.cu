// The steps of the scenes that `_look.py` writes.

__device__ size_t own_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

__device__ float to_linear(float encoded) {
    return encoded > 0.04045f ? powf((encoded + 0.055f) / 1.055f, 2.4f) : fmaxf(encoded, 0.0f) / 12.92f;
}

// Python's colours are sRGB, and a scene's are linear light.
__global__ void decode_colors(float3* light, const float* colors, int lanes, size_t count) {
    if (own_index() >= count) return;
    const float* own = colors + own_index() * lanes;
    light[own_index()] = make_float3(to_linear(own[0]), to_linear(own[1]), to_linear(own[2]));
}

// Keys rise as their floats do.
__device__ unsigned key_of(float value) {
    unsigned bits = __float_as_uint(value);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

__device__ float value_of(unsigned key) { return __uint_as_float(key >> 31 ? key ^ 1u << 31 : ~key); }

// Raises two zeros to the least finite value's key, inverted, and the greatest's. With `used`, only so many values count.
__global__ void find_ends(unsigned* ends, const float* values, const int* used, size_t count) {
    if (used && unsigned(*used) < count) count = unsigned(*used);
    unsigned low = 0, high = 0;
    for (size_t i = own_index(); i < count; i += size_t(gridDim.x) * blockDim.x)
        if (isfinite(values[i])) low = max(low, ~key_of(values[i])), high = max(high, key_of(values[i]));
    if (high != 0) atomicMax(&ends[0], low), atomicMax(&ends[1], high);
}

// How far each value lies from the one end to the other. Values that are all alike lie in the middle.
__global__ void share_out(float* shares, const float* values, const unsigned* ends, size_t count) {
    if (own_index() >= count) return;
    // Halved, so that no difference overflows.
    float low = 0.5f * value_of(~ends[0]), high = 0.5f * value_of(ends[1]), value = 0.5f * values[own_index()];
    shares[own_index()] = !isfinite(value) ? value : high > low ? (value - low) / (high - low) : 0.5f;
}
