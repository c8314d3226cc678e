// Copies an array of float colours into floats from 0 to 1, and judges on the way whether they ran to 1, to 255
// or to 65535. `colour_scale.rs` has the same rule, and explains it. This file follows `arrays.cu`.
//
// It takes one launch. Each block copies and counts a tile, on the guess that the scale is the last array's. The
// block that finishes last judges the counts, and corrects all of the copy if the guess was wrong.
namespace cugraft::colours {

typedef unsigned long long Count;

constexpr int THREADS = 256;
constexpr int EACH = 8;
constexpr int TILE = THREADS * EACH;

constexpr float MAX_OVERSHOOT = 16;
constexpr float BLACK = 1.0f / 512;
constexpr Count STRAYS = 3;
constexpr int OCTAVE = 8;
constexpr int JUMP = 6 * OCTAVE;
constexpr unsigned MIN_HOLD = 30;

__device__ inline float top_of(unsigned scale) { return scale == 0 ? 1.0f : scale == 1 ? 255.0f : 65535.0f; }
__device__ inline int level_of(float value) { return __float_as_uint(value) >> 20; }
__device__ inline Count larger(Count a, Count b) { return a > b ? a : b; }

// `OVER`, `TWICE_OVER` and `FAR` have one count for the scale of 1, and then one for that of 255.
enum Counter { LIT, UNDER_ONE, NOT_WHOLE, OVER, TWICE_OVER = OVER + 2, FAR = TWICE_OVER + 2, LEVELS = FAR + 2, COUNTERS };

struct Tally {
    Count of[COUNTERS];

    __device__ bool are_strays(Count count) const { return count <= STRAYS && 20 * count <= of[LIT]; }
    __device__ bool is_mostly_over(int scale) const { return 2 * of[OVER + scale] > of[LIT]; }
    __device__ bool is_often_far(int scale) const {
        return of[FAR + scale] > larger(of[LIT] / 100, STRAYS) || 2 * of[FAR + scale] >= larger(of[LIT], 1);
    }
    __device__ bool exceeds(int scale) const {
        return is_often_far(scale) || (is_mostly_over(scale) && !are_strays(of[FAR + scale]))
            || 2 * of[TWICE_OVER + scale] > of[LIT];
    }
    __device__ bool exceeds_one() const {
        bool has_bright_bytes = of[FAR] - of[OVER + 1] > larger(of[LIT] / 20, STRAYS);
        bool has_dark_bytes = is_mostly_over(0) && are_strays(of[NOT_WHOLE]);
        bool is_outvoted = of[UNDER_ONE] > of[FAR] && !is_mostly_over(0);
        return has_bright_bytes || has_dark_bytes || (exceeds(0) && !is_outvoted);
    }
    __device__ unsigned scale() const { return !exceeds_one() ? 0 : exceeds(1) ? 2 : 1; }
};

// What a launch's blocks add to. It is all zeros between launches.
struct Totals {
    Tally tally;
    unsigned finished_blocks;
};

// What is kept for one buffer. It starts as zeros.
struct History {
    unsigned votes[3];
    int level;
    unsigned steady;
    // The last array's scale.
    unsigned guess;

