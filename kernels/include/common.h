// What the standard headers would give a kernel, for a compiler that has none.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;

// Wraps what a macro expands to in the name of a header: see `sources/includes.rs`.
#define CUGRAFT_COMPUTED(SITE, ...) <cugraft_computed/SITE/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/0/__VA_ARGS__>

#ifndef CUGRAFT_HOSTED
// They are `long` as under `nvcc`, unless the sources or NVIDIA's headers declare them again as `long long`.
#ifdef CUGRAFT_INT64_IS_LONG_LONG
#define CUGRAFT_INT64 long long
#define INT64_MAX 9223372036854775807ll
#define UINT64_MAX 18446744073709551615ull
#else
#define CUGRAFT_INT64 long
#define INT64_MAX 9223372036854775807l
#define UINT64_MAX 18446744073709551615ul
#endif
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef CUGRAFT_INT64 int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned CUGRAFT_INT64 uint64_t;
typedef unsigned CUGRAFT_INT64 uintptr_t;
typedef CUGRAFT_INT64 intptr_t;

#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif
#ifndef NULL
#define NULL nullptr
#endif
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_SQRT1_2 0.70710678118654752440
#define M_SQRT2 1.41421356237309504880
#define CHAR_BIT 8
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define DBL_MIN 2.2250738585072014e-308
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MIN (-INT64_MAX - 1)
#define SIZE_MAX 18446744073709551615ul
#define FLT_EPSILON 1.1920928955078125e-7f
#define FLT_MIN 1.1754943508222875e-38f
#define FLT_MAX 3.4028234663852886e38f
#define DBL_EPSILON 2.220446049250313e-16
#define DBL_MAX 1.7976931348623157e308
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fffffff)
#endif
#endif
