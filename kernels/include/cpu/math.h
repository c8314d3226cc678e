// CUDA's maths functions, on the C library. The fast forms (`__sinf`) are the exact ones here.

#ifdef CUGRAFT_HOSTED
// The system's headers have given C's functions. Some C libraries have these too, and `lrint` and its like
// do not saturate there.
#define rsqrt cugraft_rsqrt
#define rsqrtf cugraft_rsqrtf
#define sinpi cugraft_sinpi
#define sinpif cugraft_sinpif
#define cospi cugraft_cospi
#define cospif cugraft_cospif
#define lrint cugraft_lrint
#define lrintf cugraft_lrintf
#define llrint cugraft_llrint
#define llrintf cugraft_llrintf
#define lround cugraft_lround
#define lroundf cugraft_lroundf
#define llround cugraft_llround
#define llroundf cugraft_llroundf
#else
// NAME for double, NAMEf for float, and the overload of NAME for float.
#define CUGRAFT_MATH1(R, NAME)                  \
    extern "C" R NAME(double) noexcept;         \
    extern "C" R NAME##f(float) noexcept;       \
    inline R NAME(float x) { return NAME##f(x); }
#define CUGRAFT_REAL1(NAME)                                \
    extern "C" double NAME(double) noexcept;               \
    extern "C" float NAME##f(float) noexcept;              \
    inline float NAME(float x) { return NAME##f(x); }      \
    template <class T, class = decltype(T() % 2)> inline double NAME(T x) { return NAME((double)x); }
#define CUGRAFT_REAL2(NAME)                                                          \
    extern "C" double NAME(double, double) noexcept;                                 \
    extern "C" float NAME##f(float, float) noexcept;                                 \
    inline float NAME(float x, float y) { return NAME##f(x, y); }                    \
    template <class A, class B, class = decltype((double)A() + (double)B())>         \
    inline auto NAME(A x, B y) {                                                     \
        typedef decltype(x + y + 0.0f) Sum;                                          \
        if constexpr (sizeof(Sum) == 4 && decltype(x + y)(0.5) != 0) return NAME##f(x, y); \
        else return NAME((double)x, (double)y);                                      \
    }

CUGRAFT_REAL1(sin) CUGRAFT_REAL1(cos) CUGRAFT_REAL1(tan) CUGRAFT_REAL1(asin) CUGRAFT_REAL1(acos)
CUGRAFT_REAL1(atan) CUGRAFT_REAL1(sinh) CUGRAFT_REAL1(cosh) CUGRAFT_REAL1(tanh)
CUGRAFT_REAL1(asinh) CUGRAFT_REAL1(acosh) CUGRAFT_REAL1(atanh) CUGRAFT_REAL1(exp)
CUGRAFT_REAL1(exp2) CUGRAFT_REAL1(exp10) CUGRAFT_REAL1(expm1) CUGRAFT_REAL1(log)
CUGRAFT_REAL1(log2) CUGRAFT_REAL1(log10) CUGRAFT_REAL1(log1p) CUGRAFT_REAL1(logb)
CUGRAFT_REAL1(sqrt) CUGRAFT_REAL1(cbrt) CUGRAFT_REAL1(fabs) CUGRAFT_REAL1(floor)
CUGRAFT_REAL1(ceil) CUGRAFT_REAL1(trunc) CUGRAFT_REAL1(round) CUGRAFT_REAL1(rint)
CUGRAFT_REAL1(nearbyint) CUGRAFT_REAL1(erf) CUGRAFT_REAL1(erfc) CUGRAFT_REAL1(tgamma)
CUGRAFT_REAL1(lgamma) CUGRAFT_REAL1(j0) CUGRAFT_REAL1(j1) CUGRAFT_REAL1(y0) CUGRAFT_REAL1(y1)
CUGRAFT_REAL2(pow) CUGRAFT_REAL2(atan2) CUGRAFT_REAL2(hypot) CUGRAFT_REAL2(fmod)
CUGRAFT_REAL2(remainder) CUGRAFT_REAL2(fdim) CUGRAFT_REAL2(copysign) CUGRAFT_REAL2(nextafter)
CUGRAFT_REAL2(fmin) CUGRAFT_REAL2(fmax)
CUGRAFT_MATH1(int, ilogb)

#define CUGRAFT_C_FUNCTIONS(T, F)                       \
    extern "C" T fma##F(T, T, T) noexcept;              \
    extern "C" T ldexp##F(T, int) noexcept;             \
    extern "C" T scalbn##F(T, int) noexcept;            \
    extern "C" T frexp##F(T, int*) noexcept;            \
    extern "C" T modf##F(T, T*) noexcept;               \
    extern "C" T remquo##F(T, T, int*) noexcept;        \
    extern "C" T jn##F(int, T) noexcept;                \
    extern "C" T yn##F(int, T) noexcept;                \
    extern "C" T nan##F(const char*) noexcept;          \
    extern "C" void sincos##F(T, T*, T*) noexcept;
CUGRAFT_C_FUNCTIONS(double, )
CUGRAFT_C_FUNCTIONS(float, f)
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline float ldexp(float x, int e) { return ldexpf(x, e); }
inline float scalbn(float x, int e) { return scalbnf(x, e); }
inline float frexp(float x, int* e) { return frexpf(x, e); }
inline float modf(float x, float* whole) { return modff(x, whole); }

#define CUGRAFT_C_OVERLOADS(T)                                       \
    inline bool isnan(T x) { return __builtin_isnan(x); }            \
    inline bool isinf(T x) { return __builtin_isinf(x); }            \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }      \
    inline bool signbit(T x) { return __builtin_signbit(x); }        \
    inline T abs(T x) { return fabs(x); }
CUGRAFT_C_OVERLOADS(double)
CUGRAFT_C_OVERLOADS(float)
inline int abs(int x) { return x < 0 ? -x : x; }
inline long abs(long x) { return x < 0 ? -x : x; }
inline long long abs(long long x) { return x < 0 ? -x : x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }
#endif
inline void sincos(float x, float* s, float* c) { sincosf(x, s, c); }

namespace cugraft {
// Reduces to [-1/2, 1/2] before multiplying by pi, so that whole arguments give exact zeros.
inline double sin_pi(double x) {
    double r = remainder(x, 2.0);
    return sin(3.14159265358979323846 * (fabs(r) > 0.5 ? copysign(1.0, r) - r : r));
}
}

// The functions that CUDA adds to C's.
#define CUGRAFT_CUDA_FUNCTIONS(T, F)                                                          \
    inline T rsqrt##F(T x) { return 1 / sqrt(x); }                                            \
    inline T rcbrt##F(T x) { return 1 / cbrt(x); }                                            \
    inline T sinpi##F(T x) { return cugraft::sin_pi(x); }                                     \
    inline T cospi##F(T x) { return cugraft::sin_pi(0.5 - fabs(remainder((double)x, 2.0))); } \
    inline void sincospi##F(T x, T* s, T* c) { *s = sinpi##F(x), *c = cospi##F(x); }          \
    inline T rhypot##F(T x, T y) { return 1 / hypot(x, y); }                                  \
    inline T norm3d##F(T x, T y, T z) { return hypot(hypot(x, y), z); }                       \
    inline T norm4d##F(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }        \
    inline T rnorm3d##F(T x, T y, T z) { return 1 / norm3d##F(x, y, z); }                     \
    inline T rnorm4d##F(T x, T y, T z, T w) { return 1 / norm4d##F(x, y, z, w); }             \
    inline T normcdf##F(T x) { return 0.5 * erfc(-0.70710678118654752440 * x); }
CUGRAFT_CUDA_FUNCTIONS(double, )
CUGRAFT_CUDA_FUNCTIONS(float, f)
inline float rsqrt(float x) { return rsqrtf(x); }
inline float rcbrt(float x) { return rcbrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

// A NaN loses to a number, as in CUDA.
#define CUGRAFT_MIN_MAX(R, A, B)                                                \
    inline R min(A a, B b) { return (R)b < (R)a || a != a ? (R)b : (R)a; }      \
    inline R max(A a, B b) { return (R)b > (R)a || a != a ? (R)b : (R)a; }
#define CUGRAFT_MIN_MAX_PAIR(NARROW, WIDE)                                      \
    CUGRAFT_MIN_MAX(NARROW, NARROW, NARROW) CUGRAFT_MIN_MAX(WIDE, WIDE, WIDE)   \
    CUGRAFT_MIN_MAX(WIDE, NARROW, WIDE) CUGRAFT_MIN_MAX(WIDE, WIDE, NARROW)
CUGRAFT_MIN_MAX_PAIR(int, unsigned)
CUGRAFT_MIN_MAX_PAIR(long, unsigned long)
CUGRAFT_MIN_MAX_PAIR(long long, unsigned long long)
CUGRAFT_MIN_MAX_PAIR(float, double)
#define CUGRAFT_NAMED_MIN_MAX(T, PREFIX)                        \
    inline T PREFIX##min(T a, T b) { return min(a, b); }        \
    inline T PREFIX##max(T a, T b) { return max(a, b); }
CUGRAFT_NAMED_MIN_MAX(unsigned, u)
CUGRAFT_NAMED_MIN_MAX(long long, ll)
CUGRAFT_NAMED_MIN_MAX(unsigned long long, ull)

#define CUGRAFT_FAST(NAME) inline float __##NAME(float x) { return NAME(x); }
CUGRAFT_FAST(sinf) CUGRAFT_FAST(cosf) CUGRAFT_FAST(tanf) CUGRAFT_FAST(tanhf) CUGRAFT_FAST(expf)
CUGRAFT_FAST(exp10f) CUGRAFT_FAST(logf) CUGRAFT_FAST(log2f) CUGRAFT_FAST(log10f)
inline float __powf(float x, float y) { return powf(x, y); }
inline void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
inline float __fdividef(float x, float y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }

// Round-to-nearest arithmetic. The volatile result stops the compiler fusing it with its neighbour.
#define CUGRAFT_NEAREST(T, P)                                                   \
    inline T __##P##add_rn(T x, T y) { volatile T r = x + y; return r; }        \
    inline T __##P##sub_rn(T x, T y) { volatile T r = x - y; return r; }        \
    inline T __##P##mul_rn(T x, T y) { volatile T r = x * y; return r; }        \
    inline T __##P##div_rn(T x, T y) { return x / y; }                          \
    inline T __##P##rcp_rn(T x) { return 1 / x; }                               \
    inline T __##P##sqrt_rn(T x) { return sqrt(x); }
CUGRAFT_NEAREST(float, f)
CUGRAFT_NEAREST(double, d)
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
