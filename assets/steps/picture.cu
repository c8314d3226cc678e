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

// The two tone curves are those of tone.glsl.
__device__ inline float film_curve(float x) {
    x *= (x + 0.02f) / (x + 0.07f);
    return x * rsqrtf(x * x + 0.55f);
}

__device__ inline float3 neutral_curve(float3 x) {
    float scale = 1 / fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, 1.0f));
    float excess = 0.5f * fminf(x.x, fminf(x.y, x.z)) * (1 - scale);
    float rest = 1 / (1 + excess);
    return make_float3((x.x * scale + excess) * rest, (x.y * scale + excess) * rest,
                       (x.z * scale + excess) * rest);
}

__device__ inline float3 tone_map(float4 light, bool is_film) {
    auto in_range = [](float x) { return x > 0 ? fminf(x, 1e4f) : 0.0f; };
    float3 x = make_float3(in_range(light.x), in_range(light.y), in_range(light.z));
    return is_film ? make_float3(film_curve(x.x), film_curve(x.y), film_curve(x.z)) : neutral_curve(x);
}

// To sRGB. `rounding` is between 0 and 1.
__device__ inline unsigned char encode(float x, float rounding) {
    float srgb = x <= 0.0031308f ? 12.92f * x : 1.055f * __powf(x, 1 / 2.4f) - 0.055f;
    return (unsigned char)(255 * srgb + rounding);
}

// The sign of any alpha in `rendered` says which curve the sky has. Rounding by a fine pattern hides the bands
// of a smooth gradient. The pattern stays clear of 0 and 1, so a colour that is a whole byte keeps it.
__global__ void develop(uchar4* bgra, const float4* pixels, const ushort4* rendered, unsigned width,
                        unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float rounding = 0.15f + (x * 49472 + y * 37345 & 65535) * (0.7f * 0x1p-16f);
    float3 colour = tone_map(pixels[size_t(y) * width + x], rendered->w >> 15);
    bgra[size_t(y) * width + x] =
        make_uchar4(encode(colour.z, rounding), encode(colour.y, rounding), encode(colour.x, rounding), 255);
}

}  // namespace cugraft::picture
