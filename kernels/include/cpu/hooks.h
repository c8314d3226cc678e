// What the compiler's instrumentation calls. See `host_compiler/lockstep.rs` and `host_compiler/casts.rs`.

#define CUGRAFT_HOOK extern "C" __attribute__((used, noinline)) CUGRAFT_UNINSTRUMENTED

namespace cugraft {
// Room to write why a kernel stops.
static thread_local char reason[512];
}

#ifdef CUGRAFT_LOCKSTEP
namespace cugraft {
// A thread that holds a lock may be waiting at a volatile access, so one that spins on the lock must give
// way.
static thread_local const void* polled;
static thread_local const void* contended;
static thread_local unsigned polls;

CUGRAFT_UNINSTRUMENTED inline void after_idle_atomic(const void* address) {
    polls = address == polled ? polls + 1 : 0;
    polled = address;
    if (polls >= 1024) contended = address;
    if (address == contended) wait(SPIN, 0, 0);
}

// Where a kernel returns to, which ends a thread's chain of calls.
static thread_local const void* kernel_return;

inline void start_thread(const void* returns_to) {
    polls = 0;
    kernel_return = returns_to;
}

struct Frame { const Frame* caller; const void* returns_to; };

// Whether the address lies between `frame` and the kernel's own. No other thread sees that memory.
CUGRAFT_UNINSTRUMENTED inline bool is_on_own_stack(const char* address, const Frame* frame) {
    // A constructor of a global variable runs outside any block, and has no other threads to wait for.
    if (!block) return true;
    const Frame* outermost = frame;
    while (outermost->returns_to != kernel_return) outermost = outermost->caller;
    return (const char*)frame <= address && address < (const char*)outermost;
}

// Waits at a place in the code, which is the return addresses of the calls that lead to it, outermost first.
CUGRAFT_UNINSTRUMENTED inline void keep_step(const Frame* frame) {
    // A constructor of a global variable runs outside any block.
    if (!block) return;
    constexpr unsigned MAX_CALLS = 32;
    const void* place[MAX_CALLS];
    unsigned calls = 0;
    for (const Frame* at = frame; at->returns_to != kernel_return; at = at->caller) ++calls;
    for (unsigned call = calls; call-- > 0; frame = frame->caller)
        if (call < MAX_CALLS) place[call] = frame->returns_to;
    wait(LOCKSTEP, min(calls, MAX_CALLS), (unsigned long long)place);
    polls = 0;
}
}  // namespace cugraft

CUGRAFT_HOOK void cugraft_before_volatile(const char* address) {
    const auto* frame = (const cugraft::Frame*)__builtin_frame_address(0);
    if (!cugraft::is_on_own_stack(address, frame)) cugraft::keep_step(frame);
}
CUGRAFT_HOOK void cugraft_end_of_turn() {
    cugraft::keep_step((const cugraft::Frame*)__builtin_frame_address(0));
}
#endif

#ifdef CUGRAFT_CASTS
namespace cugraft {
// `Casts` in `casts.rs`.
enum class Casts { Native, ByOption, Rewritten, Plain };

// What the sanitiser tells of a cast. `info` is a float's bits, or an integer's log2(bits) * 2 + is_signed.
struct CastType { unsigned short kind, info; };
struct CastSite { const char* file; unsigned line, column; const CastType *from, *to; };

// Whether the compiled cast of `x`, which is out of range, gives what a GPU's does.
template <class T> inline bool casts_as_a_gpu(T x, unsigned bits, bool is_signed) {
    if (Casts::CUGRAFT_CASTS == Casts::Plain) return false;
    if (x != x) return Casts::CUGRAFT_CASTS == Casts::Rewritten || bits < 32 || (bits == 32 && sizeof x == 4);
    if (bits >= 32 || Casts::CUGRAFT_CASTS == Casts::Native) return true;
    const unsigned mask = (1u << bits) - 1, on_gpu = is_signed ? saturate<int>(x) : saturate<unsigned>(x);
    const unsigned at_limit = is_signed ? (mask >> 1) + (x < 0) : x < 0 ? 0 : mask;
    const unsigned here = Casts::CUGRAFT_CASTS == Casts::Rewritten ? saturate<int>(x) : at_limit;
    return (here & mask) == (on_gpu & mask);
}
}  // namespace cugraft

CUGRAFT_HOOK void __ubsan_handle_float_cast_overflow(void* data, void* value) {
    const auto& site = *(const cugraft::CastSite*)data;
    const unsigned bits = site.to->kind == 0 ? 1u << site.to->info / 2 : 32, is_signed = site.to->info % 2;
    const bool is_single = site.from->info == 32;
    const double x = is_single ? cugraft::bit_cast<float>(value) : cugraft::bit_cast<double>(value);
    if (is_single && cugraft::casts_as_a_gpu((float)x, bits, is_signed)) return;
    if (!is_single && cugraft::casts_as_a_gpu(x, bits, is_signed)) return;
    __builtin_snprintf(cugraft::reason, sizeof cugraft::reason,
                       "the cast of %g at %s:%u is out of range, and this compiler would not give a GPU's "
                       "result; clamp the value first, or use `__float2uint_rz` or its like",
                       x, site.file, site.line);
    cugraft::trap(cugraft::reason);
}
#endif
