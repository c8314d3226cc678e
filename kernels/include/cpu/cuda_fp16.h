// CUDA's half precision for the CPU. An operation is done in doubles, and its result rounded once.
#pragma once

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

namespace cugraft {
enum class Rounding { rn, rz, ru, rd };

inline double from_half(unsigned short bits) {
    const unsigned long long exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 0 ? fraction * 0x1p-24
                                      : bit_cast<double>((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
    return bits >> 15 ? -size : size;
}

inline unsigned short to_half(double x, Rounding rounding = Rounding::rn) {
    if (x != x) return 0x7fff;
    const bool is_negative = __builtin_signbit(x);
    const bool is_outward = rounding == (is_negative ? Rounding::rd : Rounding::ru);
    const double size = __builtin_fabs(x);
    unsigned bits = 0x7c00;
    if (size < 65536) {
        // The result counts units of its last place. A carry out of the fraction raises the exponent.
        const long long binade = size < 0x1p-14 ? -14 : (bit_cast<long long>(size) >> 52) - 1023;
        const double units = size * bit_cast<double>((1023 + 10 - binade) << 52);
        const double whole = rounding == Rounding::rn ? __builtin_rint(units)
                             : is_outward             ? __builtin_ceil(units)
                                                      : __builtin_floor(units);
        bits = (binade + 14) * 1024 + int(whole);
    } else if (rounding != Rounding::rn && !is_outward && !__builtin_isinf(size)) {
        bits = 0x7bff;
    }
    return is_negative << 15 | bits;
}

// An integer of any width stops at its limits. NaN gives 0, or in 64 bits the highest bit alone.
template <class _I> inline _I half_to_integer(float whole) {
    return whole != whole && sizeof(_I) < 8 ? 0 : saturate<_I>(whole);
}
}  // namespace cugraft

struct alignas(2) __half_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };

struct alignas(2) __half {
    unsigned short __x;
    __half() = default;
    constexpr __half(__half_raw raw) : __x(raw.x) {}
    operator __half_raw() const { return {__x}; }
#define CUGRAFT_HALF_FROM(_T) __half(_T x) : __x(cugraft::to_half(x)) {}
    CUGRAFT_HALF_FROM(float) CUGRAFT_HALF_FROM(double)
    operator float() const { return cugraft::from_half(__x); }
#define CUGRAFT_HALF_INTEGER(_T) \
    CUGRAFT_HALF_FROM(_T) operator _T() const { return cugraft::half_to_integer<_T>(truncf(float(*this))); }
#define CUGRAFT_HALF_INTEGERS(_T) CUGRAFT_HALF_INTEGER(signed _T) CUGRAFT_HALF_INTEGER(unsigned _T)
    CUGRAFT_HALF_INTEGERS(short) CUGRAFT_HALF_INTEGERS(int) CUGRAFT_HALF_INTEGERS(long) CUGRAFT_HALF_INTEGERS(long long)
    operator signed char() const { return max(-128, min(127, int(*this))); }
    operator unsigned char() const { return min(255u, unsigned(*this)); }
    operator char() const { return (signed char)*this; }
    operator bool() const { return __x & 0x7fff; }
};

struct alignas(4) __half2 {
    __half x, y;
    __half2() = default;
    constexpr __half2(const __half& x, const __half& y) : x(x), y(y) {}
    constexpr __half2(__half2_raw raw) : x(__half_raw{raw.x}), y(__half_raw{raw.y}) {}
    operator __half2_raw() const { return {x.__x, y.__x}; }
};

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

inline __half __ushort_as_half(unsigned short bits) { return __half_raw{bits}; }
inline __half __short_as_half(short bits) { return __ushort_as_half(bits); }
inline unsigned short __half_as_ushort(__half a) { return a.__x; }
inline short __half_as_short(__half a) { return a.__x; }

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

inline float __half2float(__half a) { return a; }
inline __half __float2half(float a) { return a; }
inline __half __double2half(double a) { return a; }

namespace cugraft {
inline double wide(__half a) { return from_half(a.__x); }
}

#define CUGRAFT_TO_HALF(_T, NAME, MODE)                                              \
    inline __half __##NAME##2half_##MODE(_T a) { return __ushort_as_half(cugraft::to_half(a, cugraft::Rounding::MODE)); }
#define CUGRAFT_HALF_AND(_I, NAME, MODE, ROUND) \
    CUGRAFT_TO_HALF(_I, NAME, MODE) inline _I __half2##NAME##_##MODE(__half a) { return cugraft::half_to_integer<_I>(ROUND(float(a))); }
#define CUGRAFT_HALF_ROUNDING(MODE, ROUND)                                                               \
    CUGRAFT_TO_HALF(float, float, MODE)                                                                  \
    CUGRAFT_HALF_AND(short, short, MODE, ROUND) CUGRAFT_HALF_AND(unsigned short, ushort, MODE, ROUND)    \
    CUGRAFT_HALF_AND(int, int, MODE, ROUND) CUGRAFT_HALF_AND(unsigned, uint, MODE, ROUND)                \
    CUGRAFT_HALF_AND(long long, ll, MODE, ROUND) CUGRAFT_HALF_AND(unsigned long long, ull, MODE, ROUND)
CUGRAFT_HALF_ROUNDING(rn, rintf) CUGRAFT_HALF_ROUNDING(rz, truncf)
CUGRAFT_HALF_ROUNDING(ru, ceilf) CUGRAFT_HALF_ROUNDING(rd, floorf)
inline signed char __half2char_rz(__half a) { return a; }
inline unsigned char __half2uchar_rz(__half a) { return a; }

inline __half2 make_half2(__half a, __half b) { return {a, b}; }
inline __half2 __halves2half2(__half a, __half b) { return {a, b}; }
inline __half2 __half2half2(__half a) { return {a, a}; }
inline __half2 __floats2half2_rn(float a, float b) { return {a, b}; }
inline __half2 __float2half2_rn(float a) { return {a, a}; }
inline __half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
inline float2 __half22float2(__half2 a) { return {a.x, a.y}; }
inline float __low2float(__half2 a) { return a.x; }
inline float __high2float(__half2 a) { return a.y; }
inline __half __low2half(__half2 a) { return a.x; }
inline __half __high2half(__half2 a) { return a.y; }
inline __half2 __low2half2(__half2 a) { return {a.x, a.x}; }
inline __half2 __high2half2(__half2 a) { return {a.y, a.y}; }
inline __half2 __lows2half2(__half2 a, __half2 b) { return {a.x, b.x}; }
inline __half2 __highs2half2(__half2 a, __half2 b) { return {a.y, b.y}; }
inline __half2 __lowhigh2highlow(__half2 a) { return {a.y, a.x}; }

// ONE takes halves and PAIR takes pairs. RESULT is an expression in the doubles a, b and c.
#define CUGRAFT_HALF1(ONE, PAIR, RESULT)                                                 \
    inline __half ONE(__half _a) { const double a = cugraft::wide(_a); return double(RESULT); } \
    inline __half2 PAIR(__half2 a) { return {ONE(a.x), ONE(a.y)}; }
#define CUGRAFT_HALF2(ONE, PAIR, RESULT)                                                 \
    inline __half ONE(__half _a, __half _b) {                                            \
        const double a = cugraft::wide(_a), b = cugraft::wide(_b);                       \
        return double(RESULT);                                                           \
    }                                                                                    \
    inline __half2 PAIR(__half2 a, __half2 b) { return {ONE(a.x, b.x), ONE(a.y, b.y)}; }
#define CUGRAFT_HALF3(ONE, PAIR, RESULT)                                                 \
    inline __half ONE(__half _a, __half _b, __half _c) {                                 \
        const double a = cugraft::wide(_a), b = cugraft::wide(_b), c = cugraft::wide(_c); \
        return double(RESULT);                                                           \
    }                                                                                    \
    inline __half2 PAIR(__half2 a, __half2 b, __half2 c) { return {ONE(a.x, b.x, c.x), ONE(a.y, b.y, c.y)}; }

namespace cugraft {
inline double unit_interval(double x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
// A NaN loses to a number, and -0 is less than +0.
inline double least(double a, double b) { return a != a || b < a || (a == b && __builtin_signbit(b)) ? b : a; }
}

#define CUGRAFT_HALF_ARITHMETIC(NAME, OP)                                         \
    CUGRAFT_HALF2(__h##NAME, __h##NAME##2, a OP b)                                \
    CUGRAFT_HALF2(__h##NAME##_rn, __h##NAME##2_rn, a OP b)                        \
    CUGRAFT_HALF2(__h##NAME##_sat, __h##NAME##2_sat, cugraft::unit_interval(a OP b))
CUGRAFT_HALF_ARITHMETIC(add, +) CUGRAFT_HALF_ARITHMETIC(sub, -) CUGRAFT_HALF_ARITHMETIC(mul, *)
CUGRAFT_HALF2(__hdiv, __h2div, a / b)
CUGRAFT_HALF2(__hmin, __hmin2, cugraft::least(a, b))
CUGRAFT_HALF2(__hmax, __hmax2, -cugraft::least(-a, -b))
CUGRAFT_HALF2(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : cugraft::least(a, b))
CUGRAFT_HALF2(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : -cugraft::least(-a, -b))
CUGRAFT_HALF3(__hfma, __hfma2, a * b + c)
CUGRAFT_HALF3(__hfma_sat, __hfma2_sat, cugraft::unit_interval(a * b + c))
CUGRAFT_HALF3(__hfma_relu, __hfma2_relu, a * b + c <= 0 ? 0 : a * b + c)
CUGRAFT_HALF1(__hneg, __hneg2, -a)
CUGRAFT_HALF1(__habs, __habs2, fabs(a))
CUGRAFT_HALF1(hrcp, h2rcp, 1 / a)
CUGRAFT_HALF1(htanh_approx, h2tanh_approx, tanh(a))
#define CUGRAFT_HALF_MATH(NAME) CUGRAFT_HALF1(h##NAME, h2##NAME, NAME(a))
CUGRAFT_HALF_MATH(sqrt) CUGRAFT_HALF_MATH(sin) CUGRAFT_HALF_MATH(cos) CUGRAFT_HALF_MATH(tanh)
CUGRAFT_HALF_MATH(exp) CUGRAFT_HALF_MATH(exp2) CUGRAFT_HALF_MATH(exp10) CUGRAFT_HALF_MATH(log)
CUGRAFT_HALF_MATH(log2) CUGRAFT_HALF_MATH(log10) CUGRAFT_HALF_MATH(floor) CUGRAFT_HALF_MATH(ceil)
CUGRAFT_HALF_MATH(trunc) CUGRAFT_HALF_MATH(rint) CUGRAFT_HALF1(hrsqrt, h2rsqrt, 1 / sqrt(a))
inline __half2 __hcmadd(__half2 a, __half2 b, __half2 c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define CUGRAFT_HALF_TEST(NAME, RESULT)                                                                         \
    inline bool __h##NAME(__half _a, __half _b) { const float a = _a, b = _b; return RESULT; }                  \
    inline __half2 __h##NAME##2(__half2 a, __half2 b) { return {+__h##NAME(a.x, b.x), +__h##NAME(a.y, b.y)}; }  \
    inline bool __hb##NAME##2(__half2 a, __half2 b) { return __h##NAME(a.x, b.x) && __h##NAME(a.y, b.y); }      \
    inline unsigned __h##NAME##2_mask(__half2 a, __half2 b) {                                                   \
        return 0xffffu * __h##NAME(a.x, b.x) | 0xffff0000u * __h##NAME(a.y, b.y);                               \
    }
// The second of each is also true if either side is NaN.
#define CUGRAFT_HALF_TESTS(NAME, RESULT) \
    CUGRAFT_HALF_TEST(NAME, RESULT) CUGRAFT_HALF_TEST(NAME##u, a != a || b != b || (RESULT))
CUGRAFT_HALF_TESTS(eq, a == b) CUGRAFT_HALF_TESTS(ne, a < b || a > b) CUGRAFT_HALF_TESTS(lt, a < b)
CUGRAFT_HALF_TESTS(le, a <= b) CUGRAFT_HALF_TESTS(gt, a > b) CUGRAFT_HALF_TESTS(ge, a >= b)
inline bool __hisnan(__half a) { return (a.__x & 0x7fff) > 0x7c00; }
inline __half2 __hisnan2(__half2 a) { return {+__hisnan(a.x), +__hisnan(a.y)}; }
inline int __hisinf(__half a) { return (a.__x == 0x7c00) - (a.__x == 0xfc00); }

#define CUGRAFT_HALF_OPERATOR(_T, OP, FUNCTION)                                       \
    inline _T operator OP(const _T& a, const _T& b) { return FUNCTION(a, b); }        \
    inline _T& operator OP##=(_T& a, const _T& b) { return a = FUNCTION(a, b); }
#define CUGRAFT_HALF_COMPARISON(OP, NAME)                                             \
    inline bool operator OP(const __half& a, const __half& b) { return __h##NAME(a, b); } \
    inline bool operator OP(const __half2& a, const __half2& b) { return __hb##NAME##2(a, b); }
#define CUGRAFT_HALF_OPERATORS(_T, TWO, DIVIDE, ONE)                                                   \
    CUGRAFT_HALF_OPERATOR(_T, +, __hadd##TWO) CUGRAFT_HALF_OPERATOR(_T, -, __hsub##TWO)                \
    CUGRAFT_HALF_OPERATOR(_T, *, __hmul##TWO) CUGRAFT_HALF_OPERATOR(_T, /, DIVIDE)                     \
    inline _T operator+(const _T& a) { return a; }                                                     \
    inline _T operator-(const _T& a) { return __hneg##TWO(a); }                                        \
    inline _T& operator++(_T& a) { return a += ONE; }                                                  \
    inline _T& operator--(_T& a) { return a -= ONE; }                                                  \
    inline _T operator++(_T& a, int) { const _T old = a; return ++a, old; }                            \
    inline _T operator--(_T& a, int) { const _T old = a; return --a, old; }
CUGRAFT_HALF_OPERATORS(__half, , __hdiv, CUDART_ONE_FP16)
CUGRAFT_HALF_OPERATORS(__half2, 2, __h2div, __half2half2(CUDART_ONE_FP16))
CUGRAFT_HALF_COMPARISON(==, eq) CUGRAFT_HALF_COMPARISON(!=, neu) CUGRAFT_HALF_COMPARISON(<, lt)
CUGRAFT_HALF_COMPARISON(<=, le) CUGRAFT_HALF_COMPARISON(>, gt) CUGRAFT_HALF_COMPARISON(>=, ge)

CUGRAFT_UNINSTRUMENTED inline __half atomicAdd(__half* address, __half value) {
    return cugraft::update(address, [=](__half old) { return old + value; });
}
CUGRAFT_UNINSTRUMENTED inline __half2 atomicAdd(__half2* address, __half2 value) {
    return cugraft::update(address, [=](__half2 old) { return old + value; });
}
