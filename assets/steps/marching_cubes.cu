// Marching cubes with shared vertices. The field becomes one bit a sample, and each thread takes a run
// of 32 samples along x as one word, so empty space costs a few logical operations. A run owns the
// vertices on the edges that leave its samples: first those along x, then y, then z. A scan of the runs'
// counts then gives every vertex and triangle its place, the same in every run of the program.
//
// A cell's corner k is at (k & 1, k >> 1 & 1, k >> 2). Its edge 4a + u + 2v lies along axis a, at u on
// the next axis and v on the one after. A sample below the level is inside.
//
// A sample that is NaN or infinite is a gap, and a cell with a gap at any corner has no surface. `gaps` has a
// bit for each sample, in words like those of `signs`, and then one word that says whether there has ever
// been a gap. Until then the rest is zeros, and no kernel touches it.
namespace cugraft::marching_cubes {

// The number of triangles in the low four bits, then four bits for each corner's edge.
typedef unsigned long long Case;

__device__ inline int edge_between(int a, int b) {
    int axis = (a ^ b) >> 1;
    return 4 * axis + (a >> (axis + 1) % 3 & 1) + 2 * (a >> (axis + 2) % 3 & 1);
}

// A bit for each of the two faces that an edge lies in.
__device__ inline int faces_of(int edge) {
    return 1 << (2 * ((edge / 4 + 1) % 3) + (edge & 1)) | 1 << (2 * ((edge / 4 + 2) % 3) + (edge >> 1 & 1));
}

// With x and z in each other's places.
__device__ inline int transposed_corner(int corner) { return corner >> 2 | (corner & 2) | (corner & 1) << 2; }

__device__ constexpr int start_of(int edge) {
    return (edge & 1) << (edge / 4 + 1) % 3 | (edge >> 1 & 1) << (edge / 4 + 2) % 3;
}

__device__ inline int transposed_edge(int edge) {
    return edge_between(transposed_corner(start_of(edge)), transposed_corner(start_of(edge) | 1 << edge / 4));
}

// Cases from 256 on give the same triangles for a field in which z changes fastest.
//
// On each face, a segment cuts off each run of inside corners. That depends on the face alone, so the
// two cells that share it agree, and there are no cracks. The segments join into loops, which become fans.
__global__ void derive_cases(Case* cases, unsigned count) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    const bool is_transposed = index >= 256;
    unsigned inside = 0;
    for (int k = 0; k < 8; ++k) inside |= (index >> k & 1) << (is_transposed ? transposed_corner(k) : k);
    int next[12];
    for (int& edge : next) edge = -1;
    for (int face = 0; face < 6; ++face) {
        int axis = face / 2;
        int base = (face & 1) << axis;
        int u = 1 << (axis + 1) % 3;
        int v = 1 << (axis + 2) % 3;
        // Anticlockwise, seen from outside the cell.
        const int around[4] = {base, base | (face & 1 ? u : v), base | u | v, base | (face & 1 ? v : u)};
        auto is_inside = [&](int place) { return inside >> around[place % 4] & 1; };
        for (int before = 0; before < 4; ++before) {
            if (is_inside(before) || !is_inside(before + 1)) continue;
            int last = before + 1;
            while (is_inside(last + 1)) ++last;
            next[edge_between(around[before], around[(before + 1) % 4])] =
                edge_between(around[last % 4], around[(last + 1) % 4]);
        }
    }
    Case entry = 0;
    for (int start = 0, bit = 4; start < 12; ++start) {
        int loop[12];
        int length = 0;
        for (int edge = start; next[edge] >= 0; ++length) {
            loop[length] = edge;
            edge = next[edge];
            next[loop[length]] = -1;
        }
        // A diagonal that lay in a face could also be the neighbouring cell's, and four triangles would meet
        // at it.
        auto has_flat_diagonal = [&](int apex) {
            for (int i = 2; i < length - 1; ++i)
                if (faces_of(loop[apex]) & faces_of(loop[(apex + i) % length])) return true;
            return false;
        };
        int apex = 0;
        while (apex + 1 < length && has_flat_diagonal(apex)) ++apex;
        for (int i = 0; i < length && is_transposed; ++i) loop[i] = transposed_edge(loop[i]);
        for (int i = 1; i + 1 < length; ++i, bit += 12)
            entry +=
                1 + (Case(loop[apex] | loop[(apex + i) % length] << 4 | loop[(apex + i + 1) % length] << 8)
                     << bit);
    }
    cases[index] = entry;
}

