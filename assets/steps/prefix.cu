// Scan, compaction and reductions. A block folds a tile; one block turns the tiles' results into what
// comes before each tile; then each tile starts from that. The order of the operations is fixed, so
// floating-point sums are the same in every run.
namespace cugraft::prefix {

constexpr int THREADS = 256;
constexpr int GROUP = 16;
constexpr int EACH = 16;
constexpr int TILE = THREADS * EACH;

template <class T> constexpr bool IS_INTEGER = T(0.5) == 0;

// Integers wrap, so a sum that fits is right even if a part of it does not.
template <class T> struct Sum {
    typedef T Input;
    typedef T Value;
    static __device__ T none() { return 0; }
    static __device__ T read(T input) { return input; }
    static __device__ T join(T a, T b) {
        if constexpr (IS_INTEGER<T>) return T((unsigned long long)a + (unsigned long long)b);
        else return a + b;
    }
};

// The sum of integers in 128 bits, with the low half in x. No buffer is long enough to overflow it.
template <class T> struct ExactSum {
    typedef T Input;
    typedef ulonglong2 Value;
    static __device__ Value none() { return make_ulonglong2(0, 0); }
    static __device__ Value read(T input) { return make_ulonglong2(input, input < T(0) ? ~0ull : 0); }
    static __device__ Value join(Value a, Value b) {
        const bool carry = a.x + b.x < a.x;
        return make_ulonglong2(a.x + b.x, a.y + b.y + carry);
    }
};

template <class T> struct Count : Sum<unsigned> {
    typedef T Input;
    static __device__ unsigned read(T input) { return input != 0; }
};

// In these two a NaN loses to any number.
template <class T> struct Least : Sum<T> {
    static __device__ T none() {
        if constexpr (!IS_INTEGER<T>) return INFINITY;
        else return T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < 0)));
    }
    static __device__ T join(T a, T b) { return b < a ? b : a; }
};

template <class T> struct Greatest : Sum<T> {
    static __device__ T none() {
        if constexpr (!IS_INTEGER<T>) return -INFINITY;
        else return ~Least<T>::none();
    }
    static __device__ T join(T a, T b) { return b > a ? b : a; }
};

// Returns the fold of the earlier threads' values, and sets `all` to that of the whole block's.
template <class Op, class V = typename Op::Value> __device__ V before_thread(V own, V& all) {
    __shared__ V within[THREADS], groups[THREADS / GROUP];
    const int thread = threadIdx.x;
    within[thread] = own;
    __syncthreads();
    if (thread < THREADS / GROUP) {
        V so_far = Op::none();
        for (int i = thread * GROUP; i < (thread + 1) * GROUP; ++i) {
            V next = Op::join(so_far, within[i]);
            within[i] = so_far;
            so_far = next;
        }
        groups[thread] = so_far;
    }
    __syncthreads();
    V before = all = Op::none();
    for (int group = 0; group < THREADS / GROUP; ++group) {
        if (group == thread / GROUP) before = all;
        all = Op::join(all, groups[group]);
    }
    return Op::join(before, within[thread]);
}

struct Span {
    size_t first, end;
};

__device__ inline Span own_span(size_t count) {
    size_t first = size_t(blockIdx.x) * TILE + threadIdx.x * EACH;
    return {first, min(first + EACH, count)};
}

// A thread's values. Where they can, they move 16 bytes at a time, since a warp's spans lie far apart.
template <class T> struct SpanValues {
    union {
        uint4 chunks[EACH * sizeof(T) / 16];
        T of[EACH];
    };
    int count;

    __device__ bool moves_in_chunks(const T* first) const { return count == EACH && size_t(first) % 16 == 0; }

    __device__ SpanValues(const T* values, Span span) {
        const T* first = values + span.first;
        count = span.end > span.first ? span.end - span.first : 0;
        if (moves_in_chunks(first)) {
#pragma unroll
            for (int i = 0; i < sizeof chunks / 16; ++i) chunks[i] = reinterpret_cast<const uint4*>(first)[i];
            return;
        }
#pragma unroll
        for (int i = 0; i < EACH; ++i) of[i] = i < count ? first[i] : T();
    }

    __device__ void store(T* first) const {
        if (moves_in_chunks(first)) {
#pragma unroll
            for (int i = 0; i < sizeof chunks / 16; ++i) reinterpret_cast<uint4*>(first)[i] = chunks[i];
            return;
        }
#pragma unroll
        for (int i = 0; i < EACH; ++i)
            if (i < count) first[i] = of[i];
    }
};

