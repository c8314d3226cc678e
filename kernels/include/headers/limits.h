// `std::numeric_limits` for the built-in numbers.
#pragma once

namespace std {

enum float_round_style {
    round_indeterminate = -1, round_toward_zero, round_to_nearest, round_toward_infinity, round_toward_neg_infinity
};

// A type that is no number is an error here, where C++ would give zeros for it.
template <class _T> struct numeric_limits { static constexpr bool is_specialized = false; };
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

#define CUGRAFT_LIMIT(NAME, VALUE) static __device__ constexpr _T NAME() noexcept { return VALUE; }
// NVRTC has no `__builtin_huge_val` or `__builtin_nan`.
#if __CUDACC_VER_MAJOR__ < 13 || defined(CUGRAFT_CPU) && !defined(__clang__) && __GNUC__ < 11
#define CUGRAFT_LIMIT_BITS(NAME, BITS) \
    static __device__ _T NAME() noexcept { auto bits = BITS; _T value; memcpy(&value, &bits, sizeof value); return value; }
#else
#define CUGRAFT_LIMIT_BITS(NAME, BITS) CUGRAFT_LIMIT(NAME, __builtin_bit_cast(_T, BITS))
#endif

template <class _T, bool _SIGNED = (_T(-1) < _T(0)), int _DIGITS = 8 * sizeof(_T) - _SIGNED>
struct cugraft_integer_limits {
    static constexpr bool is_specialized = true, is_signed = _SIGNED, is_integer = true, is_exact = true,
                          is_bounded = true, is_modulo = !_SIGNED && _DIGITS > 1, is_iec559 = false,
                          has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr int radix = 2, digits = _DIGITS, digits10 = _DIGITS * 30103 / 100000, max_digits10 = 0,
                         min_exponent = 0, min_exponent10 = 0, max_exponent = 0, max_exponent10 = 0;
    static constexpr float_round_style round_style = round_toward_zero;
    CUGRAFT_LIMIT(max, _T(~0ull >> (64 - _DIGITS)))
    CUGRAFT_LIMIT(min, _SIGNED ? _T(-max() - 1) : _T(0))
    CUGRAFT_LIMIT(lowest, min())
    CUGRAFT_LIMIT(epsilon, 0) CUGRAFT_LIMIT(round_error, 0) CUGRAFT_LIMIT(infinity, 0)
    CUGRAFT_LIMIT(quiet_NaN, 0) CUGRAFT_LIMIT(signaling_NaN, 0) CUGRAFT_LIMIT(denorm_min, 0)
};

template <> struct numeric_limits<bool> : cugraft_integer_limits<bool, false, 1> {};
#define CUGRAFT_INTEGER_LIMITS(T) template <> struct numeric_limits<T> : cugraft_integer_limits<T> {};
#define CUGRAFT_BOTH_LIMITS(T) CUGRAFT_INTEGER_LIMITS(signed T) CUGRAFT_INTEGER_LIMITS(unsigned T)
CUGRAFT_INTEGER_LIMITS(char) CUGRAFT_INTEGER_LIMITS(wchar_t)
CUGRAFT_INTEGER_LIMITS(char16_t) CUGRAFT_INTEGER_LIMITS(char32_t)
CUGRAFT_BOTH_LIMITS(char) CUGRAFT_BOTH_LIMITS(short) CUGRAFT_BOTH_LIMITS(int)
CUGRAFT_BOTH_LIMITS(long) CUGRAFT_BOTH_LIMITS(long long)

struct cugraft_real_limits {
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false,
                          is_bounded = true, is_modulo = false, is_iec559 = true, has_infinity = true,
                          has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr int radix = 2;
    static constexpr float_round_style round_style = round_to_nearest;
};

template <> struct numeric_limits<float> : cugraft_real_limits {
    typedef float _T;
    static constexpr int digits = 24, digits10 = 6, max_digits10 = 9, min_exponent = -125, min_exponent10 = -37,
                         max_exponent = 128, max_exponent10 = 38;
    CUGRAFT_LIMIT(min, 0x1p-126f) CUGRAFT_LIMIT(max, 0x1.fffffep127f) CUGRAFT_LIMIT(lowest, -max())
    CUGRAFT_LIMIT(epsilon, 0x1p-23f) CUGRAFT_LIMIT(round_error, 0.5f) CUGRAFT_LIMIT(denorm_min, 0x1p-149f)
    CUGRAFT_LIMIT_BITS(infinity, 0x7f8u << 20)
    CUGRAFT_LIMIT_BITS(quiet_NaN, 0x7fcu << 20) CUGRAFT_LIMIT_BITS(signaling_NaN, 0x7fau << 20)
};

template <> struct numeric_limits<double> : cugraft_real_limits {
    typedef double _T;
    static constexpr int digits = 53, digits10 = 15, max_digits10 = 17, min_exponent = -1021,
                         min_exponent10 = -307, max_exponent = 1024, max_exponent10 = 308;
    CUGRAFT_LIMIT(min, 0x1p-1022) CUGRAFT_LIMIT(max, 0x1.fffffffffffffp1023) CUGRAFT_LIMIT(lowest, -max())
    CUGRAFT_LIMIT(epsilon, 0x1p-52) CUGRAFT_LIMIT(round_error, 0.5) CUGRAFT_LIMIT(denorm_min, 0x1p-1074)
    CUGRAFT_LIMIT_BITS(infinity, 0x7ff0ull << 48)
    CUGRAFT_LIMIT_BITS(quiet_NaN, 0x7ff8ull << 48) CUGRAFT_LIMIT_BITS(signaling_NaN, 0x7ff4ull << 48)
};

}  // namespace std