__device__ inline unsigned lowest_bits(int count) { return count >= 32 ? ~0u : (1u << count) - 1; }

struct Run {
    unsigned index, in_row, in_slice;
    int x, y, z;
    bool exists;

    __device__ Run(int nx, int ny, int nz) : Run(blockIdx.x * blockDim.x + threadIdx.x, nx, ny, nz) {}

    __device__ Run(unsigned own, int nx, int ny, int nz) {
        index = own;
        in_row = (nx + 31) / 32;
        in_slice = in_row * ny;
        x = index % in_row * 32;
        y = index / in_row % ny;
        z = index / in_slice;
        exists = z < nz;
    }
};

// A run's view of the gaps. In its masks, bit i + 1 is for the run's sample or cell i, so bit 0 is for the
// one before.
struct Gaps {
    typedef unsigned long long Mask;
    const unsigned* words;
    const Run& run;
    int nx, ny, nz;

    __device__ bool may_exist() const { return words[run.in_slice * nz]; }

    // The finite samples in the row that is dy and dz away.
    __device__ Mask finite(int dy, int dz) const {
        const int y = run.y + dy;
        const int z = run.z + dz;
        if (y < 0 || y >= ny || z < 0 || z >= nz) return 0;
        const unsigned* word = words + (z * ny + unsigned(y)) * run.in_row + run.x / 32;
        const Mask before = run.x > 0 ? ~word[-1] >> 31 : 0;
        const Mask after = run.x + 32 < nx ? ~word[1] & 1 : 0;
        return before | Mask(~word[0] & lowest_bits(nx - run.x)) << 1 | after << 33;
    }

    // The cells in that row that have no gap.
    __device__ Mask whole(int dy, int dz) const {
        const Mask all = finite(dy, dz) & finite(dy + 1, dz) & finite(dy, dz + 1) & finite(dy + 1, dz + 1);
        return all & all >> 1;
    }
};

// The corners of a run's 32 cells. Bit i of `corners[k]` is corner k of cell i.
struct Cells {
    unsigned corners[8];
    unsigned cut = 0;

    __device__ Cells(const Run& run, const unsigned* signs, const Gaps& gaps, int nx, int ny, int nz) {
        if (run.y + 1 == ny || run.z + 1 == nz) return;
        unsigned any = 0;
        unsigned all = ~0u;
        for (int row = 0; row < 4; ++row) {
            const unsigned* word = signs + run.index + (row & 1) * run.in_row + (row >> 1) * run.in_slice;
            unsigned near = word[0];
            unsigned far = near >> 1 | (run.x + 32 < nx ? word[1] << 31 : 0);
            corners[2 * row] = near;
            corners[2 * row + 1] = far;
            any |= near | far;
            all &= near & far;
        }
        cut = any & ~all & lowest_bits(nx - 1 - run.x);
        if (cut && gaps.may_exist()) cut &= gaps.whole(0, 0) >> 1;
    }

    __device__ unsigned inside(int cell) const {
        unsigned bits = 0;
        for (int k = 0; k < 8; ++k) bits |= (corners[k] >> cell & 1) << k;
        return bits;
    }
};

// Raises `keys[0]` to the inverted sort key of the least finite sample, and `keys[1]` to the key of the
// greatest. A sort key rises as its float does, and is never 0 for a finite one.
__global__ void find_range(unsigned* keys, const float* field, unsigned long long count) {
    const unsigned long long stride = (unsigned long long)gridDim.x * blockDim.x;
    unsigned low = 0;
    unsigned high = 0;
    for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        if (!isfinite(field[i])) continue;
        const unsigned bits = __float_as_uint(field[i]);
        const unsigned key = bits >> 31 ? ~bits : bits | 0x80000000u;
        low = max(low, ~key);
        high = max(high, key);
    }
    if (high == 0) return;
    atomicMax(keys, low);
    atomicMax(keys + 1, high);
}

