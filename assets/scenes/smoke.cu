// Three jets of warm smoke in a wind. MacCormack's method carries both the air and the smoke: a semi-Lagrangian step,
// corrected by half of what a step back misses by. A cell's smoke is three dyes and its heat.
#include "smoke.cuh"

struct Forces {
    float wind, jets, lift, swirl, gusts, time;
};

constexpr int JETS = 3;
constexpr float JET_RADIUS = 0.028f;
// The share of its neighbours' differences that a value takes in a second. Without it, cell-wide streaks form along the wind.
constexpr float DIFFUSION = 0.5f;

static __device__ float3 jet_mouth(int jet) { return vec(-0.86f, 0.13f + 0.1f * jet, 0.04f - 0.045f * jet); }
static __device__ float3 jet_way(int jet) { return unit(vec(1, jet == 0 ? 0.02f : 0.05f, 0)); }

// 1 in a jet's mouth, and 0 outside.
static __device__ float jet_share(int n, float3 point, int jet) {
    const float edge = fmaxf(0.006f, 0.6f / n);
    return ramp(JET_RADIUS + edge, JET_RADIUS - edge, length(point - jet_mouth(jet)));
}

static __device__ float4 operator+(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
static __device__ float4 operator*(float4 v, float s) { return make_float4(v.x * s, v.y * s, v.z * s, v.w * s); }
static __device__ float least(float a, float b) { return fminf(a, b); }
static __device__ float most(float a, float b) { return fmaxf(a, b); }
static __device__ float4 least(float4 a, float4 b) { return make_float4(fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w)); }
static __device__ float4 most(float4 a, float4 b) { return make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w)); }

// A trilinear blend, and the ends of the eight values in it.
template <class T> struct Reading {
    T value, low, high;
};

// `values` has `room` along each axis, and uses `size` of that.
template <class T> static __device__ __forceinline__ Reading<T> read_at(const T* values, int3 room, int3 size, float3 place) {
    const auto inside = [](float x, int side) { return fminf(fmaxf(x, 0), side - 1.001f); };
    place = vec(inside(place.x, size.x), inside(place.y, size.y), inside(place.z, size.z));
    const int3 first = make_int3(place.x, place.y, place.z);
    const float3 t = place - place_of(first);
    values += index_in(room, first);
    Reading<T> reading = {T{}, values[0], values[0]};
#pragma unroll
    for (int corner = 0; corner < 8; ++corner) {
        const int3 at = make_int3(corner % 2, corner / 2 % 2, corner / 4);
        const T value = values[index_in(room, at)];
        reading.value = reading.value + value * ((at.x ? t.x : 1 - t.x) * (at.y ? t.y : 1 - t.y) * (at.z ? t.z : 1 - t.z));
        reading.low = least(reading.low, value);
        reading.high = most(reading.high, value);
    }
    return reading;
}

// The sum of the six neighbours' differences from a value.
template <class T> static __device__ __forceinline__ T laplacian(const T* values, int3 room, int3 size, int3 at) {
    T sum = values[index_in(room, at)] * -6;
#pragma unroll
    for (int side = 0; side < 6; ++side) {
        const int3 other = side % 2 ? at + step(side / 2) : at - step(side / 2);
        sum = sum + values[index_in(room, is_in(size, other) ? other : at)];
    }
    return sum;
}

// The correction is kept within the values that the step blended, so it makes no new peak.
template <class T> static __device__ __forceinline__ T corrected(Reading<T> carried, T own, T returned) {
    return least(most(carried.value + (own + returned * -1) * 0.5f, carried.low), carried.high);
}

static __device__ __forceinline__ Reading<float> read_faces(const float* velocity, int n, int axis, float3 place) {
    return read_at(velocity + face_index(n, {}, axis), faces(n), cells(n) + step(axis), place);
}

static __device__ __forceinline__ float3 cell_velocity(const float* velocity, int n, int3 at) {
    const auto mean = [&](int axis) { return 0.5f * (velocity[face_index(n, at, axis)] + velocity[face_index(n, at + step(axis), axis)]); };
    return vec(mean(0), mean(1), mean(2));
}

// The two cells that share a face. On the box's sides they are the same.
static __device__ int3 cell_before(int3 at, int axis) { return along(at, axis) > 0 ? at - step(axis) : at; }
static __device__ int3 cell_after(int n, int3 at, int axis) { return is_in(cells(n), at) ? at : at - step(axis); }

