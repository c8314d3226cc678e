// CUDA's atomics and fences. Blocks run on several cores, so these are real atomics.

namespace cugraft {
// Replaces *address with next(*address) and returns what was there.
template <class T, class F> CUGRAFT_UNINSTRUMENTED inline T update(T* address, F next) {
    T old, replacement;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do replacement = next(old);
    while (!__atomic_compare_exchange(address, &old, &replacement, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

CUGRAFT_UNINSTRUMENTED inline void after_idle_atomic(const void* address);

// Passes on what an atomic found. One that changed nothing may be a turn of a spin loop.
template <class T> CUGRAFT_UNINSTRUMENTED inline T found(const T* address, T old) {
#ifdef CUGRAFT_LOCKSTEP
    if (*address == old) after_idle_atomic(address);
#endif
    return old;
}
}

// Overloads, not templates: the types are those that a GPU takes, and users may add their own.
#define CUGRAFT_SCOPED(T, NAME, RESULT) \
    CUGRAFT_UNINSTRUMENTED inline T NAME(T* address, T value) { return cugraft::found<T>(address, RESULT); }
#define CUGRAFT_ATOMIC(T, NAME, RESULT) \
    CUGRAFT_SCOPED(T, NAME, RESULT) CUGRAFT_SCOPED(T, NAME##_block, RESULT) \
    CUGRAFT_SCOPED(T, NAME##_system, RESULT)
#define CUGRAFT_FETCH(T, NAME, BUILTIN) CUGRAFT_ATOMIC(T, NAME, BUILTIN(address, value, __ATOMIC_SEQ_CST))
#define CUGRAFT_UPDATE(T, NAME, NEXT) \
    CUGRAFT_ATOMIC(T, NAME, cugraft::update(address, [=](T old) -> T { return NEXT; }))
#define CUGRAFT_CAS(T, NAME)                                                                     \
    CUGRAFT_UNINSTRUMENTED inline T NAME(T* address, T expected, T value) {                      \
        return cugraft::found(address, __sync_val_compare_and_swap(address, expected, value));   \
    }

#define CUGRAFT_ORDER_ATOMICS(T)                        \
    CUGRAFT_UPDATE(T, atomicMin, min(old, value))       \
    CUGRAFT_UPDATE(T, atomicMax, max(old, value))
#define CUGRAFT_INTEGER_ATOMICS(T)                      \
    CUGRAFT_ORDER_ATOMICS(T)                            \
    CUGRAFT_FETCH(T, atomicAdd, __atomic_fetch_add)     \
    CUGRAFT_FETCH(T, atomicAnd, __atomic_fetch_and)     \
    CUGRAFT_FETCH(T, atomicOr, __atomic_fetch_or)       \
    CUGRAFT_FETCH(T, atomicXor, __atomic_fetch_xor)     \
    CUGRAFT_FETCH(T, atomicExch, __atomic_exchange_n)   \
    CUGRAFT_CAS(T, atomicCAS) CUGRAFT_CAS(T, atomicCAS_block) CUGRAFT_CAS(T, atomicCAS_system)

CUGRAFT_INTEGER_ATOMICS(int)
CUGRAFT_INTEGER_ATOMICS(unsigned)
CUGRAFT_INTEGER_ATOMICS(unsigned long long)
CUGRAFT_ORDER_ATOMICS(long long)
CUGRAFT_CAS(unsigned short, atomicCAS)
CUGRAFT_FETCH(int, atomicSub, __atomic_fetch_sub)
CUGRAFT_FETCH(unsigned, atomicSub, __atomic_fetch_sub)
CUGRAFT_UPDATE(unsigned, atomicInc, old >= value ? 0 : old + 1)
CUGRAFT_UPDATE(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
CUGRAFT_UPDATE(float, atomicAdd, old + value)
CUGRAFT_UPDATE(double, atomicAdd, old + value)
CUGRAFT_UPDATE(float, atomicExch, value)

CUGRAFT_UNINSTRUMENTED inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
template <int = 0> inline void cudaGridDependencySynchronize() {}
inline void __threadfence_system() { __threadfence(); }
CUGRAFT_UNINSTRUMENTED inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