__global__ void find_signs(unsigned* signs, unsigned* gaps, const float* field, int nx, int ny, int nz,
                           float level) {
    Run run(nx, ny, nz);
    if (!run.exists) return;
    field += (size_t(run.z) * ny + run.y) * nx + run.x;
    unsigned* has_had_gaps = gaps + run.in_slice * nz;
    const bool must_store_gaps = *has_had_gaps;
    unsigned bits = 0;
    // Zero times a gap is NaN, and times any other sample is zero.
    float zero = 0;
    if (nx % 4 == 0 && run.x + 32 <= nx) {
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            const float4 four = reinterpret_cast<const float4*>(field)[i];
            bits |= unsigned((four.x < level) | (four.y < level) << 1 | (four.z < level) << 2 |
                             (four.w < level) << 3)
                    << 4 * i;
            zero = zero * four.x * four.y * four.z * four.w;
        }
    } else {
        for (int i = 0; i < min(32, nx - run.x); ++i) {
            bits |= unsigned(field[i] < level) << i;
            zero *= field[i];
        }
    }
    signs[run.index] = bits;
    unsigned own_gaps = 0;
    if (zero != 0) {
        for (int i = 0; i < min(32, nx - run.x); ++i) own_gaps |= unsigned(!isfinite(field[i])) << i;
        if (!must_store_gaps) *has_had_gaps = 1;
    }
    if (own_gaps || must_store_gaps) gaps[run.index] = own_gaps;
}

__global__ void count(unsigned* vertices, unsigned* triangles, uint3* crossings, const unsigned* signs,
                      const unsigned* gap_words, const Case* cases, int nx, int ny, int nz) {
    Run run(nx, ny, nz);
    if (!run.exists) return;
    const unsigned* word = signs + run.index;
    unsigned own = word[0];
    unsigned shifted = own >> 1 | (run.x + 32 < nx ? word[1] << 31 : 0);
    uint3 crossed =
        make_uint3((own ^ shifted) & lowest_bits(nx - 1 - run.x), run.y + 1 < ny ? own ^ word[run.in_row] : 0,
                   run.z + 1 < nz ? own ^ word[run.in_slice] : 0);
    const Gaps gaps{gap_words, run, nx, ny, nz};
    // An edge keeps its vertex if one of the four cells around it is whole.
    if ((crossed.x | crossed.y | crossed.z) && gaps.may_exist()) {
        const Gaps::Mask here = gaps.whole(0, 0);
        const Gaps::Mask back_in_y = gaps.whole(-1, 0);
        const Gaps::Mask back_in_z = gaps.whole(0, -1);
        crossed.x &= (here | back_in_y | back_in_z | gaps.whole(-1, -1)) >> 1;
        crossed.y &= (here | back_in_z) | (here | back_in_z) >> 1;
        crossed.z &= (here | back_in_y) | (here | back_in_y) >> 1;
    }
    crossings[run.index] = crossed;
    vertices[run.index] = __popc(crossed.x) + __popc(crossed.y) + __popc(crossed.z);
    Cells cells(run, signs, gaps, nx, ny, nz);
    unsigned total = 0;
    for (unsigned left = cells.cut; left; left &= left - 1)
        total += cases[cells.inside(__ffs(left) - 1)] & 15;
    triangles[run.index] = total;
}

// For a frame that cannot wait for its buffers to grow. `totals` has the vertices, the triangles, and whether
// either sum has overflowed.
__global__ void check_room(unsigned* triangles, unsigned* veto, unsigned* report, const unsigned* totals,
                           unsigned vertex_room, unsigned triangle_room) {
    if (blockIdx.x + threadIdx.x > 0) return;
    const bool fits = totals[0] <= vertex_room && totals[1] <= triangle_room && !totals[2];
    *triangles = fits ? totals[1] : 0;
    if (!fits) *veto = *report = totals[2] ? ~0u : totals[1];
}

// The runs that a block takes. A few have most of the surface, so the threads share out the vertices or the
// triangles of them all, and neighbouring threads write neighbouring ones.
struct BlockRuns {
    unsigned first, last, all;

    __device__ BlockRuns(int nx, int ny, int nz) {
        all = (nx + 31) / 32 * unsigned(ny) * nz;
        first = blockIdx.x * blockDim.x;
        last = min(first + blockDim.x, all) - 1;
    }

    // The last run whose first item is not after `item`.
    __device__ unsigned owner_of(unsigned item, const unsigned* __restrict__ firsts) const {
        unsigned run = first;
        for (unsigned length = last - first + 1; length > 1; length -= length / 2)
            if (firsts[run + length / 2] <= item) run += length / 2;
        return run;
    }
};

// The place of the set bit that has `skipped` set bits below it.
__device__ inline int nth_bit(unsigned bits, int skipped) {
    int place = 0;
#pragma unroll
    for (int width = 16; width > 0; width /= 2) {
        const int below = __popc(bits >> place & ((1u << width) - 1));
        if (below > skipped) continue;
        skipped -= below;
        place += width;
    }
    return place;
}

