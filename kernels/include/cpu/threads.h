// Runs a block's threads, and builds barriers and warp operations on one call to the scheduler.
//
// Threads run one after another in a plain loop. A thread that must wait for others parks its
// fiber, and the scheduler (`cpu/block.rs`) starts the loop again on a new one. So a kernel with no
// barrier pays for no fiber switch, and nothing has to be known about a kernel in advance.

static thread_local uint3 threadIdx, blockIdx;
static thread_local dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace cugraft {

// The layouts of Wait and Block are repeated in `cpu/block.rs`. For LOCKSTEP, `value` points at a place in
// the code, and `mask` is its length.
enum WaitKind : unsigned { BARRIER, WARP, CONVERGE, TRAP, LOCKSTEP, SPIN };
struct Wait {
    WaitKind kind;
    unsigned thread;
    unsigned mask;                    // in: the lanes to wait for; out: those that came
    unsigned agreed;                  // out, at a barrier: the threads whose value is not 0
    unsigned long long value;
    const unsigned long long* lanes;  // out: the values of the warp's lanes
};
struct Block {
    uint3 grid, size, index;
    unsigned started;
    const void* arguments;
    void (*wait)(Block*, Wait*);
    const void* fiber;
};
static thread_local Block* block;

#ifdef CUGRAFT_LOCKSTEP
// The waits are added after optimisation, so the loop over threads must not see into the kernel.
inline void start_thread(const void* returns_to);
template <class F> __attribute__((flatten)) void run_flattened(const F& kernel) {
    start_thread(__builtin_return_address(0));
    kernel();
}
template <class F> CUGRAFT_UNINSTRUMENTED inline void run_thread(const F& kernel) {
    void (*volatile hidden)(const F&) = run_flattened<F>;
    hidden(kernel);
}
#else
template <class F> inline void run_thread(const F& kernel) { kernel(); }
#endif

template <class F> inline void run_threads(Block* running, F kernel) {
    block = running;
    const uint3 size = running->size;
    gridDim = running->grid, blockDim = size, blockIdx = running->index;
    const unsigned threads = size.x * size.y * size.z, first = running->started;
    uint3 at = {first % size.x, first / size.x % size.y, first / (size.x * size.y)};
    for (unsigned thread = first; thread < threads; ++thread) {
        threadIdx = at;
        run_thread(kernel);
        if (running->started > thread) return;  // it waited, so other fibers took the rest
        if (++at.x < size.x) continue;
        at.x = 0;
        if (++at.y == size.y) at.y = 0, ++at.z;
    }
    running->started = threads;
}

inline Wait wait(WaitKind kind, unsigned mask, unsigned long long value) {
    const uint3 self = threadIdx;
    Wait request = {kind, (self.z * blockDim.y + self.y) * blockDim.x + self.x, mask, 0, value, nullptr};
    block->wait(block, &request);
    threadIdx = self;
    return request;
}

template <class T> inline Wait exchange(unsigned mask, T value) {
    static_assert(sizeof(T) <= 8, "a warp operation takes a value of at most 8 bytes");
    return wait(WARP, mask, bit_cast<unsigned long long>(value));
}

// As by CUDA's overloads, a narrow integer travels as an `int`. A struct such as `__half` stays as it is.
template <class T> inline auto promoted(T value) {
    if constexpr (__is_class(T)) return value;
    else return +value;
}

// `source` gives the lane to read from a lane's place in its group; outside the group it reads itself.
template <class T, class F> inline T shuffle(unsigned mask, T value, int width, F source) {
    const Wait all = exchange(mask, value);
    const int lane = all.thread % 32, group = lane & -width, from = source(lane, group);
    const bool reachable = from >= 0 && from < group + width && (all.mask >> from & 1);
    return reachable ? bit_cast<T>(all.lanes[from]) : value;
}

inline unsigned lanes_equal_to(const Wait& all, unsigned long long value) {
    unsigned found = 0;
    for (int lane = 0; lane < 32; ++lane) found |= unsigned(all.lanes[lane] == value) << lane;
    return found & all.mask;
}

template <class T, class F> inline T reduce(unsigned mask, T value, F combine) {
    const Wait all = exchange(mask, value);
    for (unsigned lane = 0; lane < 32; ++lane)
        if ((all.mask >> lane & 1) && lane != all.thread % 32) value = combine(value, bit_cast<T>(all.lanes[lane]));
    return value;
}

[[noreturn]] inline void trap(const char* reason) {
    wait(TRAP, 0, (unsigned long long)reason);
    __builtin_unreachable();
}

}  // namespace cugraft

