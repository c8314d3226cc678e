// Stars in the pull of a galaxy whose radius is about 1. They do not pull each other. The arms are a pattern
// that turns slowly, in which bright, short-lived clusters are born.
#include "maths.cuh"

struct Star {
    float3 position, velocity;
    float age, life;
    float light;  // negative for gas that a cluster lights up, which glows pink
};

constexpr float PATTERN_TURN = 0.13f, KM_A_SECOND = 1700;

// The shares of the births that go to the bulge and to the old disc, and each kind's life in seconds.
constexpr float BULGE = 0.06f, DISC = 0.17f, OLD_LIFE = 24, YOUNG_LIFE = 4.5f;
constexpr float MEAN_LIFE = (BULGE + DISC) * OLD_LIFE + (1 - BULGE - DISC) * YOUNG_LIFE;

// The speed of a circular orbit.
__device__ inline float circling(float radius) { return 0.092f * rsqrtf(sqrtf(radius + 0.02f)) * radius * rsqrtf(radius * radius + 1e-4f); }

__device__ inline void move(Star& star, float dt) {
    float3 p = star.position + star.velocity * (0.5f * dt);
    float radius = length(p) + 1e-6f, turn = circling(radius) / radius;
    star.velocity = star.velocity - p * (turn * turn * dt);
    star.position = p + star.velocity * (0.5f * dt);
}

__device__ inline float arm_angle(float radius, float twist, float time) { return twist * logf(radius + 0.06f) - PATTERN_TURN * time; }

// `kind`, from 0 to 1, picks among the bulge, the old disc and the arms.
__device__ inline Star newborn(unsigned seed, float kind, int arms, float twist, float time) {
    auto random = [&](int k) { return chance(seed, k); };
    float2 scatter = bell(seed, 10), more = bell(seed, 12), stir = bell(seed, 14);
    Star star = {};
    float3 axis = vec(0, 1, 0), kick = vec(stir.x, 0.3f * more.y, stir.y) * 0.005f;
    // A few stars give much of the light.
    star.light = 0.032f * rsqrtf(random(1) + 2e-5f), star.life = OLD_LIFE;
    if (kind < BULGE) {
        star.position = vec(scatter.x, 0.62f * more.x, scatter.y) * (0.012f + 0.11f * random(2) * random(3));
        axis = axis + vec(stir.x, 0, stir.y) * 0.6f, star.light *= 0.5f;
    } else if (kind < BULGE + DISC) {
        float radius = 0.02f - 0.19f * logf((1 - random(2)) * (1 - random(3))), angle = 2 * PI * random(4);
        star.position = vec(radius * cosf(angle), 0.016f * more.x, radius * sinf(angle));
        star.light *= ramp(1.35f, 0.7f, radius);
    } else {
        // Half of the young stars share their place with others born in the same half second.
        bool is_clustered = random(5) < 0.45f;
        unsigned site = is_clustered ? 0x80000000u + 1024 * int(floorf(2 * time)) + int(400 * random(6) * random(7)) : seed;
        float radius = 0.14f + 0.5f * (chance(site, 20) + chance(site, 21) * chance(site, 22) * 1.3f);
        float2 stray = bell(site, 24);
        float width = (chance(site, 26) < 0.25f ? 0.1f : 0.028f) * (0.6f + radius);
        float angle = arm_angle(radius, twist, time) + 2 * PI * int(chance(site, 23) * arms) / arms;
        float size = is_clustered ? 0.002f + 0.016f * chance(site, 27) * (0.3f + random(8)) : 0.006f;
        star.position = vec(radius * cosf(angle) + width * stray.x, 0, radius * sinf(angle) + width * stray.y) + vec(scatter.x, 0.6f * more.x, scatter.y) * size;
        star.life = YOUNG_LIFE * (0.5f + random(9)), kick = kick * 0.4f;
        star.light *= (is_clustered ? 1.0f : 1.7f) * ramp(1.4f, 0.7f, radius) * (is_clustered && chance(site, 27) < 0.22f ? -1 : 1);
    }
    star.velocity = unit(cross(axis, star.position)) * circling(length(star.position)) + kick;
    return star;
}