static __device__ __forceinline__ float3 face_velocity(const float* velocity, int n, int3 at, int axis) {
    const float3 mean = blend(cell_velocity(velocity, n, cell_before(at, axis)), cell_velocity(velocity, n, cell_after(n, at, axis)), 0.5f);
    const float own = velocity[face_index(n, at, axis)];
    return vec(axis == 0 ? own : mean.x, axis == 1 ? own : mean.y, axis == 2 ? own : mean.z);
}

// The pipes that the jets come from, as a line each.
__global__ void lay_pipes(float3* ends) {
    const int jet = threadIdx.x / 2;
    if (jet < JETS) ends[threadIdx.x] = jet_mouth(jet) - jet_way(jet) * (threadIdx.x % 2 ? 0.03f : 0.75f);
}

__global__ void place_ball(float3* centre, Box box) { *centre = box.ball; }

__global__ void start_wind(float* velocity, int count, float wind) {
    if (own_cell().x < count) velocity[own_cell().x] = wind;
}

// The spin of the air at each cell's centre, as a difference of speeds across one cell, and its size.
__global__ void find_curl(float4* __restrict__ curl, const float* __restrict__ velocity, int n) {
    const int3 at = own_cell();
    if (!is_in(cells(n), at)) return;
    const auto change = [&](int axis) {
        return (cell_velocity(velocity, n, cell_after(n, at + step(axis), axis)) - cell_velocity(velocity, n, cell_before(at, axis))) * 0.5f;
    };
    const float3 x = change(0), y = change(1), z = change(2), spin = vec(y.z - z.y, z.x - x.z, x.y - y.x);
    curl[index_in(cells(n), at)] = make_float4(spin.x, spin.y, spin.z, length(spin));
}

// Smooth, from -1 to 1 on each axis, with features about 1 wide.
static __device__ float3 eddies(float3 p) {
    return vec(noise(p), noise(p + vec(31.4f, 5.9f, 26.5f)), noise(p + vec(-17.3f, 20.5f, 8.1f))) * 2 - vec(1, 1, 1);
}

// The acceleration of smoky air: its heat lifts it, gusts stir it, and vorticity confinement gives its eddies back
// the spin that the grid takes.
__global__ void find_pushes(float3* __restrict__ pushes, const float4* __restrict__ curl, const float4* __restrict__ smoke,
                            int n, Forces forces) {
    const int3 at = own_cell(), size = cells(n);
    if (!is_in(size, at)) return;
    const int own = index_in(size, at);
    const float4 held = smoke[own];
    const float presence = ramp(0.001f, 0.03f, held.x + held.y + held.z);
    float3 push = vec(0, forces.lift * held.w, 0);
    if (presence > 0) {
        const auto rise = [&](int axis) {
            return curl[index_in(size, cell_after(n, at + step(axis), axis))].w - curl[index_in(size, cell_before(at, axis))].w;
        };
        const float3 slope = vec(rise(0), rise(1), rise(2)), spin = vec(curl[own].x, curl[own].y, curl[own].z);
        const float3 inwards = slope * (1 / (length(slope) + 0.1f * curl[own].w + 1e-6f));
        const float3 gust = eddies((centre_of(n, at) - vec(0.35f, 0.05f, 0.1f) * forces.time) * 14);
        push = push + (cross(inwards, spin) * forces.swirl + gust * forces.gusts) * presence;
    }
    pushes[own] = push;
}

__global__ void carry_air(float* __restrict__ carried, const float* __restrict__ velocity, int n, float dt) {
    const int3 at = own_cell();
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
        if (!is_in(cells(n) + step(axis), at)) continue;
        const float3 way = face_velocity(velocity, n, at, axis) * (dt * n);
        carried[face_index(n, at, axis)] = read_faces(velocity, n, axis, place_of(at) - way).value;
    }
}

