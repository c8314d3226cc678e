// CUDA's keywords and vector types for a host compiler.

#define CUGRAFT_CPU 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 700
#define __global__
#define __device__
#define __host__
// This marks the symbol, so that `signature.rs` can tell it from a variable that kernels may write.
#define __constant__ __attribute__((visibility("protected")))
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)
// A block runs on one host thread from start to end, so that thread's storage is the block's.
#define __shared__ thread_local
// The compiler then reports this name as undeclared, instead of handing PTX to the assembler.
#define asm cugraft_inline_ptx
#define __asm__ cugraft_inline_ptx
#define __asm cugraft_inline_ptx

typedef decltype(sizeof 0) size_t;
typedef decltype((char*)0 - (char*)0) ptrdiff_t;

extern "C" {
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}

// Sizes and alignments are CUDA's, so a struct has one layout on both back ends.
#define CUGRAFT_VECTORS(T, NAME)                                                    \
    struct NAME##1 { T x; };                                                        \
    struct alignas(2 * sizeof(T)) NAME##2 { T x, y; };                              \
    struct NAME##3 { T x, y, z; };                                                  \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) NAME##4 { T x, y, z, w; };   \
    inline NAME##1 make_##NAME##1(T x) { return {x}; }                              \
    inline NAME##2 make_##NAME##2(T x, T y) { return {x, y}; }                      \
    inline NAME##3 make_##NAME##3(T x, T y, T z) { return {x, y, z}; }              \
    inline NAME##4 make_##NAME##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CUGRAFT_VECTORS(signed char, char)
CUGRAFT_VECTORS(unsigned char, uchar)
CUGRAFT_VECTORS(short, short)
CUGRAFT_VECTORS(unsigned short, ushort)
CUGRAFT_VECTORS(int, int)
CUGRAFT_VECTORS(unsigned, uint)
CUGRAFT_VECTORS(long, long)
CUGRAFT_VECTORS(unsigned long, ulong)
CUGRAFT_VECTORS(long long, longlong)
CUGRAFT_VECTORS(unsigned long long, ulonglong)
CUGRAFT_VECTORS(float, float)
CUGRAFT_VECTORS(double, double)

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
