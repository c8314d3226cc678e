// Smooth unit normals. They face the side from which a triangle's corners run anticlockwise.
// Calls name the namespace, because a scene may have a `unit` or a `cross` of its own for the same types.
namespace cugraft::normals {

template <class V> __device__ float3 from_to(V a, V b) {
    return make_float3(b.x - a.x, b.y - a.y, b.z - a.z);
}

__device__ inline float3 cross(float3 a, float3 b) {
    return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// `a + factor * b`.
__device__ inline float3 plus(float3 a, float factor, float3 b) {
    return make_float3(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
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

// A vertex's normal is the sum of its triangles' normals, weighted by their angles there. That needs them to
// be wound alike, so the first pass also lists each vertex's corners, and finds whether its triangles close
// round it. Only a vertex where they do not, or where they cancel, has its list read.

// A sum counts this many to the radian. Sums are integers, so the order of the additions does not matter.
constexpr float RADIAN = 1 << 22;
// The most distinct triangles round a vertex whose windings are matched edge by edge.
constexpr int MAX_WEDGES = 64;
// A vertex with more corners keeps its plain sum, since one thread reads them in turn.
constexpr unsigned MAX_CORNERS = 4096;

// Positions of 2 to 4 `words`, and faces of 3 or 4 `sides`. A face is a fan of triangles about its first
// corner, and their corners are numbered in one run.
struct Mesh {
    const float* positions;
    unsigned words;
    size_t vertices;
    const unsigned* indices;
    unsigned sides;

    __device__ float3 position(size_t vertex) const {
        const float* at = positions + words * vertex;
        return make_float3(at[0], at[1], words > 2 ? at[2] : 0);
    }

    // The vertex at corner `k` of a triangle.
    __device__ unsigned vertex(size_t triangle, unsigned k) const {
        if (sides == 3) return indices[3 * triangle + k];
        return indices[4 * (triangle / 2) + (k == 0 ? 0 : k + triangle % 2)];
    }
};

// What the first pass leaves for the second.
struct Tallies {
    // For each vertex, two pairs: the sum's x and y; then its z, and the balance of the vertex's edges. That
    // is 0 if each edge is left as often as it is entered.
    ulonglong2* sums;
    // Linked lists of corners, which are numbered from 1: each vertex's first, and each corner's next.
    unsigned* heads;
    unsigned* links;
};

// Two integers that one atomic addition adds to.
__device__ inline unsigned long long pair(int low, unsigned high) {
    return ((unsigned long long)high << 32) + (unsigned long long)(long long)low;
}

__device__ inline int low_of(unsigned long long pair) { return int(unsigned(pair)); }

__device__ inline int high_of(unsigned long long pair) { return int(unsigned((pair + 0x80000000u) >> 32)); }

__device__ inline unsigned hash(unsigned bits) {
    bits = (bits ^ bits >> 16) * 0x9e3779b1u;
    bits = (bits ^ bits >> 15) * 0x85ebca77u;
    return bits ^ bits >> 16;
}

__device__ inline float angle(float cosine) { return acosf(fminf(fmaxf(cosine, -1), 1)); }

__device__ inline void add_triangle(Tallies tallies, Mesh mesh, size_t triangle) {
    const unsigned at[3] = {mesh.vertex(triangle, 0), mesh.vertex(triangle, 1), mesh.vertex(triangle, 2)};
    if (max(at[0], max(at[1], at[2])) >= mesh.vertices) return;
    if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0]) return;
    float3 sides[3];
    for (int k = 0; k < 3; ++k)
        sides[k] = normals::unit(normals::from_to(mesh.position(at[k]), mesh.position(at[(k + 1) % 3])));
    float3 normal = normals::unit(normals::cross(sides[0], sides[1]));
    for (int k = 0; k < 3; ++k) {
        float weight = RADIAN * normals::angle(-normals::dot(sides[k], sides[(k + 2) % 3]));
        unsigned balance = normals::hash(at[(k + 1) % 3]) - normals::hash(at[(k + 2) % 3]);
        ulonglong2& sum = tallies.sums[at[k]];
        atomicAdd(&sum.x, normals::pair(int(weight * normal.x), unsigned(int(weight * normal.y))));
        atomicAdd(&sum.y, normals::pair(int(weight * normal.z), balance));
    }
    if (3 * triangle + 3 > 0xffffffffu) return;
    unsigned links[3];
    for (int k = 0; k < 3; ++k) links[k] = atomicExch(&tallies.heads[at[k]], unsigned(3 * triangle + k + 1));
    for (int k = 0; k < 3; ++k) tallies.links[3 * triangle + k] = links[k];
}

// A triangle as one of its vertices sees it.
struct Wedge {
    // The other two, in order of number.
    unsigned low, high;
    // 1 if its corners run from the vertex to `low`, and -1 if to `high`.
    int winding;

    __device__ unsigned long long key() const { return (unsigned long long)low << 32 | high; }
};

// The triangles round a vertex.
struct Fan {
    Mesh mesh;
    const unsigned* links;
    unsigned head;
    float3 centre;

    __device__ Wedge wedge(unsigned link) const {
        unsigned corner = link - 1;
        unsigned next = mesh.vertex(corner / 3, (corner % 3 + 1) % 3);
        unsigned last = mesh.vertex(corner / 3, (corner % 3 + 2) % 3);
        return Wedge{min(next, last), max(next, last), next < last ? 1 : -1};
    }

    // As if its winding were 1, and as long as its angle.
    __device__ float3 normal(Wedge wedge) const {
        // Another program may have written the indices since they were checked.
        if (wedge.high >= mesh.vertices) return make_float3(0, 0, 0);
        float3 a = normals::unit(normals::from_to(centre, mesh.position(wedge.low)));
        float3 b = normals::unit(normals::from_to(centre, mesh.position(wedge.high)));
        float3 normal = normals::unit(normals::cross(a, b));
        return normals::plus(make_float3(0, 0, 0), normals::angle(normals::dot(a, b)), normal);
    }

    // It stops once that is over `MAX_CORNERS`.
    __device__ unsigned corners() const {
        unsigned count = 0;
        for (unsigned link = head; link != 0 && count <= MAX_CORNERS; link = links[link - 1]) ++count;
        return count;
    }
};

// Turns a normal to the side that most of its triangles face, by their plain `sum`. A tie goes by a fixed
// direction, so that neighbours mostly agree.
__device__ inline float3 facing_majority(float3 normal, float3 sum) {
    float vote = normals::dot(normal, sum);
    if (fabsf(vote) < 0.05f * normals::dot(normal, normal))
        vote = normals::dot(normal, make_float3(0.31f, 0.83f, 0.47f));
    return normals::plus(make_float3(0, 0, 0), vote < 0 ? -1 : 1, normal);
}

// Winds the triangles alike by their normals, which serves where the fan is nearly flat. Otherwise it returns
// `fallback`.
__device__ inline float3 aligned_by_normals(const Fan& fan, float3 sum, float3 fallback) {
    unsigned long long least = ~0ull;
    float3 axis = make_float3(0, 0, 0);
    for (unsigned link = fan.head; link != 0; link = fan.links[link - 1]) {
        Wedge wedge = fan.wedge(link);
        float3 normal = normals::unit(fan.normal(wedge));
        if (wedge.key() >= least || normals::dot(normal, normal) == 0) continue;
        least = wedge.key();
        axis = normal;
    }
    long long total[3] = {0, 0, 0};
    for (unsigned link = fan.head; link != 0; link = fan.links[link - 1]) {
        float3 normal = fan.normal(fan.wedge(link));
        float along = normals::dot(normal, axis);
        if (along * along < 0.25f * normals::dot(normal, normal)) return fallback;
        float scale = along < 0 ? -RADIAN : RADIAN;
        total[0] += int(scale * normal.x);
        total[1] += int(scale * normal.y);
        total[2] += int(scale * normal.z);
    }
    return normals::facing_majority(make_float3(total[0] / RADIAN, total[1] / RADIAN, total[2] / RADIAN), sum);
}

// A fan's distinct wedges, in order, so that nothing depends on the order of the faces.
struct Wedges {
    Wedge at[MAX_WEDGES];
    int count = 0;
    // Whether any is there in both windings.
    bool is_two_sided = false;

    // Returns false if there is no room.
    __device__ bool insert(Wedge wedge) {
        int place = 0;
        while (place < count && at[place].key() < wedge.key()) ++place;
        if (place < count && at[place].key() == wedge.key()) {
            is_two_sided |= at[place].winding != wedge.winding;
            return true;
        }
        if (count == MAX_WEDGES) return false;
        for (int i = count++; i > place; --i) at[i] = at[i - 1];
        at[place] = wedge;
        return true;
    }

    // Gives a wedge but `own` that has the edge to `vertex`, and returns how many have.
    __device__ int others_at(unsigned vertex, int own, int& other) const {
        int found = 0;
        for (int i = 0; i < count; ++i) {
            if (i == own || (at[i].low != vertex && at[i].high != vertex)) continue;
            other = i;
            ++found;
        }
        return found;
    }
};

// The normal of a fan with each triangle once, and all wound alike. That is `sum` if they were so already.
__device__ inline float3 rewound(const Fan& fan, float3 sum) {
    unsigned corners = fan.corners();
    if (corners < 2 || corners > MAX_CORNERS) return sum;
    const float3 zero = make_float3(0, 0, 0);
    float squared = normals::dot(sum, sum);
    bool cancels = squared < 1e-4f;
    Wedges wedges;
    for (unsigned link = fan.head; link != 0; link = fan.links[link - 1])
        if (!wedges.insert(fan.wedge(link))) return normals::aligned_by_normals(fan, sum, cancels ? zero : sum);

    // A run of wedges ends at an edge that has only one, or more than two.
    bool is_mixed = wedges.is_two_sided;
    bool is_branched = false;
    unsigned long long seen = 0;
    float3 total = zero;
    for (int first = 0; first < wedges.count; ++first) {
        if (seen >> first & 1) continue;
        seen |= 1ull << first;
        float3 run = fan.normal(wedges.at[first]);
        for (int way = -1; way <= 1; way += 2) {
            unsigned edge = way > 0 ? wedges.at[first].high : wedges.at[first].low;
            for (int own = first, next = first;; own = next) {
                int others = wedges.others_at(edge, own, next);
                is_branched |= others > 1;
                if (others != 1 || (seen >> next & 1)) break;
                seen |= 1ull << next;
                Wedge wedge = wedges.at[next];
                int winding = wedge.low == edge ? way : -way;
                is_mixed |= winding * wedge.winding != wedges.at[first].winding;
                run = normals::plus(run, winding, fan.normal(wedge));
                edge = wedge.low == edge ? wedge.high : wedge.low;
            }
        }
        total = normals::plus(total, normals::dot(total, run) < 0 ? -1 : 1, run);
    }
    // The two sides of a doubled quad may be cut along different diagonals, and so share no triangle.
    if (is_mixed || (is_branched && squared < 1)) return normals::facing_majority(total, sum);
    return cancels ? normals::aligned_by_normals(fan, sum, sum) : sum;
}

// It leaves the vertex's tallies at zero for the next time.
__device__ inline float3 take_normal(Tallies tallies, Mesh mesh, size_t vertex) {
    ulonglong2 pairs = tallies.sums[vertex];
    unsigned head = tallies.heads[vertex];
    tallies.sums[vertex] = make_ulonglong2(0, 0);
    tallies.heads[vertex] = 0;
    float3 sum = make_float3(normals::low_of(pairs.x) / RADIAN, normals::high_of(pairs.x) / RADIAN,
                             normals::low_of(pairs.y) / RADIAN);
    if (normals::high_of(pairs.y) != 0 || normals::dot(sum, sum) < 1)
        sum = normals::rewound(Fan{mesh, tallies.links, head, mesh.position(vertex)}, sum);
    return normals::unit(sum);
}

template <class P> __device__ Mesh triangles(const P* positions, size_t vertices, const unsigned* indices) {
    return Mesh{&positions->x, unsigned(sizeof(P) / sizeof(float)), vertices, indices, 3};
}

// A thread for each triangle.
template <class P>
__global__ void add_faces(ulonglong2* sums, unsigned* heads, unsigned* links, const P* positions,
                          size_t vertices, const unsigned* indices, size_t capacity, const unsigned* count,
                          bool is_counted) {
    size_t triangle = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (triangle >= capacity || (is_counted && triangle >= *count)) return;
    Mesh mesh = normals::triangles(positions, vertices, indices);
    normals::add_triangle(Tallies{sums, heads, links}, mesh, triangle);
}

// A thread for each vertex.
template <class N, class P>
__global__ void finish(N* to, ulonglong2* sums, unsigned* heads, unsigned* links, const P* positions,
                       size_t vertices, const unsigned* indices) {
    size_t vertex = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (vertex >= vertices) return;
    Mesh mesh = normals::triangles(positions, vertices, indices);
    normals::store(to[vertex], normals::take_normal(Tallies{sums, heads, links}, mesh, vertex));
}

// As `add_faces`, for a layout that is known only at run time. A thread takes a face. `count` may be null.
__global__ void add_polygons(ulonglong2* sums, unsigned* heads, unsigned* links, const float* positions,
                             unsigned words, size_t vertices, const unsigned* indices, unsigned sides,
                             size_t max_faces, const unsigned* count) {
    size_t face = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (face >= max_faces || (count && face >= *count)) return;
    Mesh mesh{positions, words, vertices, indices, sides};
    for (unsigned part = 0; part < sides - 2; ++part)
        normals::add_triangle(Tallies{sums, heads, links}, mesh, face * (sides - 2) + part);
}

// As `finish`, after `add_polygons`.
__global__ void finish_polygons(ulonglong2* sums, unsigned* heads, unsigned* links, const float* positions,
                                unsigned words, size_t vertices, const unsigned* indices, unsigned sides,
                                float3* to) {
    size_t vertex = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (vertex >= vertices) return;
    Mesh mesh{positions, words, vertices, indices, sides};
    to[vertex] = normals::take_normal(Tallies{sums, heads, links}, mesh, vertex);
}

}  // namespace cugraft::normals
