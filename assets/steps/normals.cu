// Smooth unit normals. They face the side from which a triangle's corners run anticlockwise.
// Calls name the namespace, because a scene may have a `unit` or a `cross` of its own for the same types.
namespace cugraft::normals {

template <class V> __device__ float3 from_to(V a, V b) {
    return make_float3(b.x - a.x, b.y - a.y, b.z - a.z);
}

__device__ inline float3 cross(float3 a, float3 b) {
    return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

// Zero for a vector that has no direction.
__device__ inline float3 unit(float3 v) {
    float longest = fmaxf(fabsf(v.x), fmaxf(fabsf(v.y), fabsf(v.z)));
    v = make_float3(v.x / longest, v.y / longest, v.z / longest);
    float scale = rsqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
    return scale > 0 ? make_float3(scale * v.x, scale * v.y, scale * v.z) : make_float3(0, 0, 0);
}

template <class V> __device__ void store(V& to, float3 v) { to.x = v.x, to.y = v.y, to.z = v.z; }

template <class N, class P>
__global__ void of_grid(N* to, const P* positions, unsigned columns, unsigned rows) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= columns || j >= rows) return;
    auto at = [&](unsigned column, size_t row) { return positions[row * columns + column]; };
    float3 along = normals::from_to(at(i - (i > 0), j), at(i + (i + 1 < columns), j));
    float3 across = normals::from_to(at(i, j - (j > 0)), at(i, j + (j + 1 < rows)));
    normals::store(to[size_t(j) * columns + i],
                   normals::unit(normals::cross(normals::unit(across), normals::unit(along))));
}

// Adds a triangle's normal to the sums of its corners, weighted by its angle at each. The sums are integers,
// so the order of the additions does not matter. `position` takes a vertex's index.
template <class Position>
__device__ void add_triangle(int3* sums, size_t vertices, const unsigned (&corners)[3], Position position) {
    if (max(corners[0], max(corners[1], corners[2])) >= vertices) return;
    float3 sides[3];
    for (int k = 0; k < 3; ++k)
        sides[k] = normals::unit(normals::from_to(position(corners[k]), position(corners[(k + 1) % 3])));
    float3 normal = normals::unit(normals::cross(sides[0], sides[1]));
    for (int k = 0; k < 3; ++k) {
        float3 a = sides[k];
        float3 b = sides[(k + 2) % 3];
        float weight = (1 << 22) * acosf(fminf(fmaxf(-(a.x * b.x + a.y * b.y + a.z * b.z), -1), 1));
        int3& sum = sums[corners[k]];
        atomicAdd(&sum.x, int(weight * normal.x));
        atomicAdd(&sum.y, int(weight * normal.y));
        atomicAdd(&sum.z, int(weight * normal.z));
    }
}

// A thread for each triangle.
template <class P>
__global__ void add_faces(int3* sums, const P* positions, size_t vertices, const unsigned* indices,
                          size_t capacity, const unsigned* count, bool is_counted) {
    size_t triangle = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (triangle >= capacity || (is_counted && triangle >= *count)) return;
    indices += 3 * triangle;
    const unsigned corners[3] = {indices[0], indices[1], indices[2]};
    normals::add_triangle(sums, vertices, corners, [=](unsigned vertex) { return positions[vertex]; });
}

// As `add_faces`, for a layout that is known only at run time: positions of 2 to 4 `words`, and faces of 3 or
// 4 `sides`. A thread takes a face, as a fan of triangles about its first corner. `count` may be null.
__global__ void add_polygons(int3* sums, const float* positions, unsigned words, size_t vertices,
                             const unsigned* indices, unsigned sides, size_t max_faces,
                             const unsigned* count) {
    size_t face = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (face >= max_faces || (count && face >= *count)) return;
    indices += sides * face;
    auto position = [=](size_t vertex) {
        const float* at = positions + words * vertex;
        return make_float3(at[0], at[1], words > 2 ? at[2] : 0);
    };
    for (unsigned last = 2; last < sides; ++last) {
        const unsigned corners[3] = {indices[0], indices[last - 1], indices[last]};
        normals::add_triangle(sums, vertices, corners, position);
    }
}

// It leaves the sums at zero for the next time.
template <class N> __global__ void finish(N* to, int3* sums, size_t vertices) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= vertices) return;
    normals::store(to[i], normals::unit(make_float3(sums[i].x, sums[i].y, sums[i].z)));
    sums[i] = make_int3(0, 0, 0);
}

}  // namespace cugraft::normals
