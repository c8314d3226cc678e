// Fills and copies, with a thread for each value.
namespace cugraft::memory {

__device__ inline size_t own_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class T> __global__ void clear(T* to, size_t count) {
    if (own_index() < count) memset(to + own_index(), 0, sizeof(T));
}

// `count` is of components, so a float3 counts three times.
template <class T, int LANES> __global__ void fill(T* to, size_t count, T x, T y, T z, T w) {
    size_t i = own_index();
    int lane = i % LANES;
    if (i < count) to[i] = lane == 0 ? x : lane == 1 ? y : lane == 2 ? z : w;
}

template <class T> __global__ void set_flags(T* to, size_t count, bool holds) {
    if (own_index() < count) to[own_index()] = holds;
}

template <class T> __global__ void copy(T* to, const T* from, size_t count) {
    if (own_index() < count) to[own_index()] = from[own_index()];
}

template <class T> __global__ void exchange(T* first, T* second, size_t count) {
    size_t i = own_index();
    if (i >= count) return;
    T kept = first[i];
    first[i] = second[i];
    second[i] = kept;
}

}  // namespace cugraft::memory
