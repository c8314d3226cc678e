// The first and the last step of post-processing.
namespace cugraft::picture {

// Moves a half float's bits to a float's places, and makes up the difference of the exponents' biases.
// Light is never negative. An infinity comes out as 65536.
__device__ inline float light_of(unsigned short bits) {
    return bits < 0x400 || bits > 0x7c00 ? (bits < 0x400) * (bits * 0x1p-24f)
                                         : __uint_as_float((bits << 13) + (112u << 23));
}

__global__ void unpack(float4* pixels, const ushort4* rendered, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    ushort4 halves = rendered[i];
    pixels[i] = make_float4(light_of(halves.x), light_of(halves.y), light_of(halves.z), 1);
}

// `tone_map` of shading.glsl, then sRGB. `rounding` is from 0 to 1.
__device__ inline unsigned char encode(float light, float rounding) {
    float x = light > 0 ? (light < 1e4f ? light : 1e4f) : 0;
    x *= (x + 0.02f) / (x + 0.07f);
    x *= rsqrtf(x * x + 0.55f);
    return (unsigned char)(254.999f * (x <= 0.0031308f ? 12.92f * x : 1.055f * __powf(x, 1 / 2.4f) - 0.055f) +
                           rounding);
}

// Rounding by a fine pattern hides the bands of a smooth gradient.
__global__ void develop(uchar4* bgra, const float4* pixels, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float rounding = (x * 49472 + y * 37345 & 65535) * 0x1p-16f;
    float4 light = pixels[size_t(y) * width + x];
    bgra[size_t(y) * width + x] =
        make_uchar4(encode(light.z, rounding), encode(light.y, rounding), encode(light.x, rounding), 255);
}

}  // namespace cugraft::picture