// The normal is the field's gradient, by central differences at both ends of the edge. Beside a face of the
// box or a gap the differences are one-sided. Where the gradient is zero or overflows, the normal is along
// the edge. With `is_transposed`, x and z change places in what is written.
__global__ void place_vertices(float3* __restrict__ positions, float3* __restrict__ normals, size_t capacity,
                               const unsigned* __restrict__ first_vertex, const uint3* __restrict__ crossings,
                               const float* __restrict__ field, int nx, int ny, int nz, float level, float x0,
                               float y0, float z0, float x1, float y1, float z1, int is_transposed) {
    const BlockRuns runs(nx, ny, nz);
    const int sides[3] = {nx, ny, nz};
    const long strides[3] = {1, nx, long(nx) * ny};
    const float lows[3] = {x0, y0, z0};
    const float spans[3] = {x1 - x0, y1 - y0, z1 - z0};
    const uint3 last = crossings[runs.last];
    const size_t end =
        min(capacity, size_t(first_vertex[runs.last]) + __popc(last.x) + __popc(last.y) + __popc(last.z));
    for (size_t vertex = size_t(first_vertex[runs.first]) + threadIdx.x; vertex < end; vertex += blockDim.x) {
        const Run run(runs.owner_of(vertex, first_vertex), nx, ny, nz);
        const uint3 crossed = crossings[run.index];
        const int own = vertex - first_vertex[run.index];
        const int before_y = __popc(crossed.x);
        const int before_z = before_y + __popc(crossed.y);
        const int axis = (own >= before_y) + (own >= before_z);
        const unsigned same_axis = axis == 0 ? crossed.x : axis == 1 ? crossed.y : crossed.z;
        const int skipped = own - (axis == 0 ? 0 : axis == 1 ? before_y : before_z);
        // Only sums that have overflowed lead here, and those fail the run.
        if (unsigned(skipped) >= __popc(same_axis)) return;
        const int at[3] = {run.x + nth_bit(same_axis, skipped), run.y, run.z};
        const float* from = field + at[0] + at[1] * strides[1] + at[2] * strides[2];
        const float* to = from + (axis == 0 ? 1 : axis == 1 ? strides[1] : strides[2]);
        // The difference of two finite samples can overflow, and that of their halves cannot.
        const float part = isfinite(*to - *from) ? 1.0f : 0.5f;
        const float t = (part * level - part * *from) / (part * *to - part * *from);
        float place[3], slope[3];
#pragma unroll
        for (int k = 0; k < 3; ++k) {
            auto change = [&](const float* sample, int i) {
                const bool has_before = i > 0;
                const bool has_after = i + 1 < sides[k];
                const float before = sample[-has_before * strides[k]];
                const float after = sample[has_after * strides[k]];
                const bool back = has_before & isfinite(before);
                const bool on = has_after & isfinite(after);
                return ((on ? after : *sample) - (back ? before : *sample)) * (back & on ? 0.5f : 1.0f);
            };
            place[k] = lows[k] + spans[k] * ((at[k] + (k == axis ? t : 0)) / (sides[k] - 1));
            slope[k] = ((1 - t) * change(from, at[k]) + t * change(to, at[k] + (k == axis))) * (sides[k] - 1) /
                       spans[k];
        }
        float longest = fmaxf(fabsf(slope[0]), fmaxf(fabsf(slope[1]), fabsf(slope[2])));
        const bool is_usable = longest > 0 && isfinite(slope[0] + slope[2] + slope[1]);
#pragma unroll
        for (int k = 0; k < 3; ++k) {
            const float along = (*to > *from) == (spans[k] > 0) ? 1 : -1;
            slope[k] = is_usable ? slope[k] / longest : k == axis ? along : 0;
        }
        auto in_order = [&](const float* it) {
            return is_transposed ? make_float3(it[2], it[1], it[0]) : make_float3(it[0], it[1], it[2]);
        };
        const float3 way = in_order(slope);
        const float scale = rsqrtf(way.x * way.x + way.y * way.y + way.z * way.z);
        positions[vertex] = in_order(place);
        normals[vertex] = make_float3(scale * way.x, scale * way.y, scale * way.z);
    }
}

// For each edge, three bits: the corner that it starts at.
__device__ constexpr unsigned long long edge_starts() {
    unsigned long long all = 0;
    for (int edge = 0; edge < 12; ++edge) all |= (unsigned long long)start_of(edge) << 3 * edge;
    return all;
}