// It also applies the forces. Near the open sides the air is eased back to the wind, so that nothing grows there.
__global__ void correct_air(float* __restrict__ next, const float* __restrict__ carried, const float* __restrict__ velocity,
                            const float3* __restrict__ pushes, int n, Forces forces, float dt) {
    const int3 at = own_cell(), size = cells(n);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
        if (!is_in(size + step(axis), at)) continue;
        const int own = face_index(n, at, axis);
        const float3 way = face_velocity(velocity, n, at, axis) * (dt * n), point = face_centre(n, at, axis);
        float speed = corrected(read_faces(velocity, n, axis, place_of(at) - way), velocity[own],
                                read_faces(carried, n, axis, place_of(at) + way).value);
        speed += DIFFUSION * dt * laplacian(carried + face_index(n, {}, axis), faces(n), size + step(axis), at);
        speed += 0.5f * dt * along(pushes[index_in(size, cell_before(at, axis))] + pushes[index_in(size, cell_after(n, at, axis))], axis);
        for (int jet = 0; jet < JETS && point.x < -0.7f; ++jet) {
            const float share = jet_share(n, point, jet);
            if (share == 0) continue;
            const float3 flutter = eddies(point * 24 + vec(-9 * forces.time, 7 * jet, 0));
            speed = blend(speed, forces.jets * along(jet_way(jet) + flutter * 0.3f, axis), share);
        }
        const float wind = axis == 0 ? forces.wind : 0, margin = fminf(fminf(1 - point.x, 1 - point.y), 0.5f - fabsf(point.z));
        speed = wind + (speed - wind) / (1 + 10 * dt * ramp(0.05f, 0, margin));
        next[own] = pressure_gain(n, at, axis) == 0 ? wind : speed;
    }
}

__global__ void carry_smoke(float4* __restrict__ carried, const float4* __restrict__ smoke, const float* __restrict__ velocity,
                            int n, float dt) {
    const int3 at = own_cell(), size = cells(n);
    if (!is_in(size, at)) return;
    carried[index_in(size, at)] = read_at(smoke, size, size, place_of(at) - cell_velocity(velocity, n, at) * (dt * n)).value;
}

// It also feeds the jets, and lets the smoke cool and thin.
__global__ void correct_smoke(float4* __restrict__ next, const float4* __restrict__ carried, const float4* __restrict__ smoke,
                              const float* __restrict__ velocity, Box box, float fade, float dt) {
    const int n = box.n;
    const int3 at = own_cell(), size = cells(n);
    if (!is_in(size, at)) return;
    const int own = index_in(size, at);
    const float3 way = cell_velocity(velocity, n, at) * (dt * n), point = centre_of(n, at);
    float4 held = corrected(read_at(smoke, size, size, place_of(at) - way), smoke[own],
                            read_at(carried, size, size, place_of(at) + way).value);
    held = (held + laplacian(carried, size, size, at) * (DIFFUSION * dt)) * expf(-fade * dt);
    // Traces end at zero, since denormal numbers are slow on a CPU.
    held = most(held + make_float4(-1, -1, -1, -1) * 1e-10f, float4{});
    for (int jet = 0; jet < JETS && point.x < -0.7f; ++jet)
        held = most(held, make_float4(jet == 0, jet == 1, jet == 2, 1) * jet_share(n, point, jet));
    next[own] = length(point - box.ball) < box.radius ? float4{} : held;
}

// Keeps the smoke for the next frame, and gives what is drawn.
// The smoke fades before the open sides, so that no box shows. The faintest is left out, and rays skip it.
__global__ void show_smoke(float* __restrict__ density, uchar4* __restrict__ colours, float4* __restrict__ smoke,
                           const float4* __restrict__ next, int n, float3 low_dye, float3 middle_dye, float3 high_dye) {
    const int3 at = own_cell();
    if (!is_in(cells(n), at)) return;
    const int own = index_in(cells(n), at);
    const float4 held = next[own];
    smoke[own] = held;
    const float3 point = centre_of(n, at), dyes = vec(held.x, held.y, held.z);
    const float kept = ramp(1.05f, 0.25f, point.x) * ramp(1, 0.72f, point.y) * ramp(0.5f, 0.34f, fabsf(point.z));
    density[own] = fmaxf((dyes.x + dyes.y + dyes.z) * kept * kept - 0.004f, 0);
    // The strongest dye counts for most, which keeps mixtures from turning grey.
    const float3 shares = dyes * dyes + vec(1e-24f, 1e-24f, 1e-24f);
    const float3 mixed = (low_dye * shares.x + middle_dye * shares.y + high_dye * shares.z) * (1 / (shares.x + shares.y + shares.z));
    const auto byte = [](float light) { return (unsigned char)(255 * __powf(__saturatef(light), 1 / 2.2f) + 0.5f); };
    colours[own] = make_uchar4(byte(mixed.x), byte(mixed.y), byte(mixed.z), 255);
}
