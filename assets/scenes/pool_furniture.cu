// The furniture, made once: loungers of posed blocks, and a ladder of tubes.
#include "pool.cuh"

// A thread makes each part of a lounger, and `blockIdx.x` says which lounger.
__global__ void build_loungers(Pose* poses, float3* colours) {
    struct Part { float3 centre, half; float tilt; float3 colour; };
    const float3 teak = vec(0.24f, 0.10f, 0.035f), canvas = vec(0.85f, 0.8f, 0.7f), towel = vec(0.75f, 0.2f, 0.03f);
    const Part parts[] = {
        {{-0.15f, 0.05f, -0.34f}, {0.016f, 0.05f, 0.02f}, 0, teak},   // legs
        {{0.15f, 0.05f, -0.34f}, {0.016f, 0.05f, 0.02f}, 0, teak},
        {{-0.15f, 0.05f, 0.34f}, {0.016f, 0.05f, 0.02f}, 0, teak},
        {{0.15f, 0.05f, 0.34f}, {0.016f, 0.05f, 0.02f}, 0, teak},
        {{0, 0.115f, 0}, {0.175f, 0.016f, 0.43f}, 0, teak},           // frame
        {{0, 0.22f, -0.27f}, {0.165f, 0.008f, 0.17f}, 0.65f, teak},   // back, and its prop
        {{0, 0.195f, -0.36f}, {0.12f, 0.006f, 0.078f}, -1.1f, teak},
        {{0, 0.15f, 0.15f}, {0.16f, 0.02f, 0.27f}, 0, canvas},        // cushions
        {{0, 0.245f, -0.255f}, {0.16f, 0.02f, 0.17f}, 0.65f, canvas},
        {{0, 0.325f, -0.31f}, {0.11f, 0.016f, 0.05f}, 0.65f, towel},  // pillow and towel
        {{0, 0.155f, 0.27f}, {0.166f, 0.022f, 0.07f}, 0, towel},
    };
    const Part part = parts[threadIdx.x];
    const float c = cosf(part.tilt), s = sinf(part.tilt);
    const float3 at = vec(0.58f * blockIdx.x - 0.58f, DECK, -1.8f) + part.centre;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    poses[i] = pose_from(vec(part.half.x, 0, 0), vec(0, c, s) * part.half.y, vec(0, -s, c) * part.half.z, at);
    colours[i] = part.colour;
}

// A thread makes each segment of the ladder: those of one handrail, those of the other, and last the top rung.
__global__ void bend_ladder(float3* ends) {
    const int segments = blockDim.x / 2, rail = threadIdx.x / segments, segment = threadIdx.x % segments;
    // A handrail rises from the deck, crosses the coping in a half circle, and goes down into the water.
    auto on_rail = [&](int which, int k) {
        const float angle = PI * __saturatef((k - 1.0f) / (segments - 2));
        const float y = k == 0 || k == segments ? LAWN : 0.18f + 0.16f * sinf(angle);
        return vec(-1.09f - 0.16f * cosf(angle), y, 0.15f + 0.24f * which);
    };
    for (int end = 0; end < 2; ++end) {
        const float3 on_rung = on_rail(end, segments) + vec(0, 0.13f, 0);
        ends[2 * threadIdx.x + end] = rail < 2 ? on_rail(rail, segment + end) : on_rung;
    }
}
