// What a shader needs once `build/lower.rs` has made it CUDA C++. `CUGRAFT_CPU` is defined on the CPU back end.
// The workgroup's size comes first, as `WORKGROUP_X` and `WORKGROUP_Y`.

#define INLINE __device__ __forceinline__

typedef unsigned Word;
typedef unsigned long long Long;
template <class T, int N> struct Array { T e[N]; };
template <int N> using Vector = Array<float, N>;

#define EACH(i, N) _Pragma("unroll") for (int i = 0; i < N; ++i)

// What the two back ends do differently.

#ifdef CUGRAFT_CPU

template <class T> INLINE T* at(Long address) { return (T*)address; }
template <class T> INLINE T load(Long address) { return *at<T>(address); }
template <class T> INLINE T load_constant(Long address) { return *at<T>(address); }
template <class T> INLINE T load_coherent(Long address) { return *at<T>(address); }
template <class T> INLINE void store(Long address, T value) { *at<T>(address) = value; }

// This back end compiles shaders with no contraction.
INLINE float precise_add(float a, float b) { return a + b; }
INLINE float precise_subtract(float a, float b) { return a - b; }
INLINE float precise_multiply(float a, float b) { return a * b; }
INLINE float precise_divide(float a, float b) { return a / b; }

// As on a GPU, a NaN gives way to a number, and dividing by 0 is no fault.
INLINE float least(float a, float b) { return b < a || a != a ? b : a; }
INLINE float greatest(float a, float b) { return b > a || a != a ? b : a; }
INLINE constexpr Word divisor(Word b) { return b == 0 ? 1 : b; }
INLINE Word to_unsigned(float x) { return x >= 0x1p32f ? ~0u : x > 0 ? Word((long long)x) : 0; }
INLINE Word to_signed(float x) { return x >= 0x1p31f ? ~0u >> 1 : x > -0x1p31f ? Word(int(x)) : Word(x == x) << 31; }

// Rounds to the nearest, with ties to even. `x` is within the range of a half.
INLINE Word half_from_float(float x) {
    Word sign = __float_as_uint(x) >> 16 & 0x8000;
    float size = fabsf(x);
    if (size < 0x1p-14f) return sign | to_unsigned(rintf(size * 0x1p24f));
    Word bits = __float_as_uint(size) - (112u << 23);
    return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

// The half is finite.
INLINE float float_from_half(Word bits) {
    Word size = bits & 0x7fff;
    float value = size < 0x400 ? float(size) * 0x1p-24f : __uint_as_float((size << 13) + (112u << 23));
    return bits & 0x8000 ? -value : value;
}

#else

// The compiler then knows which memory it is, and an atomic whose result is not used does not wait for that.
template <class T> INLINE T* at(Long address) { return (T*)__cvta_global_to_generic(address); }

template <class T> struct Aligned { T value; };
template <class T> struct __align__(8) Aligned<Array<T, 2>> { Array<T, 2> value; };
template <class T> struct __align__(16) Aligned<Array<T, 4>> { Array<T, 4> value; };
template <class T> INLINE T load(Long address) {
    const Aligned<T> whole = *at<Aligned<T>>(address);
    return whole.value;
}
template <class T> INLINE void store(Long address, T value) { *at<Aligned<T>>(address) = Aligned<T>{value}; }
// Left to itself, the compiler may split these into single words.
template <> INLINE void store(Long address, Array<Word, 4> v) {
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(v.e[0]), "r"(v.e[1]), "r"(v.e[2]), "r"(v.e[3])
                 : "memory");
}
template <> INLINE void store(Long address, Array<float, 4> v) {
    asm volatile("st.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address), "f"(v.e[0]), "f"(v.e[1]), "f"(v.e[2]), "f"(v.e[3])
                 : "memory");
}
template <class T> INLINE T load_coherent(Long address) { return __ldcg(at<T>(address)); }

// These are not `volatile`, so the compiler drops a load that is repeated or not used.
template <class T> INLINE T load_constant(Long address);
template <> INLINE Word load_constant(Long address) {
    Word value;
    asm("ld.global.nc.b32 %0, [%1];" : "=r"(value) : "l"(address));
    return value;
}
template <> INLINE float load_constant(Long address) { return __uint_as_float(load_constant<Word>(address)); }
template <> INLINE Array<Word, 2> load_constant(Long address) {
    Array<Word, 2> v;
    asm("ld.global.nc.v2.b32 {%0, %1}, [%2];" : "=r"(v.e[0]), "=r"(v.e[1]) : "l"(address));
    return v;
}
template <> INLINE Array<Word, 4> load_constant(Long address) {
    Array<Word, 4> v;
    asm("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(v.e[0]), "=r"(v.e[1]), "=r"(v.e[2]), "=r"(v.e[3]) : "l"(address));
    return v;
}
template <> INLINE Vector<2> load_constant(Long address) {
    Vector<2> v;
    asm("ld.global.nc.v2.f32 {%0, %1}, [%2];" : "=f"(v.e[0]), "=f"(v.e[1]) : "l"(address));
    return v;
}
template <> INLINE Vector<4> load_constant(Long address) {
    Vector<4> v;
    asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(v.e[0]), "=f"(v.e[1]), "=f"(v.e[2]), "=f"(v.e[3]) : "l"(address));
    return v;
}

