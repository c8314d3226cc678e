// CUDA's integer intrinsics, reinterpreting casts and rounding conversions.

namespace cugraft {
template <class To, class From> inline To bit_cast(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

// Out-of-range values stop at the type's limits, as on a GPU. There NaN gives 0 from a float to 32 bits, and
// otherwise the highest bit alone.
template <class I, class T> inline I saturate(T whole) {
    const bool is_signed = I(-1) < 0;
    const I highest = is_signed ? I(~0ull >> (65 - 8 * sizeof(I))) : I(-1);
    const I lowest = is_signed ? -highest - 1 : 0;
    if (whole != whole) return sizeof(T) == 4 && sizeof(I) == 4 ? 0 : I(1ull << (8 * sizeof(I) - 1));
    return whole >= (double)highest ? highest : whole <= (double)lowest ? lowest : (I)whole;
}
}

inline int __float_as_int(float x) { return cugraft::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return cugraft::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return cugraft::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return cugraft::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return cugraft::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return cugraft::bit_cast<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

#define CUGRAFT_CONVERSIONS(T, I, NAME)                                                  \
    inline I __##T##2##NAME##_rn(T x) { return cugraft::saturate<I>(rint(x)); }          \
    inline I __##T##2##NAME##_rz(T x) { return cugraft::saturate<I>(trunc(x)); }         \
    inline I __##T##2##NAME##_ru(T x) { return cugraft::saturate<I>(ceil(x)); }          \
    inline I __##T##2##NAME##_rd(T x) { return cugraft::saturate<I>(floor(x)); }         \
    inline T __##NAME##2##T##_rn(I x) { return (T)x; }
CUGRAFT_CONVERSIONS(float, int, int)
CUGRAFT_CONVERSIONS(float, unsigned, uint)
CUGRAFT_CONVERSIONS(float, long long, ll)
CUGRAFT_CONVERSIONS(float, unsigned long long, ull)
CUGRAFT_CONVERSIONS(double, int, int)
CUGRAFT_CONVERSIONS(double, unsigned, uint)
CUGRAFT_CONVERSIONS(double, long long, ll)
CUGRAFT_CONVERSIONS(double, unsigned long long, ull)
inline float __double2float_rn(double x) { return (float)x; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << min(shift, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> min(shift, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

// The host's own do not saturate.
#define CUGRAFT_ROUND_TO_INTEGER(I, NAME, FLOAT_NAME, ROUND)              \
    inline I NAME(double x) { return cugraft::saturate<I>(ROUND(x)); }    \
    inline I FLOAT_NAME(float x) { return cugraft::saturate<I>(ROUND(x)); }
CUGRAFT_ROUND_TO_INTEGER(long, lrint, lrintf, rint) CUGRAFT_ROUND_TO_INTEGER(long long, llrint, llrintf, rint)
CUGRAFT_ROUND_TO_INTEGER(long, lround, lroundf, round) CUGRAFT_ROUND_TO_INTEGER(long long, llround, llroundf, round)
#ifdef CUGRAFT_HOSTED
namespace std { using ::lrint, ::lrintf, ::llrint, ::llrintf, ::lround, ::lroundf, ::llround, ::llroundf; }
#endif