// The fold of all in the tile before this thread's span.
template <class Op, class V> __device__ V before_span(const SpanValues<typename Op::Input>& values, V& all) {
    V own = Op::none();
#pragma unroll
    for (int i = 0; i < EACH; ++i)
        if (i < values.count) own = Op::join(own, Op::read(values.of[i]));
    return before_thread<Op>(own, all);
}

template <class Op>
__global__ void fold_tiles(typename Op::Value* tiles, const typename Op::Input* values, size_t count) {
    typename Op::Value all;
    before_span<Op>({values, own_span(count)}, all);
    if (threadIdx.x == 0) tiles[blockIdx.x] = all;
}

template <class Op>
__global__ void join_tiles(typename Op::Value* tiles, size_t count, typename Op::Value* total) {
    size_t each = (count + THREADS - 1) / THREADS;
    size_t first = threadIdx.x * each;
    size_t end = min(first + each, count);
    typename Op::Value own = Op::none();
    typename Op::Value all;
    for (size_t i = first; i < end; ++i) own = Op::join(own, tiles[i]);
    auto so_far = before_thread<Op>(own, all);
    for (size_t i = first; i < end; ++i) {
        auto next = Op::join(so_far, tiles[i]);
        tiles[i] = so_far;
        so_far = next;
    }
    if (threadIdx.x == 0) *total = all;
}

// Adds up the tiles of an `ExactSum`, and raises the alarm if the total does not fit.
template <class T>
__global__ void join_exactly(unsigned* alarm, const ulonglong2* tiles, size_t count, T* total) {
    typedef ExactSum<T> Op;
    ulonglong2 own = Op::none();
    ulonglong2 all;
    for (size_t i = threadIdx.x; i < count; i += THREADS) own = Op::join(own, tiles[i]);
    before_thread<Op>(own, all);
    if (threadIdx.x != 0) return;
    const ulonglong2 stored = Op::read(T(all.x));
    *total = T(all.x);
    if (stored.x != all.x || stored.y != all.y) *alarm = 1;
}

// Returns whether adding one of the first `checked` values wrapped. Each sum before the first that wraps is
// exact, so no sum is wrong unless some thread returns true. `to` may be `values`.
template <class T>
__device__ bool scan_span(T* to, const T* values, size_t count, const T* tiles, size_t checked) {
    Span span = own_span(count);
    SpanValues<T> own(values, span);
    T all;
    T so_far = Sum<T>::join(tiles[blockIdx.x], before_span<Sum<T>>(own, all));
    bool has_wrapped = false;
#pragma unroll
    for (int i = 0; i < EACH; ++i) {
        const T value = own.of[i];
        const T next = Sum<T>::join(so_far, value);
        has_wrapped |= span.first + i < checked && (next < so_far) != (value < T(0));
        own.of[i] = so_far;
        so_far = next;
    }
    own.store(to + span.first);
    return has_wrapped;
}

template <class T> __global__ void scan(T* to, const T* values, size_t count, const T* tiles) {
    scan_span(to, values, count, tiles, 0);
}

template <class T>
__global__ void scan_exactly(unsigned* alarm, T* to, const T* values, size_t count, const T* tiles,
                             size_t checked) {
    if (scan_span(to, values, count, tiles, checked)) *alarm = 1;
}

// Places go through shared memory, so that neighbouring threads then move neighbouring values.
template <class T, class Flag>
__global__ void compact(T* to, size_t capacity, const T* values, const Flag* keep, size_t count,
                        const unsigned* tiles) {
    __shared__ unsigned short kept[TILE];
    Span span = own_span(count);
    size_t start = size_t(blockIdx.x) * TILE;
    size_t first_place = tiles[blockIdx.x];
    unsigned all;
    unsigned place = before_span<Count<Flag>>({keep, span}, all);
    for (size_t i = span.first; i < span.end; ++i)
        if (keep[i]) kept[place++] = i - start;
    __syncthreads();
    for (place = threadIdx.x; place < all && first_place + place < capacity; place += THREADS)
        to[first_place + place] = values[start + kept[place]];
}

}  // namespace cugraft::prefix
