// On a GPU a user's kernel becomes a device function, inlined into a generated entry point.

// Tells the compiler that the address is in global memory, as it knows of a kernel's own pointers.
// `__cvta_global_to_generic` would say the same, but it can send NVRTC 13.0 into an endless loop.
__device__ __forceinline__ void* cugraft_global_pointer(unsigned long long word) {
#if __CUDA_ARCH__ >= 900
    // No load through it may be moved ahead of `cugraft_await_earlier_kernels`.
    asm volatile("" : "+l"(word));
#endif
    void* pointer = (void*)word;
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}
// Where a graph's edge is programmatic, lets the next kernel start.
__device__ __forceinline__ void cugraft_release_later_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Waits there for the kernel before to end. As a template, it gives way to the toolkit's own.
template <int = 0> __device__ __forceinline__ void cudaGridDependencySynchronize() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#define CUGRAFT_GLOBAL_POINTER(word) cugraft_global_pointer(word)
#define CUGRAFT_EXPORT extern "C" __device__
#define CUGRAFT_PLAIN_KERNEL extern "C" __attribute__((global))

#define CUGRAFT_ENTRY(ENTRY, PARAMETERS, THREADS, ...)                                              \
    struct ENTRY##_call {                                                                           \
        template <class... cugraft_T> __device__ void operator()(cugraft_T... cugraft_values) const { __VA_ARGS__(cugraft_values...); } \
    };                                                                                              \
    extern "C" __attribute__((global)) __attribute__((launch_bounds(THREADS))) void                 \
    ENTRY(const cugraft::Arguments<PARAMETERS> cugraft_arguments) {                                 \
        const bool cugraft_waits_itself = cugraft_arguments.waits_itself();                         \
        cugraft_release_later_kernels();                                                            \
        if (!cugraft_waits_itself) cudaGridDependencySynchronize<>();                               \
        cugraft::call(cugraft_arguments, ENTRY##_call());                                           \
        /* A thread that has left early must not let later kernels overtake the one before. */      \
        if (cugraft_waits_itself) cudaGridDependencySynchronize<>();                                \
    }

#undef __global__
#ifdef CUGRAFT_HOSTED
#define __global__ __global__  // `hosted/mod.rs` replaces it
#else
#define __global__ __device__
#endif
// The entry point carries the bound instead: the largest block that the kernel is launched with.
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __maxnreg__
#define __maxnreg__(...)
#undef __grid_constant__
#define __grid_constant__
