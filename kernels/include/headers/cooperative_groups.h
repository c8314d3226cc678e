// Cooperative groups within a block, on barriers and warp operations, so that one text serves both back ends.
// Template parameters have reserved names, because programs define macros such as `SIZE`.
#pragma once

namespace cooperative_groups {

namespace details {
__device__ inline unsigned block_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

// A warp operation moves one word, so a larger value goes a word at a time.
template <class _T, class _F> __device__ __forceinline__ _T by_words(_T value, _F move) {
    unsigned words[(sizeof(_T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(_T));
    for (unsigned& word : words) word = move(word);
    memcpy(&value, words, sizeof(_T));
    return value;
}
}  // namespace details

// A block, or with a mask some lanes of a warp.
class thread_group {
public:
    __device__ explicit thread_group(unsigned lanes) : lanes_(lanes) {}
    __device__ void sync() const { lanes_ ? __syncwarp(lanes_) : __syncthreads(); }
    __device__ unsigned thread_rank() const { return lanes_ ? __popc(lanes_ & ((1u << details::block_rank() % 32) - 1)) : details::block_rank(); }
    __device__ unsigned num_threads() const { return lanes_ ? __popc(lanes_) : details::block_size(); }
    __device__ unsigned size() const { return num_threads(); }

    // The lanes of the run of `size` threads that this one is in.
    __device__ unsigned cugraft_tile(unsigned size) const {
        return (lanes_ ? lanes_ : ~0u) & ~0u >> (32 - size) << (details::block_rank() % 32 & -size);
    }

protected:
    unsigned lanes_;
};

class thread_block : public thread_group {
public:
    __device__ thread_block() : thread_group(0) {}
    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned thread_rank() { return details::block_rank(); }
    static __device__ unsigned num_threads() { return details::block_size(); }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 dim_threads() { return blockDim; }
    static __device__ dim3 group_dim() { return blockDim; }
};

// Any lanes of a warp. Ranks count its members alone.
class coalesced_group : public thread_group {
public:
    __device__ explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
    __device__ unsigned meta_group_size() const { return 1; }
    __device__ unsigned meta_group_rank() const { return 0; }
    template <class _T> __device__ _T shfl(_T value, unsigned rank) const {
        unsigned later = lanes_;
        for (rank %= size(); rank > 0; --rank) later &= later - 1;
        return details::by_words(value, [&](unsigned word) { return __shfl_sync(lanes_, word, __ffs(later) - 1); });
    }
    template <class _T> __device__ _T shfl_up(_T value, unsigned by) const { return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0)); }
    template <class _T> __device__ _T shfl_down(_T value, unsigned by) const { return shfl(value, thread_rank() + (thread_rank() + by < size() ? by : 0)); }
    __device__ int any(int vote) const { return __any_sync(lanes_, vote); }
    __device__ int all(int vote) const { return __all_sync(lanes_, vote); }
    __device__ unsigned ballot(int vote) const { return by_rank(__ballot_sync(lanes_, vote)); }
    template <class _T> __device__ unsigned match_any(_T value) const { return by_rank(__match_any_sync(lanes_, value)); }
    template <class _T> __device__ unsigned match_all(_T value, int& equal) const { return by_rank(__match_all_sync(lanes_, value, &equal)); }

private:
    __device__ unsigned by_rank(unsigned by_lane) const {
        unsigned bits = 0, rank = 0;
        for (unsigned later = lanes_; later != 0; later &= later - 1) bits |= (by_lane >> (__ffs(later) - 1) & 1) << rank++;
        return bits;
    }
};

template <unsigned _SIZE, class _Parent = void> class thread_block_tile : public coalesced_group {
    static_assert(_SIZE >= 1 && _SIZE <= 32 && (_SIZE & (_SIZE - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");

public:
    __device__ thread_block_tile(unsigned rank, unsigned tiles)
        : coalesced_group(thread_block().cugraft_tile(_SIZE)), rank_(rank), tiles_(tiles) {}
    template <class _Other> __device__ thread_block_tile(const thread_block_tile<_SIZE, _Other>& other)
        : thread_block_tile(other.meta_group_rank(), other.meta_group_size()) {}
    static __device__ unsigned thread_rank() { return details::block_rank() % _SIZE; }
    static __device__ constexpr unsigned num_threads() { return _SIZE; }
    static __device__ constexpr unsigned size() { return _SIZE; }
    __device__ unsigned meta_group_size() const { return tiles_; }
    __device__ unsigned meta_group_rank() const { return rank_; }
#define CUGRAFT_SHUFFLE(NAME)                                                                                 \
    template <class _T> __device__ _T NAME(_T value, unsigned lane) const {                                      \
        return details::by_words(value, [&](unsigned word) { return __##NAME##_sync(lanes_, word, lane, _SIZE); }); \
    }
    CUGRAFT_SHUFFLE(shfl) CUGRAFT_SHUFFLE(shfl_up) CUGRAFT_SHUFFLE(shfl_down) CUGRAFT_SHUFFLE(shfl_xor)
    __device__ unsigned ballot(int vote) const { return (__ballot_sync(lanes_, vote) & lanes_) >> (__ffs(lanes_) - 1); }

private:
    unsigned rank_, tiles_;
};

class grid_group {
public:
    template <int _NEVER = 0> __device__ void sync() const {
        static_assert(_NEVER, "cugraft has no grid-wide sync");
    }
    static __device__ unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static __device__ unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long thread_rank() { return block_rank() * details::block_size() + details::block_rank(); }
    static __device__ unsigned long long num_threads() { return num_blocks() * details::block_size(); }
    static __device__ unsigned long long size() { return num_threads(); }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 group_dim() { return gridDim; }
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
#ifdef CUGRAFT_CPU
inline coalesced_group coalesced_threads(int line = __builtin_LINE()) { return coalesced_group(__activemask(line)); }
#else
__device__ __forceinline__ coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
#endif

template <unsigned _SIZE, class _Parent> __device__ thread_block_tile<_SIZE, _Parent> tiled_partition(const _Parent& parent) {
    return {parent.thread_rank() / _SIZE, (parent.size() + _SIZE - 1) / _SIZE};
}
__device__ inline thread_group tiled_partition(const thread_group& parent, unsigned size) { return thread_group(parent.cugraft_tile(size)); }

template <class _Group> __device__ void sync(const _Group& group) { group.sync(); }
template <class _Group> __device__ auto thread_rank(const _Group& group) { return group.thread_rank(); }
template <class _Group> __device__ auto group_size(const _Group& group) { return group.size(); }

#define CUGRAFT_OPERATION(NAME, RESULT) \
    template <class _T> struct NAME { __device__ _T operator()(_T a, _T b) const { return RESULT; } };
CUGRAFT_OPERATION(plus, a + b) CUGRAFT_OPERATION(less, b < a ? b : a) CUGRAFT_OPERATION(greater, a < b ? b : a)
CUGRAFT_OPERATION(bit_and, a & b) CUGRAFT_OPERATION(bit_or, a | b) CUGRAFT_OPERATION(bit_xor, a ^ b)

template <class _Group, class _T, class _F = plus<_T>> __device__ _T inclusive_scan(const _Group& group, _T value, _F join = _F()) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        const _T before = group.shfl_up(value, by);
        if (group.thread_rank() >= by) value = join(before, value);
    }
    return value;
}
template <class _Group, class _T, class _F = plus<_T>> __device__ _T exclusive_scan(const _Group& group, _T value, _F join = _F()) {
    const _T before = group.shfl_up(inclusive_scan(group, value, join), 1);
    return group.thread_rank() == 0 ? _T{} : before;
}
template <class _Group, class _T, class _F> __device__ _T reduce(const _Group& group, _T value, _F join) {
    return group.shfl(inclusive_scan(group, value, join), group.size() - 1);
}

}  // namespace cooperative_groups
