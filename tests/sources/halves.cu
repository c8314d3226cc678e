// A thread for each half. It pairs that with two others.
#include <cuda_fp16.h>

__global__ void halves(unsigned short* out) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const half a = __ushort_as_half(i), b = __ushort_as_half(i * 40503u), c = __ushort_as_half(i * 2654435761u >> 16);
    // From under half of the least half to over the greatest, with bits that a half has no room for.
    const float wide = __uint_as_float((i & 0x8000) << 16 | (0x32000000 + (i & 0x7fff) * 0x3000));
    const half2 pair = __hfma2(__halves2half2(c, a), __half2half2(b), __half2half2(c));
    const half all[] = {
        a + b, __hmul_rn(a, b), __high2half(pair), __hmax(a, b), hfloor(a), __float2half(wide),
        __float2half_rz(wide), __float2half_ru(wide), __float2half_rd(wide), __shfl_xor_sync(~0u, a, 1),
        __short_as_half(__half2short_rn(a)), __ushort_as_half((a < b) + 2 * (a != b) + 4 * __hgeu(a, b)),
    };
    for (int k = 0; k < 12; ++k) out[12 * i + k] = __half_as_ushort(all[k]);
}
