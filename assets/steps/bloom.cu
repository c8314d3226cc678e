// Bloom. The picture is halved again and again, then the levels are enlarged and averaged from the
// smallest up. Each octave so gets an equal share of the light: a tight core with a long, faint skirt.
namespace cugraft::bloom {

__device__ inline void gather(float4& sum, float4 light, float weight) {
    sum.x += weight * light.x;
    sum.y += weight * light.y;
    sum.z += weight * light.z;
}

// `width` and `height` are those of `from`. Only light above `threshold` is kept.
__device__ inline void halve(float4* to, const float4* from, int width, int height, float threshold) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (2 * x >= width || 2 * y >= height) return;
    const float weights[4] = {0.125f, 0.375f, 0.375f, 0.125f};
    float4 mean = {};
    float4 kept = {};
    for (int j = 0; j < 4; ++j) {
        const float4* row = from + size_t(min(max(2 * y + j - 1, 0), height - 1)) * width;
        for (int i = 0; i < 4; ++i)
            gather(mean, row[min(max(2 * x + i - 1, 0), width - 1)], weights[i] * weights[j]);
    }
    float brightest = max(mean.x, max(mean.y, mean.z));
    if (brightest > threshold && brightest > 0) gather(kept, mean, 1 - threshold / brightest);
    to[size_t(y) * ((width + 1) / 2) + x] = kept;
}

// A plain background is not light, so nothing blooms that is no brighter. Its brightness is the size of any
// alpha in `rendered`, as a half float. See `light_of` in picture.cu.
__global__ void extract(float4* to, const float4* picture, const ushort4* rendered, int width, int height,
                        float threshold) {
    unsigned bits = rendered->w & 0x7fff;
    float background = bits < 0x400 ? 0.0f : __uint_as_float((bits << 13) + (112u << 23));
    halve(to, picture, width, height, fmaxf(threshold, background));
}

__global__ void shrink(float4* to, const float4* from, int width, int height) {
    halve(to, from, width, height, 0);
}

// Adds `weight` times the next smaller level at (x, y) of this one.
__device__ inline void enlarge(float4& sum, const float4* smaller, int x, int y, int width, int height,
                               float weight) {
    width = (width + 1) / 2;
    height = (height + 1) / 2;
    int column = x / 2;
    int beside = min(max(column + (x & 1) * 2 - 1, 0), width - 1);
    const float4* row = smaller + size_t(y / 2) * width;
    const float4* other = smaller + size_t(min(max(y / 2 + (y & 1) * 2 - 1, 0), height - 1)) * width;
    gather(sum, row[column], 0.5625f * weight);
    gather(sum, row[beside], 0.1875f * weight);
    gather(sum, other[column], 0.1875f * weight);
    gather(sum, other[beside], 0.0625f * weight);
}

// `smaller` is the mean of `below` levels, and `level` becomes that of one more.
__global__ void spread(float4* level, const float4* smaller, int width, int height, float below) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 sum = {};
    gather(sum, level[size_t(y) * width + x], 1 / (below + 1));
    enlarge(sum, smaller, x, y, width, height, below / (below + 1));
    level[size_t(y) * width + x] = sum;
}

__global__ void add(float4* pixels, const float4* glow, int width, int height, float strength) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 sum = pixels[size_t(y) * width + x];
    enlarge(sum, glow, x, y, width, height, strength);
    pixels[size_t(y) * width + x] = sum;
}

}  // namespace cugraft::bloom