inline void __syncthreads() { cugraft::wait(cugraft::BARRIER, 0, 0); }
inline int __syncthreads_count(int vote) { return cugraft::wait(cugraft::BARRIER, 0, vote != 0).agreed; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __syncwarp(unsigned mask = ~0u) { cugraft::exchange(mask, 0); }
// The lanes that reach the same line together count as converged.
inline unsigned __activemask(int line = __builtin_LINE()) { return cugraft::wait(cugraft::CONVERGE, 0, line).mask; }

template <class T> inline auto __shfl_sync(unsigned mask, T value, int from, int width = 32) {
    return cugraft::shuffle(mask, cugraft::promoted(value), width, [=](int, int group) { return group + (from & (width - 1)); });
}
template <class T> inline auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    const int by = delta & 31;
    return cugraft::shuffle(mask, cugraft::promoted(value), width, [=](int lane, int group) { return lane - by < group ? lane : lane - by; });
}
template <class T> inline auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return cugraft::shuffle(mask, cugraft::promoted(value), width, [=](int lane, int) { return lane + int(delta & 31); });
}
template <class T> inline auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    return cugraft::shuffle(mask, cugraft::promoted(value), width, [=](int lane, int) { return lane ^ (bits & 31); });
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return cugraft::lanes_equal_to(cugraft::exchange(mask, int(vote != 0)), 1);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> inline unsigned __match_any_sync(unsigned mask, T value) {
    const cugraft::Wait all = cugraft::exchange(mask, value);
    return cugraft::lanes_equal_to(all, all.value);
}
template <class T> inline unsigned __match_all_sync(unsigned mask, T value, int* equal) {
    const cugraft::Wait all = cugraft::exchange(mask, value);
    *equal = cugraft::lanes_equal_to(all, all.value) == all.mask;
    return *equal ? mask : 0;
}
inline int __uni_sync(unsigned mask, int vote) {
    int equal;
    __match_all_sync(mask, int(vote != 0), &equal);
    return equal;
}

#define CUGRAFT_REDUCE(T, NAME, COMBINED)                                         \
    inline T __reduce_##NAME##_sync(unsigned mask, T value) {                     \
        return cugraft::reduce(mask, value, [](T a, T b) -> T { return COMBINED; }); \
    }
CUGRAFT_REDUCE(int, add, a + b) CUGRAFT_REDUCE(unsigned, add, a + b)
CUGRAFT_REDUCE(int, min, min(a, b)) CUGRAFT_REDUCE(unsigned, min, min(a, b))
CUGRAFT_REDUCE(int, max, max(a, b)) CUGRAFT_REDUCE(unsigned, max, max(a, b))
CUGRAFT_REDUCE(unsigned, and, a & b) CUGRAFT_REDUCE(unsigned, or, a | b) CUGRAFT_REDUCE(unsigned, xor, a ^ b)

[[noreturn]] inline void __trap() { cugraft::trap("it called __trap()"); }
#ifndef CUGRAFT_HOSTED
#define assert(condition) ((condition) ? (void)0 : cugraft::trap("assertion `" #condition "` failed"))
#endif

#define CUGRAFT_GLOBAL_POINTER(word) (word)
#define CUGRAFT_EXPORT extern "C" __attribute__((visibility("default")))
#define CUGRAFT_PLAIN_KERNEL CUGRAFT_EXPORT

#define CUGRAFT_ENTRY(ENTRY, PARAMETERS, THREADS, ...)                                       \
    CUGRAFT_EXPORT __attribute__((flatten)) void ENTRY(cugraft::Block* cugraft_block) {      \
        cugraft::call(*(const cugraft::Arguments<PARAMETERS>*)cugraft_block->arguments,      \
                      [=](auto... cugraft_values) {                                                  \
                          cugraft::run_threads(cugraft_block, [=] { __VA_ARGS__(cugraft_values...); }); \
                      });                                                                    \
    }
