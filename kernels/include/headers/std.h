// The names that <cmath>, <cstdint> and their like put in `std`.
#pragma once

namespace std {
using ::size_t, ::ptrdiff_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t,
    ::uintptr_t, ::printf, ::memcpy, ::memset, ::abs, ::min, ::max, ::sin, ::cos, ::tan, ::asin, ::acos, ::atan,
    ::atan2, ::sinh, ::cosh, ::tanh, ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p, ::pow, ::sqrt, ::cbrt,
    ::hypot, ::fabs, ::floor, ::ceil, ::trunc, ::round, ::rint, ::fmod, ::fmin, ::fmax, ::fma, ::copysign, ::erf,
    ::erfc, ::isnan, ::isinf, ::isfinite, ::signbit, ::sqrtf, ::sinf, ::cosf, ::tanf, ::atan2f, ::expf, ::logf, ::powf,
    ::fabsf, ::floorf, ::ceilf, ::fmodf, ::fminf, ::fmaxf;
}