__global__ void join_triangles(unsigned* __restrict__ indices, size_t capacity,
                               const unsigned* __restrict__ first_triangle,
                               const unsigned* __restrict__ first_vertex, const uint3* __restrict__ crossings,
                               const unsigned* __restrict__ signs, const unsigned* __restrict__ gap_words,
                               const Case* __restrict__ cases, int nx, int ny, int nz, float x0, float y0,
                               float z0, float x1, float y1, float z1) {
    const BlockRuns runs(nx, ny, nz);
    // A mirrored box would turn the surface inside out, so there the first and last corners change places.
    const bool is_mirrored = (x1 < x0) ^ (y1 < y0) ^ (z1 < z0);
    // The field's last run has no cells.
    const size_t end = min(capacity, size_t(first_triangle[min(runs.last + 1, runs.all - 1)]));
    for (size_t triangle = size_t(first_triangle[runs.first]) + threadIdx.x; triangle < end;
         triangle += blockDim.x) {
        const Run run(runs.owner_of(triangle, first_triangle), nx, ny, nz);
        const Cells cells(run, signs, Gaps{gap_words, run, nx, ny, nz}, nx, ny, nz);
        unsigned skipped = triangle - first_triangle[run.index];
        unsigned left = cells.cut;
        Case entry = 0;
        for (; left; left &= left - 1) {
            entry = cases[cells.inside(__ffs(left) - 1)];
            if (skipped < (entry & 15)) break;
            skipped -= entry & 15;
        }
        // As in `place_vertices`.
        if (!left) return;
        const int cell = __ffs(left) - 1;
        auto vertex_on = [&](int edge) {
            constexpr unsigned long long STARTS = edge_starts();
            const int axis = edge / 4;
            const int start = STARTS >> 3 * edge & 7;
            const int x = cell + (start & 1);
            const unsigned owner = run.index + x / 32 + (start >> 1 & 1) * run.in_row + (start >> 2) * run.in_slice;
            const uint3 crossed = crossings[owner];
            const unsigned same_axis = axis == 0 ? crossed.x : axis == 1 ? crossed.y : crossed.z;
            return first_vertex[owner] + (axis > 0) * __popc(crossed.x) + (axis > 1) * __popc(crossed.y) +
                   __popc(same_axis & lowest_bits(x % 32));
        };
        entry >>= 12 * skipped;
        const unsigned a = vertex_on(entry >> 4 & 15);
        const unsigned b = vertex_on(entry >> 8 & 15);
        const unsigned c = vertex_on(entry >> 12 & 15);
        unsigned* corners = indices + 3 * triangle;
        corners[0] = is_mirrored ? c : a;
        corners[1] = b;
        corners[2] = is_mirrored ? a : c;
    }
}

// Gives each vertex the value of another field on the same grid. A vertex lies on an edge, and takes nothing
// from the other corners of its cell, which may be NaN. The room past the vertices gets NaN.
__global__ void sample_field(float* __restrict__ values, const float3* __restrict__ positions, size_t capacity,
                             const unsigned* __restrict__ count, const float* __restrict__ field, int nx, int ny,
                             int nz, float x0, float y0, float z0, float x1, float y1, float z1) {
    const size_t vertex = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (vertex >= capacity) return;
    values[vertex] = __uint_as_float(0x7fc00000);
    if (vertex >= *count) return;
    const float3 at = positions[vertex];
    const float shares[3] = {(at.x - x0) / (x1 - x0), (at.y - y0) / (y1 - y0), (at.z - z0) / (z1 - z0)};
    const int sides[3] = {nx, ny, nz};
    const long strides[3] = {1, nx, long(nx) * ny};
    long nearest = 0;
    long along = 0;
    float weight = 0;
#pragma unroll
    for (int k = 0; k < 3; ++k) {
        const float place = fminf(fmaxf(shares[k], 0.0f), 1.0f) * (sides[k] - 1);
        const float off = place - rintf(place);
        nearest += long(rintf(place)) * strides[k];
        if (fabsf(off) <= weight) continue;
        weight = fabsf(off);
        along = off < 0 ? -strides[k] : strides[k];
    }
    const float own = field[nearest];
    const float other = field[nearest + along];
    values[vertex] = own == other || !isfinite(other) ? own : (1 - weight) * own + weight * other;
}

}  // namespace cugraft::marching_cubes
