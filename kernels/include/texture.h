// Texture objects on both back ends. One is the address of a description of a buffer, and filtering is done in code.
// So a texture needs no copy of its buffer, and its weights have a float's precision where the hardware's have 8 bits.

typedef unsigned long long cudaTextureObject_t;

// A GPU's compiler has these already. They change nothing here: the scene's `[textures]` gives the modes, and the type
// that a kernel reads gives the read mode.
#if defined(CUGRAFT_CPU) && !defined(__TEXTURE_TYPES_H__)
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat, cudaChannelFormatKindNone
};
#endif

namespace cugraft {

// `compose.rs` writes these names.
enum Edge : unsigned { CLAMP, WRAP, MIRROR, BORDER };

struct Texture {
    const void* texels;
    int size[3];
    unsigned family, lanes, lane_bytes;
    Edge edge;
    bool is_linear, is_normalised;
};

template <class T> __device__ __forceinline__ Texture texture_of(const T* texels, int x, int y, int z, Edge edge, bool is_linear, bool is_normalised) {
    // CUDA repeats and mirrors only normalised coordinates.
    if (!is_normalised && (edge == WRAP || edge == MIRROR)) edge = CLAMP;
    return {texels, {x, y, z}, Shape<T>::family, Shape<T>::lanes, sizeof(T) / Shape<T>::lanes, edge, is_linear, is_normalised};
}

// Read as floats, 8-bit and 16-bit integers are scaled to end at 1, as with `cudaReadModeNormalizedFloat`.
template <class S> __device__ __forceinline__ S lane_at(const Texture& texture, size_t index) {
    // The macro spares the compiler the rest, at each corner of each sample, where no texture needs it.
    if (!CUGRAFT_HAS_INTEGER_TEXTURES || texture.family == FLOATING) return S(((const float*)texture.texels)[index]);
    const unsigned bytes = texture.lane_bytes, is_signed = texture.family == SIGNED;
    if (bytes == 4) return is_signed ? S(((const int*)texture.texels)[index]) : S(((const unsigned*)texture.texels)[index]);
    const int value = bytes == 1 ? (is_signed ? ((const signed char*)texture.texels)[index] : ((const unsigned char*)texture.texels)[index])
                                 : (is_signed ? ((const short*)texture.texels)[index] : ((const unsigned short*)texture.texels)[index]);
    if constexpr (same<S, float>) return fmaxf(value / float((1 << (8 * bytes - is_signed)) - 1), -1.0f);
    else return S(value);
}

// The texel that stands for the one at `at`, or -1 for the border.
__device__ __forceinline__ int within(int at, int size, Edge edge) {
    if (unsigned(at) < unsigned(size)) return at;
    if (edge == CLAMP || edge == BORDER) return edge == BORDER ? -1 : at < 0 ? 0 : size - 1;
    const int period = edge == WRAP ? size : 2 * size, rest = (at % period + period) % period;
    return rest < size ? rest : period - 1 - rest;
}

template <class T, bool = (Shape<T>::lanes > 1)> struct Lane { typedef T Type; };
template <class T> struct Lane<T, true> { typedef decltype(T::x) Type; };

template <class T, class S> __device__ __forceinline__ void add_texel(T& sum, const Texture& texture, size_t texel, S weight) {
    _Pragma("unroll") for (unsigned lane = 0; lane < Shape<T>::lanes; ++lane)
        if (lane < texture.lanes) ((S*)&sum)[lane] += weight * lane_at<S>(texture, texel * texture.lanes + lane);
}

template <class T, int AXES> __device__ __forceinline__ T sample(cudaTextureObject_t object, float x, float y, float z) {
    typedef typename Lane<T>::Type S;
    const Texture& texture = *(const Texture*)object;
    const bool blends = same<S, float> && texture.is_linear;
    const float given[3] = {x, y, z};
    int sides[3][2] = {};
    float shares[3] = {};
    _Pragma("unroll") for (int axis = 0; axis < AXES; ++axis) {
        const int size = texture.size[axis];
        const float at = fminf(fmaxf(given[axis] * (texture.is_normalised ? size : 1) - 0.5f * blends, -1e9f), 1e9f), low = floorf(at);
        sides[axis][0] = within(int(low), size, texture.edge), sides[axis][1] = within(int(low) + 1, size, texture.edge);
        shares[axis] = blends ? at - low : 0;
    }
    T sum{};
    _Pragma("unroll") for (int corner = 0; corner < 1 << AXES; ++corner) {
        const int i = sides[0][corner & 1], j = sides[1][corner >> 1 & 1], k = sides[2][corner >> 2];
        const float weight = (corner & 1 ? shares[0] : 1 - shares[0]) * (corner & 2 ? shares[1] : 1 - shares[1]) * (corner & 4 ? shares[2] : 1 - shares[2]);
        if ((blends || corner == 0) && (i | j | k) >= 0) add_texel(sum, texture, (size_t(k) * texture.size[1] + j) * texture.size[0] + i, S(weight));
    }
    return sum;
}

}  // namespace cugraft

// NVRTC has functions of these names for the hardware's textures.
#define tex1Dfetch cugraft_tex1Dfetch
#define tex1D cugraft_tex1D
#define tex2D cugraft_tex2D
#define tex3D cugraft_tex3D

template <class T> __device__ __forceinline__ T tex1Dfetch(cudaTextureObject_t object, int index) {
    const cugraft::Texture& texture = *(const cugraft::Texture*)object;
    T texel{};
    if (size_t(index) < size_t(texture.size[0]) * texture.size[1] * texture.size[2]) cugraft::add_texel(texel, texture, index, typename cugraft::Lane<T>::Type(1));
    return texel;
}
template <class T> __device__ __forceinline__ T tex1D(cudaTextureObject_t object, float x) { return cugraft::sample<T, 1>(object, x, 0, 0); }
template <class T> __device__ __forceinline__ T tex2D(cudaTextureObject_t object, float x, float y) { return cugraft::sample<T, 2>(object, x, y, 0); }
template <class T> __device__ __forceinline__ T tex3D(cudaTextureObject_t object, float x, float y, float z) { return cugraft::sample<T, 3>(object, x, y, z); }
template <class T> __device__ __forceinline__ void tex1Dfetch(T* to, cudaTextureObject_t object, int index) { *to = tex1Dfetch<T>(object, index); }
template <class T> __device__ __forceinline__ void tex1D(T* to, cudaTextureObject_t object, float x) { *to = tex1D<T>(object, x); }
template <class T> __device__ __forceinline__ void tex2D(T* to, cudaTextureObject_t object, float x, float y) { *to = tex2D<T>(object, x, y); }
template <class T> __device__ __forceinline__ void tex3D(T* to, cudaTextureObject_t object, float x, float y, float z) { *to = tex3D<T>(object, x, y, z); }
