// A radix-2 fast Fourier transform along one axis, in place. A block loads a line into shared memory
// in bit-reversed order, and joins ever longer halves there.
namespace cugraft::fft {

// The first half of the n-th roots of unity, where n is twice `count`.
__global__ void roots(float2* table, unsigned count) {
    unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k < count) table[k] = make_float2(cospi(double(k) / count), -sinpi(double(k) / count));
}

__global__ void lines(float2* values, const float2* table, unsigned n, unsigned stride, bool inverse) {
    extern __shared__ float2 cugraft_line[];
    float2* const line = cugraft_line;
    values += size_t(blockIdx.x / stride) * stride * n + blockIdx.x % stride;
    const int unused_bits = __clz(n) + 1;
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x)
        line[__brev(i) >> unused_bits] = values[size_t(i) * stride];
    __syncthreads();
    for (unsigned half = 1, step = n / 2; half < n; half *= 2, step /= 2) {
        for (unsigned pair = threadIdx.x; pair < n / 2; pair += blockDim.x) {
            unsigned k = pair & (half - 1);
            unsigned low = 2 * pair - k;
            float2 root = table[k * step];
            float2 a = line[low];
            float2 b = line[low + half];
            if (inverse) root.y = -root.y;
            float x = root.x * b.x - root.y * b.y;
            float y = root.x * b.y + root.y * b.x;
            line[low] = make_float2(a.x + x, a.y + y);
            line[low + half] = make_float2(a.x - x, a.y - y);
        }
        __syncthreads();
    }
    const float scale = inverse ? 1.0f / n : 1.0f;
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x)
        values[size_t(i) * stride] = make_float2(scale * line[i].x, scale * line[i].y);
}

}  // namespace cugraft::fft
