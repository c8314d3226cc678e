// Copies an array of any layout and number type into plain memory, in row-major order, with a thread for each
// number.
namespace cugraft::arrays {

// `Number::code` gives these.
enum Kind { BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

__device__ inline float from_half(unsigned bits) {
    unsigned exponent = bits >> 10 & 31;
    unsigned fraction = bits & 1023;
    float size = exponent == 0    ? fraction * (1.0f / 16777216)
                 : exponent == 31 ? __uint_as_float(0x7f800000 | fraction << 13)
                                  : __uint_as_float((exponent + 112) << 23 | fraction << 13);
    return bits >> 15 ? -size : size;
}

// What does not fit becomes the nearest that does, so a wild index never wraps round to a good one. NaN
// becomes 0.
template <class To, class From> __device__ To whole(From value) {
    constexpr bool is_signed = To(-1) < To(1);
    constexpr To highest = To(~0ull >> (64 - 8 * sizeof(To) + is_signed));
    constexpr To lowest = is_signed ? To(-highest - 1) : To(0);
    if constexpr (From(0.5) > From(0)) {
        return value != value           ? To(0)
               : value >= From(highest) ? highest
               : value <= From(lowest)  ? lowest
                                        : To(value);
    } else {
        if (value > From(0))
            return (unsigned long long)value > (unsigned long long)highest ? highest : To(value);
        return (long long)value < (long long)lowest ? lowest : To(value);
    }
}

template <class T> __device__ void store(char* to, int kind, size_t i, T value, double scale) {
    switch (kind) {
        case BOOL: ((bool*)to)[i] = value != T(0); break;
        case I8: ((signed char*)to)[i] = whole<signed char>(value); break;
        case I16: ((short*)to)[i] = whole<short>(value); break;
        case I32: ((int*)to)[i] = whole<int>(value); break;
        case I64: ((long long*)to)[i] = whole<long long>(value); break;
        case U8: ((unsigned char*)to)[i] = whole<unsigned char>(value); break;
        case U16: ((unsigned short*)to)[i] = whole<unsigned short>(value); break;
        case U32: ((unsigned*)to)[i] = whole<unsigned>(value); break;
        case U64: ((unsigned long long*)to)[i] = whole<unsigned long long>(value); break;
        case F32: ((float*)to)[i] = scale == 1 ? float(value) : float(value * scale); break;
        case F64: ((double*)to)[i] = value * scale; break;
    }
}

// Takes the last axis off a row-major index, and gives the bytes that it stands for.
__device__ inline long long peel(size_t& index, size_t side, long long stride) {
    if (side == 1) return 0;
    // A GPU divides 32-bit numbers much faster.
    size_t rest = (index | side) >> 32 ? index / side : unsigned(index) / unsigned(side);
    size_t place = index - rest * side;
    index = rest;
    return (long long)place * stride;
}

// An array's four axes, with strides in bytes. The first one's length follows from the count.
struct Axes {
    size_t side1, side2, side3;
    long long stride0, stride1, stride2, stride3;
};

// Calls `take` with the number at a row-major index, in a type that holds it exactly.
template <class Take>
__device__ void load(const char* from, int from_kind, size_t rest, Axes axes, Take take) {
    from += peel(rest, axes.side3, axes.stride3);
    from += peel(rest, axes.side2, axes.stride2);
    from += peel(rest, axes.side1, axes.stride1);
    from += (long long)rest * axes.stride0;
    long long integer = 0;
    float real = 0;
    switch (from_kind) {
        case U64: return take(*(const unsigned long long*)from);
        case F64: return take(*(const double*)from);
        case BOOL: integer = *from != 0; break;
        case I8: integer = *(const signed char*)from; break;
        case I16: integer = *(const short*)from; break;
        case I32: integer = *(const int*)from; break;
        case I64: integer = *(const long long*)from; break;
        case U8: integer = *(const unsigned char*)from; break;
        case U16: integer = *(const unsigned short*)from; break;
        case U32: integer = *(const unsigned*)from; break;
        case F16: real = from_half(*(const unsigned short*)from); break;
        case BF16: real = __uint_as_float(unsigned(*(const unsigned short*)from) << 16); break;
        case F32: real = *(const float*)from; break;
    }
    if (from_kind >= F16) take(real);
    else take(integer);
}

// Without `has_from`, every number is `scale`.
__global__ void gather(char* to, int to_kind, const char* from, int from_kind, size_t count, double scale,
                       size_t side1, size_t side2, size_t side3, long long stride0, long long stride1,
                       long long stride2, long long stride3, bool has_from) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    if (!has_from) return store(to, to_kind, i, scale, 1.0);
    load(from, from_kind, i, {side1, side2, side3, stride0, stride1, stride2, stride3},
         [=](auto value) { store(to, to_kind, i, value, scale); });
}

// Whether it is a whole number from `lowest` to `highest`.
template <class T> __device__ bool is_within(T value, long long lowest, unsigned long long highest) {
    if constexpr (T(0.5) > T(0)) {
        double real = value;
        return real == trunc(real) && real >= double(lowest) && real < double(highest) + 1;
    } else {
        return value > T(0) ? (unsigned long long)value <= highest : (long long)value >= lowest;
    }
}

// Lowers `first` to the index of each number that `gather` would change by more than a float's rounding.
__global__ void find_misfit(unsigned long long* first, int to_kind, const char* from, int from_kind,
                            size_t count, double scale, size_t side1, size_t side2, size_t side3,
                            long long stride0, long long stride1, long long stride2, long long stride3,
                            long long lowest, unsigned long long highest) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    load(from, from_kind, i, {side1, side2, side3, stride0, stride1, stride2, stride3}, [=](auto value) {
        double scaled = value * scale;
        double stored = to_kind == F32 ? float(scaled) : scaled;
        bool fits =
            to_kind >= F16 ? isfinite(stored) || !isfinite(double(value)) : is_within(value, lowest, highest);
        if (!fits) atomicMin(first, (unsigned long long)i);
    });
}

}  // namespace cugraft::arrays
