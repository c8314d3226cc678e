// A stable radix sort, eight bits at a time from the lowest. Each tile counts its digits; a scan of those
// counts, digit by digit, gives where each tile's keys of each digit go; then each tile is sorted in shared
// memory, so that neighbouring threads write neighbouring keys.
namespace cugraft::sort {

constexpr int THREADS = prefix::THREADS;
constexpr int DIGITS = 256;
static_assert(THREADS == DIGITS, "each thread looks after one digit");
constexpr int WARPS = THREADS / 32;
constexpr int EACH = 8;
constexpr int TILE = THREADS * EACH;

// Flips bits so that signed and floating-point keys are in the order of unsigned ones.
template <class Key> __device__ unsigned digit_of(Key key, unsigned shift, unsigned mask) {
    constexpr unsigned long long SIGN = 1ull << (8 * sizeof(Key) - 1);
    unsigned long long bits = 0;
    memcpy(&bits, &key, sizeof key);
    if constexpr (Key(0.5) != 0) bits ^= bits & SIGN ? ~0ull : SIGN;
    else if constexpr (Key(-1) < 0) bits ^= SIGN;
    return bits >> shift & mask;
}

// `see` gets each of this thread's keys.
template <class Key, class See>
__device__ void count_tile(unsigned* counts, const Key* keys, size_t count, unsigned shift, unsigned mask,
                           See see) {
    __shared__ unsigned found[DIGITS];
    found[threadIdx.x] = 0;
    __syncthreads();
    const size_t first = size_t(blockIdx.x) * TILE;
    const size_t end = min(first + TILE, count);
    for (size_t i = first + threadIdx.x; i < end; i += THREADS) {
        const Key key = keys[i];
        see(key);
        atomicAdd(&found[digit_of(key, shift, mask)], 1u);
    }
    __syncthreads();
    counts[size_t(threadIdx.x) * gridDim.x + blockIdx.x] = found[threadIdx.x];
}

template <class Key>
__global__ void count_digits(unsigned* counts, const Key* keys, size_t count, unsigned shift, unsigned mask) {
    sort::count_tile(counts, keys, count, shift, mask, [](Key) {});
}

// The first pass over unsigned keys that should have only so many bits. It raises the alarm if one has more.
template <class Key>
__global__ void check_and_count(unsigned* alarm, unsigned* counts, const Key* keys, size_t count,
                                unsigned mask, unsigned bits) {
    Key any = 0;
    sort::count_tile(counts, keys, count, 0, mask, [&](Key key) { any |= key; });
    if (any >> bits) *alarm = 1;
}

__device__ inline unsigned lanes_with(unsigned digit) {
#if __CUDA_ARCH__ >= 700
    return __match_any_sync(~0u, digit);
#else
    unsigned alike = ~0u;
    for (int bit = 0; bit <= 8; ++bit)
        alike &= __ballot_sync(~0u, digit >> bit & 1) ^ (digit >> bit & 1 ? 0 : ~0u);
    return alike;
#endif
}

// `starts` is the scan of the counts.
template <class Key, class Value, bool HAS_VALUES>
__global__ void place_keys(Key* to_keys, Value* to_values, const Key* keys, const Value* values,
                           const unsigned* starts, size_t count, unsigned shift, unsigned mask) {
    __shared__ unsigned places[WARPS][DIGITS];
    __shared__ Key sorted[TILE];
    // Where in the tile each of the sorted keys was. Values can be of any size, so they stay in global memory.
    __shared__ unsigned short sources[HAS_VALUES ? TILE : 1];
    // For each digit, what takes a place in the sorted tile to one among all the keys.
    __shared__ unsigned offsets[DIGITS];
    const unsigned warp = threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    const size_t tile_start = size_t(blockIdx.x) * TILE;
    const size_t first = tile_start + warp * 32 * EACH + lane;
    for (int other = 0; other < WARPS; ++other) places[other][threadIdx.x] = 0;
    __syncthreads();
    Key own[EACH];
    unsigned ranks[EACH];
    for (int item = 0; item < EACH; ++item) {
        const bool exists = first + 32 * item < count;
        own[item] = exists ? keys[first + 32 * item] : 0;
        const unsigned digit = exists ? digit_of(own[item], shift, mask) : DIGITS;
        const unsigned alike = lanes_with(digit);
        const unsigned leader = __ffs(alike) - 1;
        const unsigned before =
            exists && lane == leader ? atomicAdd(&places[warp][digit], unsigned(__popc(alike))) : 0;
        ranks[item] = __shfl_sync(~0u, before, leader) + __popc(alike & ((1u << lane) - 1));
    }
    __syncthreads();
    unsigned with_digit = 0;
    for (int other = 0; other < WARPS; ++other) with_digit += places[other][threadIdx.x];
    unsigned in_tile;
    unsigned place = prefix::before_thread<prefix::Sum<unsigned>>(with_digit, in_tile);
    offsets[threadIdx.x] = starts[size_t(threadIdx.x) * gridDim.x + blockIdx.x] - place;
    for (int other = 0; other < WARPS; ++other) {
        const unsigned found = places[other][threadIdx.x];
        places[other][threadIdx.x] = place;
        place += found;
    }
    __syncthreads();
    for (int item = 0; item < EACH; ++item) {
        if (first + 32 * item >= count) continue;
        place = places[warp][digit_of(own[item], shift, mask)] + ranks[item];
        sorted[place] = own[item];
        if constexpr (HAS_VALUES) sources[place] = first - tile_start + 32 * item;
    }
    __syncthreads();
    for (int item = 0; item < EACH; ++item) {
        place = item * THREADS + threadIdx.x;
        if (place >= in_tile) continue;
        const unsigned to = offsets[digit_of(sorted[place], shift, mask)] + place;
        to_keys[to] = sorted[place];
        if constexpr (HAS_VALUES) to_values[to] = values[tile_start + sources[place]];
    }
}

}  // namespace cugraft::sort
