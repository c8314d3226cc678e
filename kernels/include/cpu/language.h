// CUDA's keywords and vector types for a host compiler.

#define CUGRAFT_CPU 1
#define __CUDACC__ 1
#define __CUDA_ARCH__ 700
#define __CUDA_ARCH_LIST__ 700
// What NVRTC 13.0 defines.
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 88
#define __CUDA_API_VER_MAJOR__ 13
#define __CUDA_API_VER_MINOR__ 0
#define __CUDART_API_VERSION 13000
#define CUDART_VERSION 13000
#define __VECTOR_TYPES_H__
#ifdef CUGRAFT_HOSTED
#define __global__ __global__  // `hosted/mod.rs` removes it, and sees to `__noinline__` and `asm`
#else
#define __CUDACC_RTC__ 1
#define __CUDA_RUNTIME_H__
#define __global__
#define __noinline__ __attribute__((noinline))
// The compiler then reports this name as undeclared, instead of handing PTX to the assembler.
#define asm cugraft_inline_ptx
#define __asm__ cugraft_inline_ptx
#define __asm cugraft_inline_ptx
#endif
#define __device__
#define __host__
// This marks the symbol, so that `image.rs` can tell it from a variable that kernels may write.
// `used` stops the compiler from taking a static one for its first value.
#define __constant__ __attribute__((visibility("protected"), used))
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __managed__
#define __forceinline__ inline __attribute__((always_inline))
#ifdef CUGRAFT_LOCKSTEP
#define CUGRAFT_UNINSTRUMENTED __attribute__((no_sanitize("thread")))
#else
#define CUGRAFT_UNINSTRUMENTED
#endif
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)
// A block runs on one host thread from start to end, so that thread's storage is the block's.
#define __shared__ thread_local

#ifndef CUGRAFT_HOSTED
typedef decltype(sizeof 0) size_t;
typedef decltype((char*)0 - (char*)0) ptrdiff_t;

extern "C" {
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}
#endif

namespace cugraft {
// A narrow unsigned argument. As on a GPU, a float reaches it by way of `unsigned`.
template <class T> struct ByUnsigned {
    T value;
    template <class From> ByUnsigned(From from) : value(unsigned(from)) {}
    operator T() const { return value; }
};
}

// Sizes and alignments are CUDA's, so a struct has one layout on both back ends.
#define CUGRAFT_VECTORS_FROM(T, NAME, A)                                            \
    struct NAME##1 { T x; };                                                        \
    struct alignas(2 * sizeof(T)) NAME##2 { T x, y; };                              \
    struct NAME##3 { T x, y, z; };                                                  \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) NAME##4 { T x, y, z, w; };   \
    inline NAME##1 make_##NAME##1(A x) { return {x}; }                              \
    inline NAME##2 make_##NAME##2(A x, A y) { return {x, y}; }                      \
    inline NAME##3 make_##NAME##3(A x, A y, A z) { return {x, y, z}; }              \
    inline NAME##4 make_##NAME##4(A x, A y, A z, A w) { return {x, y, z, w}; }
#define CUGRAFT_VECTORS(T, NAME) CUGRAFT_VECTORS_FROM(T, NAME, T)
CUGRAFT_VECTORS(signed char, char)
CUGRAFT_VECTORS_FROM(unsigned char, uchar, cugraft::ByUnsigned<unsigned char>)
CUGRAFT_VECTORS(short, short)
CUGRAFT_VECTORS_FROM(unsigned short, ushort, cugraft::ByUnsigned<unsigned short>)
CUGRAFT_VECTORS(int, int)
CUGRAFT_VECTORS(unsigned, uint)
CUGRAFT_VECTORS(long, long)
CUGRAFT_VECTORS(unsigned long, ulong)
CUGRAFT_VECTORS(long long, longlong)
CUGRAFT_VECTORS(unsigned long long, ulonglong)
CUGRAFT_VECTORS(float, float)
CUGRAFT_VECTORS(double, double)

// CUDA 13's names for the longest vectors say how they are aligned.
#define CUGRAFT_ALIGNED_VECTOR(T, NAME, BYTES)                        \
    struct alignas(BYTES) NAME##4_##BYTES##a { T x, y, z, w; };       \
    inline NAME##4_##BYTES##a make_##NAME##4_##BYTES##a(T x, T y, T z, T w) { return {x, y, z, w}; }
#define CUGRAFT_ALIGNED_VECTORS(T, NAME) CUGRAFT_ALIGNED_VECTOR(T, NAME, 16) CUGRAFT_ALIGNED_VECTOR(T, NAME, 32)
CUGRAFT_ALIGNED_VECTORS(long, long)
CUGRAFT_ALIGNED_VECTORS(unsigned long, ulong)
CUGRAFT_ALIGNED_VECTORS(long long, longlong)
CUGRAFT_ALIGNED_VECTORS(unsigned long long, ulonglong)
CUGRAFT_ALIGNED_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

namespace cugraft {
// Keeps an argument out of template deduction, so that it converts as it would for an overload.
template <class T> struct Identity { typedef T Type; };
template <class T> using Converted = typename Identity<T>::Type;
}

// Cache hints mean nothing here.
#define CUGRAFT_LOAD(NAME) template <class T> inline T NAME(const T* from) { return *from; }
CUGRAFT_LOAD(__ldg) CUGRAFT_LOAD(__ldca) CUGRAFT_LOAD(__ldcg) CUGRAFT_LOAD(__ldcs)
CUGRAFT_LOAD(__ldlu) CUGRAFT_LOAD(__ldcv)
#define CUGRAFT_STORE(NAME) \
    template <class T> inline void NAME(T* to, cugraft::Converted<T> value) { *to = value; }
CUGRAFT_STORE(__stwb) CUGRAFT_STORE(__stcg) CUGRAFT_STORE(__stcs) CUGRAFT_STORE(__stwt)

// The compiler targets AVX-512 only so that its casts can be rewritten. The processor need not have it.
#undef __AVX512F__
