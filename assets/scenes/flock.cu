// How the birds fly. Each keeps clear of its neighbours, matches their velocity, closes up with them and catches their
// fear. It also keeps loosely to its place in a sheet that twists round the roost, which gives the flock its outline.
#include "flock.cuh"

struct Rules {
    float separation, alignment, cohesion, formation;
    float falcon;  // the distance at which birds flee it
    bool is_scaring;  // whether they flee the mouse's ray
    float3 ray_start, ray_way;
};

constexpr float MIN_SPEED = 7, MAX_SPEED = 30;

// A place in the sheet: along it and across it from -1 to 1, and off it in metres.
__device__ inline float3 in_sheet(float3 place, float time) {
    const float turn = 0.2f * time + 2.3f * place.x - 0.4f;
    const float3 outward = vec(sinf(turn), 0, cosf(turn));
    const float3 spine = vec(88 * outward.x, 52 + 13 * sinf(2 * turn + 0.13f * time + 2.2f), 72 * outward.z);
    const float width = 27 + 11 * sinf(5.1f * place.x + 0.31f * time + 1);
    const float roll = 3.6f * place.x + 0.23f * time + 1.1f * place.y * sinf(4 * place.x - 0.17f * time) + 0.9f;
    const float3 across = outward * cosf(roll) + vec(0, sinf(roll), 0);
    const float3 off = outward * -sinf(roll) + vec(0, cosf(roll), 0);
    float3 p = spine + across * (width * place.y) + off * place.z;
    // Slow waves fold it.
    p = p + vec(sinf(0.075f * p.y + 0.3f * time), sinf(0.055f * p.x - 0.27f * time), sinf(0.06f * p.x + 1)) * 8;
    return p + vec(sinf(0.17f * p.y - 0.4f * time), sinf(0.13f * p.z + 0.5f * time), sinf(0.15f * p.y)) * 2.5f;
}

__device__ inline float3 sheet_velocity(float3 place, float time) {
    return (in_sheet(place, time + 0.25f) - in_sheet(place, time - 0.25f)) * 2;
}

// The birds fill a disc of the sheet, and a few straggle far off it.
__device__ inline float3 place_of(int bird) {
    const float radius = sqrtf(chance(bird, 0)), angle = 2 * PI * chance(bird, 1);
    const float depth = chance(bird, 4) < 0.03f ? 8 : 1.6f;
    return vec(radius * cosf(angle), radius * sinf(angle), depth * bell(bird, 2).x);
}

// The falcon ranges over the sheet, and stoops through it every few seconds.
__device__ inline float3 falcon_at(float time) {
    return in_sheet(vec(0.55f * sinf(0.07f * time), 0.5f * sinf(0.37f * time), 18 * cosf(0.6f * time + 0.6f)), time);
}

// The falcon is the last of the `n` birds.
__global__ void hatch(Bird* birds, int n) {
    const int i = thread_number();
    if (i >= n) return;
    const float3 place = place_of(i);
    birds[i] = {in_sheet(place, 0), sheet_velocity(place, 0), vec(0, 1, 0), 0, 2 * PI * chance(i, 5)};
}

// How alarming a threat is, from 0 to 1. Adds the urge to flee it to `steering`.
__device__ inline float flee(float3 from_threat, float reach, float3& steering) {
    const float alarm = reach > 0 ? ramp(reach, 0.3f * reach, length(from_threat)) : 0;
    steering = steering + unit(from_threat) * (70 * alarm);
    return alarm;
}

__device__ inline float3 flocking(const Bird& bird, const Neighbours& seen, const Rules& rules, float sight) {
    const float share = 1 / (seen.weight + 0.5f);
    return seen.crowding * (5 * rules.separation)
        + (seen.velocity - bird.velocity * seen.weight) * (6 * rules.alignment * share)
        + seen.offset * (12 * rules.cohesion * share / sight);
}

// Keeps a bird near the roost and off the water, even with no formation.
__device__ inline float3 homing(float3 position) {
    const float3 to_roost = (vec(0, 50, 0) - position) * vec(1, 2.5f, 1);
    return unit(to_roost) * (14 * ramp(130, 190, length(to_roost))) + vec(0, 30 * ramp(12, 2, position.y), 0);
}

__global__ void fly(Bird* birds, const Neighbours* neighbours, int n, Rules rules, Grid grid, float time, float dt) {
    const int i = thread_number();
    if (i >= n) return;
    Bird bird = birds[i];
    float3 steering;
    if (i == n - 1) {
        bird.position = falcon_at(time);
        bird.velocity = falcon_at(time + 0.5f) - falcon_at(time - 0.5f);
        steering = falcon_at(time + 1) + falcon_at(time - 1) - bird.position * 2;
    } else {
        const Neighbours seen = neighbours[i];
        const float3 place = place_of(i);
        const float3 to_place = in_sheet(place, time) - bird.position;
        steering = flocking(bird, seen, rules, grid.sight) + homing(bird.position)
            + (to_place * 1.6f + (sheet_velocity(place, time) - bird.velocity) * 2.4f) * rules.formation;
        const float3 from_start = bird.position - rules.ray_start;
        const float3 from_ray = from_start - rules.ray_way * dot(from_start, rules.ray_way);
        const float alarm = flee(bird.position - falcon_at(time), rules.falcon, steering)
            + flee(from_ray, rules.is_scaring ? 12 : 0, steering);
        const float caught = seen.fear / (seen.weight + 0.1f);
        bird.fear = __saturatef(fmaxf(bird.fear, caught) * (1 - 0.7f * dt) + 6 * alarm * dt);
        const float3 velocity = bird.velocity + steering * dt;
        bird.velocity = unit(velocity) * fminf(fmaxf(length(velocity), MIN_SPEED), MAX_SPEED);
        bird.position = bird.position + bird.velocity * dt;
    }
    // Its wings must bear its weight and supply the turn.
    bird.lift = unit(blend(bird.lift, unit(steering + vec(0, 7, 0)), 5 * dt));
    bird.beat = fmodf(bird.beat + (17 + 5 * chance(i, 6) + 14 * bird.fear) * dt, 2 * PI);
    birds[i] = bird;
}