INLINE float precise_add(float a, float b) { return __fadd_rn(a, b); }
INLINE float precise_subtract(float a, float b) { return __fsub_rn(a, b); }
INLINE float precise_multiply(float a, float b) { return __fmul_rn(a, b); }
INLINE float precise_divide(float a, float b) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
    return __fmul_rn(a, reciprocal);
}

INLINE float least(float a, float b) { return fminf(a, b); }
INLINE float greatest(float a, float b) { return fmaxf(a, b); }
INLINE constexpr Word divisor(Word b) { return b; }
INLINE Word to_unsigned(float x) { return __float2uint_rz(x); }
INLINE Word to_signed(float x) { return __float2int_rz(x); }

INLINE Word half_from_float(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

INLINE float float_from_half(Word bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
    return value;
}

#endif

// The built-in variables.

INLINE Array<Word, 3> built_in_WorkgroupId() { return {{blockIdx.x, blockIdx.y, blockIdx.z}}; }
INLINE Array<Word, 3> built_in_NumWorkgroups() { return {{gridDim.x, gridDim.y, gridDim.z}}; }
INLINE Word row_in_workgroup() { return WORKGROUP_Y == 1 ? 0 : threadIdx.y; }
INLINE Word built_in_LocalInvocationIndex() { return row_in_workgroup() * WORKGROUP_X + threadIdx.x; }
INLINE Array<Word, 3> built_in_GlobalInvocationId() {
    return {{blockIdx.x * WORKGROUP_X + threadIdx.x, blockIdx.y * WORKGROUP_Y + row_in_workgroup(), blockIdx.z}};
}

// Integers and bits.

INLINE constexpr int as_signed(Word x) { return int(x); }
INLINE constexpr long long as_signed(Long x) { return (long long)x; }
INLINE float as_float(Word bits) { return __uint_as_float(bits); }
INLINE Long joined(Array<Word, 2> halves) { return Long(halves.e[1]) << 32 | halves.e[0]; }
INLINE Array<Word, 2> halves(Long whole) { return {{Word(whole), Word(whole >> 32)}}; }
INLINE Word least(Word a, Word b) { return a < b ? a : b; }
INLINE Word greatest(Word a, Word b) { return a > b ? a : b; }
INLINE Word signed_least(Word a, Word b) { return int(a) < int(b) ? a : b; }
INLINE Word signed_greatest(Word a, Word b) { return int(a) > int(b) ? a : b; }

// It has the sign of `b`.
INLINE Word modulo(Word a, Word b) {
    int rest = int(a) % int(divisor(b));
    return rest != 0 && (rest ^ int(b)) < 0 ? rest + b : rest;
}

// Floats. A sum of products is always fused, in one order, so that every shader gets the same result.

INLINE float saturated(float x) { return least(greatest(x, 0.0f), 1.0f); }
INLINE float mix(float a, float b, float t) { return fmaf(b, t, fmaf(-a, t, a)); }

INLINE float smoothstep(float low, float high, float x) {
    float t = saturated((x - low) / (high - low));
    return t * t * fmaf(-2.0f, t, 3.0f);
}

template <int N> INLINE float dot(Vector<N> a, Vector<N> b) {
    float sum = precise_multiply(a.e[0], b.e[0]);
    EACH(i, N - 1) sum = fmaf(a.e[i + 1], b.e[i + 1], sum);
    return sum;
}

template <int N> INLINE Vector<N> scaled(Vector<N> v, float by) {
    EACH(i, N) v.e[i] *= by;
    return v;
}

template <int N, int M> INLINE Array<Vector<N>, M> precise_scaled(Array<Vector<N>, M> matrix, float by) {
    EACH(column, M) EACH(i, N) matrix.e[column].e[i] = precise_multiply(matrix.e[column].e[i], by);
    return matrix;
}

template <int N, int M> INLINE Array<Vector<N>, M> scaled(Array<Vector<N>, M> matrix, float by) {
    EACH(column, M) matrix.e[column] = scaled(matrix.e[column], by);
    return matrix;
}

// `a` times `by`, plus `b`.
template <int N> INLINE Vector<N> scaled_sum(Vector<N> a, float by, Vector<N> b) {
    EACH(i, N) b.e[i] = fmaf(a.e[i], by, b.e[i]);
    return b;
}

template <int N, int M> INLINE Vector<N> matrix_times_vector(Array<Vector<N>, M> matrix, Vector<M> v) {
    Vector<N> sum = scaled(matrix.e[0], v.e[0]);
    EACH(column, M - 1) sum = scaled_sum(matrix.e[column + 1], v.e[column + 1], sum);
    return sum;
}

template <int N, int M> INLINE Vector<M> vector_times_matrix(Vector<N> v, Array<Vector<N>, M> matrix) {
    Vector<M> products;
    EACH(column, M) products.e[column] = dot(v, matrix.e[column]);
    return products;
}

template <int N, int M, int K>
INLINE Array<Vector<N>, K> matrix_times_matrix(Array<Vector<N>, M> left, Array<Vector<M>, K> right) {
    Array<Vector<N>, K> product;
    EACH(column, K) product.e[column] = matrix_times_vector(left, right.e[column]);
    return product;
}

template <int N, int M> INLINE Array<Vector<M>, N> transposed(Array<Vector<N>, M> matrix) {
    Array<Vector<M>, N> turned;
    EACH(column, M) EACH(i, N) turned.e[i].e[column] = matrix.e[column].e[i];
    return turned;
}

// GLSL's functions of whole vectors, under SPIR-V's names for them.

template <int N> INLINE float Length(Vector<N> v) { return sqrtf(dot(v, v)); }
template <int N> INLINE float Distance(Vector<N> a, Vector<N> b) { return Length(scaled_sum(b, -1.0f, a)); }
template <int N> INLINE Vector<N> Normalize(Vector<N> v) { return scaled(v, rsqrtf(dot(v, v))); }
template <int N> INLINE Vector<N> Reflect(Vector<N> ray, Vector<N> normal) {
    return scaled_sum(normal, -2.0f * dot(normal, ray), ray);
}
template <int N> INLINE Vector<N> FaceForward(Vector<N> v, Vector<N> ray, Vector<N> normal) {
    return dot(normal, ray) < 0.0f ? v : scaled(v, -1.0f);
}

INLINE float difference_of_products(float a, float b, float c, float d) { return fmaf(a, b, -precise_multiply(c, d)); }

INLINE Vector<3> Cross(Vector<3> a, Vector<3> b) {
    return {{difference_of_products(a.e[1], b.e[2], a.e[2], b.e[1]), difference_of_products(a.e[2], b.e[0], a.e[0], b.e[2]),
             difference_of_products(a.e[0], b.e[1], a.e[1], b.e[0])}};
}

INLINE float Determinant(Array<Vector<2>, 2> m) {
    return difference_of_products(m.e[0].e[0], m.e[1].e[1], m.e[0].e[1], m.e[1].e[0]);
}
INLINE float Determinant(Array<Vector<3>, 3> m) { return dot(m.e[0], Cross(m.e[1], m.e[2])); }

INLINE Word PackUnorm4x8(Vector<4> v) {
    Word word = 0;
    EACH(i, 4) word |= to_unsigned(fmaf(saturated(v.e[i]), 255.0f, 0.5f)) << 8 * i;
    return word;
}

INLINE Vector<4> UnpackUnorm4x8(Word word) {
    Vector<4> v;
    EACH(i, 4) v.e[i] = float(word >> 8 * i & 255) / 255.0f;
    return v;
}

INLINE Word PackUnorm2x16(Vector<2> v) {
    return to_unsigned(fmaf(saturated(v.e[0]), 65535.0f, 0.5f)) | to_unsigned(fmaf(saturated(v.e[1]), 65535.0f, 0.5f)) << 16;
}

INLINE Vector<2> UnpackUnorm2x16(Word word) { return {{float(word & 65535) / 65535.0f, float(word >> 16) / 65535.0f}}; }

// A NaN, and what is too large for a half, becomes the largest.
INLINE Word finite_half(float x) { return half_from_float(greatest(least(x, 65504.0f), -65504.0f)); }
INLINE Word PackHalf2x16(Vector<2> v) { return finite_half(v.e[0]) | finite_half(v.e[1]) << 16; }
INLINE Vector<2> UnpackHalf2x16(Word word) { return {{float_from_half(word), float_from_half(word >> 16)}}; }

// The shaders' own functions that are faster so.

INLINE Array<Word, 2> native_element(Array<Word, 2> first, Word index, Word bytes) {
    return halves(joined(first) + Long(index) * bytes);
}

INLINE Word native_bits_of_warp(bool vote) {
#ifdef CUGRAFT_CPU
    return Word(vote) << threadIdx.x % 32;
#else
    const Word bits = __ballot_sync(~0u, vote);
    return threadIdx.x % 32 == 0 ? bits : 0;
#endif
}

INLINE float native_read_once(Array<Word, 2> floats, Word index) {
#ifdef CUGRAFT_CPU
    return at<float>(joined(floats))[index];
#else
    return __ldcs(at<float>(joined(floats)) + index);
#endif
}

INLINE void native_store_three_bytes(Array<Word, 2> first, Word bytes) {
    EACH(i, 3) at<unsigned char>(joined(first))[i] = bytes >> 8 * i;
}
