// Turns rows of doubles or integers into the floats that are drawn, less an offset and a scale, and samples
// the rows so that the host can choose those two. `Narrowing` and `RowSample` describe both for the host.
namespace cugraft::narrow {

typedef unsigned long long Word;

// A sample's buckets: those that go by hash, and those that go by magnitude.
constexpr int TYPICAL = 64;
constexpr int GREATEST = 8;
constexpr int BUCKETS = TYPICAL + GREATEST;
// Warps take turns with so many sets of buckets, so that few atomics meet.
constexpr int SETS = 64;

// A finite number stays finite, with room to be interpolated.
constexpr double MAX_STORED = 1e30;

// `Number::code` gives these.
enum Kind { I32 = 3, I64 = 4, U32 = 7, U64 = 8, F32 = 11, F64 = 12 };

// Each of a row's first three numbers has a word, with its `Kind` above its offset in bytes. Any further
// numbers follow the first with no gaps.
struct Rows {
    const char* first;
    size_t stride;
    Word x, y, z;
};

// A number as a sum, because a double does not hold every 64-bit integer.
struct Split {
    double high, low;
};

template <class T> __device__ T read(const char* at) {
    if (size_t(at) % sizeof(T) == 0) return *(const T*)at;
    T value;
    for (unsigned i = 0; i < sizeof(T); ++i) ((char*)&value)[i] = ((const volatile char*)at)[i];
    return value;
}

template <class T> __device__ Split split(T value) {
    const T low = value & T(0xffffffff);
    return {double(value - low), double(low)};
}

__device__ inline Split load(const Rows& rows, size_t row, int lane) {
    // A matrix's last row is ignored.
    if (lane >= 12) return {0, 0};
    const Word word = lane == 1 ? rows.y : lane == 2 ? rows.z : rows.x;
    const int kind = int(word >> 32);
    const char* at = rows.first + row * rows.stride + unsigned(word);
    const int skipped = lane > 2 ? lane : 0;
    switch (kind) {
        case F64: return {read<double>(at + 8 * skipped), 0};
        case F32: return {read<float>(at + 4 * skipped), 0};
        case I32: return {double(read<int>(at + 4 * skipped)), 0};
        case U32: return {double(read<unsigned>(at + 4 * skipped)), 0};
        case I64: return split(read<long long>(at + 8 * skipped));
        default: return split(read<Word>(at + 8 * skipped));
    }
}

__device__ inline Word mix(Word word) {
    for (int round = 0; round < 3; ++round) {
        word = ((word ^ word >> 32) + 1) * 0x9e3779b97f4a7c15ull;
        word = word << 29 | word >> 35;
    }
    return word;
}

// A bucket has the top half of its row's key above the row's index, or 0 if it is empty.
__device__ inline void offer(Word* bucket, Word key, size_t row) {
    key = (key >> 32 | 1) << 32 | unsigned(row);
    if (key > *(volatile Word*)bucket) atomicMax(bucket, key);
}

template <int LANES> __device__ void sample(Word* keys, const double* values, size_t row, size_t count) {
    Word hash = 0;
    double magnitude = 0;
    for (int lane = 0; lane < LANES; ++lane) {
        if (!isfinite(values[lane])) return;
        hash = mix(hash ^ Word(__double_as_longlong(values[lane])));
        magnitude = fmax(magnitude, fabs(values[lane]));
    }
    keys += row / 32 % SETS * BUCKETS;
    offer(keys + (count <= TYPICAL ? row : hash % TYPICAL), hash, row);
    offer(keys + TYPICAL + hash % GREATEST, Word(__double_as_longlong(magnitude)), row);
}

struct Narrowing {
    double offset[3], inverse_scale, pivot[3], linear;
};

// Where a pose takes the pivot, less its translation.
template <int LANES> __device__ double turned(const double* pose, const double* pivot, int axis) {
    if constexpr (LANES == 16) {
        const double* row = pose + 4 * axis;
        return row[0] * pivot[0] + row[1] * pivot[1] + row[2] * pivot[2];
    } else if constexpr (LANES == 7) {
        const double* q = pose + 3;
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        const double along = q[0] * pivot[0] + q[1] * pivot[1] + q[2] * pivot[2];
        const double square = q[0] * q[0] + q[1] * q[1] + q[2] * q[2];
        const double across = q[next] * pivot[last] - q[last] * pivot[next];
        return pivot[axis] + 2 * (q[3] * across + along * q[axis] - square * pivot[axis]) / (square + q[3] * q[3]);
    } else {
        return pivot[axis];
    }
}

// `before` is what `value` was made from.
__device__ inline float rounded(double value, double before) {
    return float(isfinite(before) && fabs(value) > MAX_STORED ? copysign(MAX_STORED, value) : value);
}

template <int LANES>
__device__ void narrow_row(float* to, const Rows& rows, size_t row, size_t count, Word* keys, const Narrowing& by) {
    Split parts[LANES];
    double values[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        parts[lane] = load(rows, row, lane);
        values[lane] = parts[lane].high + parts[lane].low;
    }
    if (keys) sample<LANES>(keys, values, row, count);
    if (!to) return;
    to += LANES * row;
#pragma unroll
    for (int axis = 0; axis < (LANES < 3 ? LANES : 3); ++axis) {
        const int lane = LANES == 16 ? 4 * axis + 3 : axis;
        const double moved = parts[lane].high - by.offset[axis] + parts[lane].low + turned<LANES>(values, by.pivot, axis);
        to[lane] = rounded(moved * by.inverse_scale, values[lane]);
    }
    if constexpr (LANES == 7) {
        const double largest = fmax(fmax(fabs(values[3]), fabs(values[4])), fmax(fabs(values[5]), fabs(values[6])));
#pragma unroll
        for (int lane = 3; lane < 7; ++lane) to[lane] = float(values[lane] / largest);
    }
    if constexpr (LANES == 16) {
#pragma unroll
        for (int lane = 0; lane < 16; ++lane) {
            if (lane >= 12) to[lane] = lane == 15;
            else if (lane % 4 < 3) to[lane] = rounded(values[lane] * by.linear, values[lane]);
        }
    }
}

// A thread takes each row of 1, 2, 3, 7 or 16 `lanes`. It stores the row unless `to` is null, and offers it to
// the `SETS * BUCKETS` `keys` if it `samples`. Those start as zeros.
__global__ void narrow(float* to, Word* keys, const void* first, size_t stride, Word x, Word y, Word z, int lanes,
                       size_t count, bool samples, double offset_x, double offset_y, double offset_z,
                       double inverse_scale, double pivot_x, double pivot_y, double pivot_z, double linear) {
    const size_t row = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (row >= count) return;
    const Rows rows = {(const char*)first, stride, x, y, z};
    const Narrowing by = {{offset_x, offset_y, offset_z}, inverse_scale, {pivot_x, pivot_y, pivot_z}, linear};
    if (!samples) keys = nullptr;
    switch (lanes) {
        case 1: return narrow_row<1>(to, rows, row, count, keys, by);
        case 2: return narrow_row<2>(to, rows, row, count, keys, by);
        case 3: return narrow_row<3>(to, rows, row, count, keys, by);
        case 7: return narrow_row<7>(to, rows, row, count, keys, by);
        case 16: return narrow_row<16>(to, rows, row, count, keys, by);
    }
}

// A thread takes each bucket. It writes the bucket's row, or NaNs, and sets its keys to zero again.
__global__ void collect(double* sampled, Word* keys, const void* first, size_t stride, Word x, Word y, Word z, int lanes) {
    const int bucket = threadIdx.x;
    if (bucket >= BUCKETS) return;
    Word best = 0;
#pragma unroll 16
    for (int set = 0; set < SETS; ++set) {
        const Word key = keys[set * BUCKETS + bucket];
        best = key > best ? key : best;
    }
    for (int set = 0; set < SETS; ++set) keys[set * BUCKETS + bucket] = 0;
    const Rows rows = {(const char*)first, stride, x, y, z};
    for (int lane = 0; lane < lanes; ++lane) {
        const Split parts = best ? load(rows, unsigned(best), lane) : Split{NAN, 0};
        sampled[bucket * lanes + lane] = parts.high + parts.low;
    }
}

// Sets `flag` if one of `count` floats is not its original, rounded. `kind` is `F64`, `I64` or `U64`.
__global__ void find_change(unsigned* flag, const float* floats, const void* originals, int kind, size_t count) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const float own = floats[i];
    const float expected = kind == I64   ? float(((const long long*)originals)[i])
                           : kind == U64 ? float(((const Word*)originals)[i])
                                         : float(((const double*)originals)[i]);
    if (own != expected && (own == own || expected == expected)) *flag = 1;
}

}  // namespace cugraft::narrow
