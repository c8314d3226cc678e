// Radix-2 fast Fourier transforms along one axis. A block loads a line into shared memory in bit-reversed
// order, and joins ever longer halves there. It reads all of the line first, so `to` may be `from`.
namespace cugraft::fft {

// The first half of the n-th roots of unity, where n is twice `count`.
__global__ void roots(float2* table, unsigned count) {
    unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k < count) table[k] = make_float2(cospi(double(k) / count), -sinpi(double(k) / count));
}

__device__ inline unsigned reversed(unsigned i, unsigned n) { return __brev(i) >> 1 >> __clz(n); }
__device__ inline float2 scaled(float2 value, float scale) { return make_float2(scale * value.x, scale * value.y); }

// Transforms a line that the block has just loaded. `table` has `roots` entries, at least n / 2.
__device__ __forceinline__ void transform(float2* line, unsigned n, const float2* table, unsigned roots, bool inverse) {
    __syncthreads();
    for (unsigned span = 1, step = roots; span < n; span *= 2, step /= 2) {
        for (unsigned pair = threadIdx.x; pair < n / 2; pair += blockDim.x) {
            unsigned k = pair & (span - 1);
            unsigned low = 2 * pair - k;
            float2 root = table[k * step];
            float2 a = line[low];
            float2 b = line[low + span];
            if (inverse) root.y = -root.y;
            float x = root.x * b.x - root.y * b.y;
            float y = root.x * b.y + root.y * b.x;
            line[low] = make_float2(a.x + x, a.y + y);
            line[low + span] = make_float2(a.x - x, a.y - y);
        }
        __syncthreads();
    }
}

__global__ void lines(float2* to, const float2* from, const float2* table, unsigned n, unsigned stride, bool inverse,
                      float forward_scale, float inverse_scale) {
    extern __shared__ float2 cugraft_line[];
    float2* const line = cugraft_line;
    const size_t first = size_t(blockIdx.x / stride) * stride * n + blockIdx.x % stride;
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) line[reversed(i, n)] = from[first + size_t(i) * stride];
    transform(line, n, table, n / 2, inverse);
    const float scale = inverse ? inverse_scale : forward_scale;
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) to[first + size_t(i) * stride] = scaled(line[i], scale);
}

// A row of 2n reals is transformed as n complex numbers. This butterfly takes terms k and n - k of that transform to
// twice term k of the row's own, given -i times the k-th root. With that factor's conjugate it goes back.
__device__ inline float2 untangled(float2 term, float2 mirror, float2 factor) {
    const float2 odd = make_float2(term.x - mirror.x, term.y + mirror.y);
    return make_float2(term.x + mirror.x + (factor.x * odd.x - factor.y * odd.y),
                       term.y - mirror.y + (factor.x * odd.y + factor.y * odd.x));
}

// From rows of n pairs of reals, `pitch` pairs apart, to the first n + 1 terms of each one's spectrum.
__global__ void real_rows(float2* to, const float2* from, const float2* table, unsigned n, unsigned pitch, float scale) {
    extern __shared__ float2 cugraft_line[];
    float2* const line = cugraft_line;
    from += size_t(blockIdx.x) * pitch;
    to += size_t(blockIdx.x) * (n + 1);
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) line[reversed(i, n)] = from[i];
    transform(line, n, table, n, false);
    for (unsigned k = threadIdx.x; k <= n; k += blockDim.x) {
        const float2 root = k < n ? table[k] : make_float2(-1, 0);
        const float2 term = untangled(line[k & (n - 1)], line[(n - k) & (n - 1)], make_float2(root.y, -root.x));
        to[k] = scaled(term, 0.5f * scale);
    }
}

// The inverse of `real_rows`. A real row's first and last terms are real, so their imaginary parts are ignored.
__global__ void half_spectra(float2* to, const float2* from, const float2* table, unsigned n, unsigned pitch, float scale) {
    extern __shared__ float2 cugraft_line[];
    float2* const line = cugraft_line;
    from += size_t(blockIdx.x) * (n + 1);
    to += size_t(blockIdx.x) * pitch;
    for (unsigned k = threadIdx.x; k < n; k += blockDim.x) {
        float2 term = from[k];
        float2 mirror = from[n - k];
        if (k == 0) term.y = mirror.y = 0;
        line[reversed(k, n)] = untangled(term, mirror, make_float2(table[k].y, table[k].x));
    }
    transform(line, n, table, n, true);
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) to[i] = scaled(line[i], scale);
}

}  // namespace cugraft::fft
