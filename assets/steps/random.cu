// Random numbers from Philox 4×32 with ten rounds (Salmon, Moraes, Dror and Shaw, 2011). It has no state:
// four words are a function of the seed, their place in the buffer, the frame and the step. So every run and
// back end has the same ones.
namespace cugraft::random {

__device__ inline uint4 philox(uint4 words, uint2 key) {
    for (int round = 0; round < 10; ++round, key.x += 0x9e3779b9u, key.y += 0xbb67ae85u) {
        const unsigned long long first = 0xd2511f53ull * words.x;
        const unsigned long long second = 0xcd9e8d57ull * words.z;
        words = make_uint4(unsigned(second >> 32) ^ words.y ^ key.x, unsigned(second),
                           unsigned(first >> 32) ^ words.w ^ key.y, unsigned(first));
    }
    return words;
}

// From 0 to below 1.
template <class T> __device__ T share(const unsigned* words) {
    if constexpr (sizeof(T) == 4) return (words[0] >> 8) * 0x1p-24f;
    else return (1ull * words[0] << 21 | words[1] >> 11) * 0x1p-53;
}

// A thread makes 16 bytes, and `count` is of components. `a` and `b` are each lane's range, or its mean and
// deviation.
template <class T, int LANES, bool IS_NORMAL>
__global__ void draw(T* to, size_t count, unsigned long long seed, unsigned long long frame, unsigned step,
                     double a0, double a1, double a2, double a3, double b0, double b1, double b2, double b3) {
    constexpr int WORDS = sizeof(T) / 4;
    constexpr int EACH = 4 / WORDS;
    const size_t thread = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const uint4 bits = philox(make_uint4(thread, thread >> 32, frame, step), make_uint2(seed, seed >> 32));
    const unsigned words[4] = {bits.x, bits.y, bits.z, bits.w};
    for (int k = 0; k < EACH && thread * EACH + k < count; ++k) {
        const int lane = (thread * EACH + k) % LANES;
        const double a = lane == 0 ? a0 : lane == 1 ? a1 : lane == 2 ? a2 : a3;
        const double b = lane == 0 ? b0 : lane == 1 ? b1 : lane == 2 ? b2 : b3;
        T value;
        if constexpr (T(0.5) == 0) {
            value = T((long long)a + (long long)((unsigned long long)fmax(b - a, 0.0) * words[k] >> 32));
        } else if constexpr (IS_NORMAL) {
            const unsigned* pair = words + (k & ~1) * WORDS;
            const T size = sqrt(-2 * log(1 - share<T>(pair)));
            const T half_turns = 2 * share<T>(pair + WORDS);
            value = T(a) + T(b) * size * (k & 1 ? sinpi(half_turns) : cospi(half_turns));
        } else {
            value = fma(T(b) - T(a), share<T>(words + k * WORDS), T(a));
            // Rounding can reach the end that is left out.
            if (value == T(b)) value = T(a);
        }
        to[thread * EACH + k] = value;
    }
}

}  // namespace cugraft::random