    __device__ unsigned next(const Tally& tally) {
        unsigned usual = votes[1] > votes[0] ? 1 : 0;
        if (votes[2] > votes[usual]) usual = 2;
        int mean = tally.of[LIT] == 0 ? 0 : int(tally.of[LEVELS] / tally.of[LIT]);
        int fall = level - mean;
        steady += steady < ~0u;
        if (fall >= OCTAVE || fall <= -OCTAVE) {
            level = mean;
            steady = 0;
        }
        if (tally.of[LIT] == 0) return usual;
        unsigned own = tally.scale();
        if (own > usual && tally.of[FAR + usual] == 0 && votes[usual] > 1) return usual;
        if (own < usual) {
            bool is_good_picture = mean >= level_of(top_of(own)) - JUMP && !tally.is_mostly_over(own);
            bool has_settled = steady > Count(MIN_HOLD) + votes[usual];
            if (!(is_good_picture && (fall >= JUMP || has_settled))) return usual;
            votes[0] = votes[1] = votes[2] = 0;
        }
        votes[own] += votes[own] < ~0u;
        return own;
    }
};

static_assert(sizeof(Totals) <= 128 && sizeof(History) <= 32, "`colours.rs` gives them this much room");

__device__ inline void add(unsigned* counts, float value) {
    if (!(value > BLACK && isfinite(value))) return;
    counts[LIT] += 1;
    counts[UNDER_ONE] += value < 1;
    counts[NOT_WHOLE] += value != truncf(value);
    counts[LEVELS] += level_of(value);
    if (value <= 1) return;
    for (int scale = 0; scale < 2; ++scale) {
        counts[OVER + scale] += value > top_of(scale);
        counts[TWICE_OVER + scale] += value > 2 * top_of(scale);
        counts[FAR + scale] += value > top_of(scale) * MAX_OVERSHOOT;
    }
}

// Judges a finished launch's totals, and leaves them as zeros.
__device__ inline unsigned judge(Totals* totals, History* history, bool has_history) {
    Tally tally;
    for (int counter = 0; counter < COUNTERS; ++counter) tally.of[counter] = __ldcg(&totals->tally.of[counter]);
    *totals = Totals{};
    if (!has_history) *history = History{};
    return history->guess = history->next(tally);
}

// One block does it all, so each thread keeps many loads in flight. They bypass the cache of its multiprocessor,
// which does not see what other blocks wrote.
__device__ inline void rescale(float* values, size_t count, float old_top, float new_top) {
    constexpr int AT_ONCE = 16;
    for (size_t first = threadIdx.x; first < count; first += AT_ONCE * THREADS) {
        float loaded[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; ++k)
            loaded[k] = first + k * THREADS < count ? __ldcg(values + first + k * THREADS) : 0;
#pragma unroll
        for (int k = 0; k < AT_ONCE; ++k)
            if (first + k * THREADS < count) values[first + k * THREADS] = loaded[k] * old_top / new_top;
    }
}

// A block takes a `TILE` of numbers. With `has_alpha`, each fourth has no say.
__global__ void gather(float* to, Totals* totals, History* history, bool has_history, bool has_alpha,
                       const char* from, int from_kind, size_t count, double scale, size_t side1, size_t side2,
                       size_t side3, long long stride0, long long stride1, long long stride2, long long stride3) {
    __shared__ unsigned sums[COUNTERS];
    __shared__ float true_top;
    const float guessed_top = top_of(history->guess);
    if (threadIdx.x < COUNTERS) sums[threadIdx.x] = 0;
    __syncthreads();

    const size_t first = size_t(blockIdx.x) * TILE + threadIdx.x;
    float values[EACH] = {};
    if (from_kind == arrays::F32 && side1 * side2 * side3 == 1 && scale == 1) {
#pragma unroll
        for (int k = 0; k < EACH; ++k)
            if (first + k * THREADS < count) values[k] = *(const float*)(from + (long long)(first + k * THREADS) * stride0);
    } else {
        const arrays::Axes axes{side1, side2, side3, stride0, stride1, stride2, stride3};
#pragma unroll
        for (int k = 0; k < EACH; ++k) {
            if (first + k * THREADS < count)
                arrays::load(from, from_kind, first + k * THREADS, axes, [&](auto it) { values[k] = float(it * scale); });
        }
    }
    unsigned counts[COUNTERS] = {};
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
        if (first + k * THREADS < count) to[first + k * THREADS] = guessed_top == 1 ? values[k] : values[k] / guessed_top;
        if (!has_alpha || first % 4 != 3) add(counts, values[k]);
    }
#pragma unroll
    for (int counter = 0; counter < COUNTERS; ++counter)
        if (counts[counter] != 0) atomicAdd(&sums[counter], counts[counter]);
    __threadfence();
    __syncthreads();

    if (threadIdx.x == 0) {
        for (int counter = 0; counter < COUNTERS; ++counter)
            if (sums[counter] != 0) atomicAdd(&totals->tally.of[counter], Count(sums[counter]));
        __threadfence();
        true_top = guessed_top;
        if (atomicAdd(&totals->finished_blocks, 1u) == gridDim.x - 1) {
            __threadfence();
            true_top = top_of(judge(totals, history, has_history));
        }
    }
    __syncthreads();
    if (true_top != guessed_top) rescale(to, count, guessed_top, true_top);
}

}  // namespace cugraft::colours