// The galaxy as it would be after a long time: each kind in proportion to its life, at a random age.
__global__ void begin(Star* stars, unsigned* count, unsigned n, int arms, float twist) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float old = chance(i, 30) * MEAN_LIFE / OLD_LIFE, kind = old < BULGE + DISC ? old : 1;
    float age = chance(i, 31) * (kind < 1 ? OLD_LIFE : YOUNG_LIFE * (0.5f + chance(i, 9)));
    Star star = newborn(i, kind, arms, twist, -age);
    for (int step = 0; step < 16 && kind == 1; ++step) move(star, age / 16);
    star.age = age;
    stars[i] = star;
    if (i == 0) *count = n;
}

__global__ void orbit(Star* stars, unsigned char* alive, const unsigned* count, unsigned n, float dt) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    alive[i] = i < *count && stars[i].age + dt < stars[i].life;
    if (!alive[i]) return;
    Star star = stars[i];
    move(star, min(dt, 0.1f));
    star.age += dt;
    stars[i] = star;
}

// The survivors keep their order, and the newborn follow them as far as there is room.
__global__ void renew(Star* stars, unsigned* count, const Star* survivors, const unsigned* survivor_count, unsigned n,
                      float birth_time, int arms, float twist, float time, unsigned frame) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, kept = *survivor_count;
    unsigned total = kept + unsigned(min(ceilf(n * max(birth_time, 0.0f) / MEAN_LIFE), float(n - kept)));
    unsigned seed = n + (n - 1 - i) + frame * 0x2545f491u;
    if (i < min(total, n)) stars[i] = i < kept ? survivors[i] : newborn(seed, chance(seed, 30), arms, twist, time);
    if (i == 0) *count = min(total, n);
}

// Dust lies along the inner edge of each arm. It dims and reddens the stars, most of all those under it.
__global__ void shine(float3* positions, float* speeds, float3* lights, const Star* stars, const unsigned* count, float light,
                      float dust, int arms, float twist, float time) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= *count) return;
    const Star star = stars[i];
    const float3 p = star.position;
    float radius = sqrtf(p.x * p.x + p.z * p.z), phase = atan2f(p.z, p.x) - arm_angle(radius, twist, time);
    // These coordinates wind with the arms, so the wisps do too.
    float u = radius * cosf(phase + 1.3f * logf(radius + 0.06f)), v = radius * sinf(phase + 1.3f * logf(radius + 0.06f));
    float wisps = 0.3f * noise(9 * u, 9 * v, 0) + 0.35f * noise(27 * u, 27 * v, 1) + 0.35f * noise(64 * u, 64 * v, 2);
    float wave = cosf(arms * phase - 0.55f + 1.6f * (noise(7 * u, 7 * v, 3) - 0.5f));
    float depth = dust * 2.4f * ramp(0.5f, 0.9f, wisps + 0.24f * ramp(0.7f, 1, wave)) * ramp(0.04f, 0.16f, radius) * ramp(0.035f, 0, p.y);
    float3 colour = vec(__expf(-0.7f * depth), __expf(-depth), __expf(-1.3f * depth));
    if (star.light < 0) colour = colour * blend(vec(6, 0.9f, 1.0f), vec(1, 1, 1), ramp(0.3f, 0.8f, star.age / star.life));
    float fade = ramp(0, 0.12f, star.age / star.life) * ramp(1, 0.6f, star.age / star.life);
    positions[i] = p, speeds[i] = KM_A_SECOND * length(star.velocity);
    lights[i] = colour * (light * fabsf(star.light) * fade * (1 + 0.35f * cosf(arms * phase) * ramp(0.05f, 0.25f, radius)));
}
