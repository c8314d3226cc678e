// What is drawn: one body and one wing, a pose of each for every bird, and the lake.
// A bird's own axes are x to its left, y through its back and z ahead, and its wings span 1.
#include "flock.cuh"

// A matrix that acts on column vectors, row by row.
struct Pose { float4 rows[4]; };

constexpr int RINGS = 6, SIDES = 4;

// A spindle from the beak to the fan of the tail. Each thread makes a vertex, and the two triangles behind it.
__global__ void shape_body(float3* positions, uint3* triangles) {
    // Each ring's half-width, half-height and place along the bird.
    const float3 rings[RINGS] = {{0, 0, 0.3f},           {0.036f, 0.036f, 0.2f},   {0.062f, 0.058f, 0.06f},
                                 {0.045f, 0.04f, -0.1f}, {0.022f, 0.012f, -0.19f}, {0.075f, 0, -0.33f}};
    const unsigned i = threadIdx.x, ring = i / SIDES, beside = ring * SIDES + (i + 1) % SIDES;
    const float angle = 2 * PI * (i % SIDES) / SIDES;
    positions[i] = rings[ring] * vec(cosf(angle), sinf(angle), 1);
    if (ring + 1 == RINGS) return;
    triangles[2 * i] = make_uint3(i, i + SIDES, beside);
    triangles[2 * i + 1] = make_uint3(beside, i + SIDES, beside + SIDES);
}

// The left wing, as a grid of two rows: its leading and its trailing edge, from the shoulder to the swept tip.
__global__ void shape_wing(float3* positions) {
    const float3 outline[] = {{0, 0, 0.13f},  {0.19f, 0.04f, 0.17f},  {0.36f, 0.03f, 0.08f},  {0.52f, 0, -0.1f},
                              {0, 0, -0.09f}, {0.17f, 0.02f, -0.09f}, {0.33f, 0.02f, -0.09f}, {0.5f, 0, -0.11f}};
    positions[threadIdx.x] = outline[threadIdx.x];
}

__device__ inline Pose pose_from(float3 x, float3 y, float3 z, float3 at) {
    return {{{x.x, y.x, z.x, at.x}, {x.y, y.y, z.y, at.y}, {x.z, y.z, z.z, at.z}, {0, 0, 0, 1}}};
}

// The right wing is the left one, mirrored by its pose. The last bird is the falcon.
__global__ void pose_birds(Pose* bodies, Pose* left_wings, Pose* right_wings, float* fears, const Bird* birds, int n,
                           float span, float falcon_span) {
    const int i = thread_number();
    if (i >= n) return;
    const Bird bird = birds[i];
    const float size = i == n - 1 ? falcon_span : span * (0.9f + 0.2f * chance(i, 7));
    const float3 ahead = unit(bird.velocity) * size;
    const float3 left = unit(cross(bird.lift, ahead)) * size;
    const float3 back = unit(cross(ahead, left)) * size;
    bodies[i] = pose_from(left, back, ahead, bird.position);

    // A wing is drawn in as it rises.
    const float raised = 0.15f + 0.75f * sinf(bird.beat), spread = 0.9f - 0.1f * cosf(bird.beat);
    const float c = cosf(raised), s = sinf(raised);
    left_wings[i] = pose_from((back * s + left * c) * spread, back * c - left * s, ahead, bird.position);
    right_wings[i] = pose_from((back * s - left * c) * spread, back * c + left * s, ahead, bird.position);
    fears[i] = bird.fear;
}

// Flat water in rings round the camera, spaced to fall evenly on the picture. Only its normals ripple.
__global__ void lay_lake(float3* positions, float3* normals, int columns, int rows, float3 eye, float heading,
                         float time) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= columns || row >= rows) return;
    const float u = 1 - 2.0f * column / (columns - 1), v = float(row) / (rows - 1);
    const float bearing = heading + PI * u * (0.25f + 0.75f * powf(fabsf(u), 12));
    const float dip = 0.001f + 0.2f * v + 1.369f * powf(v, 10);
    const float distance = fmaxf(fabsf(eye.y), 2) / tanf(dip);
    const float3 p = vec(eye.x + distance * sinf(bearing), 0, eye.z + distance * cosf(bearing));
    // Ripples too short for the rings are left out.
    const float gap = distance * (0.2f + 13.69f * powf(v, 9)) / (rows * fminf(dip, 0.5f));
    float3 normal = vec(0, 1, 0);
    for (int wave = 0; wave < 24; ++wave) {
        const float wavelength = 0.6f * powf(1.17f, wave), angle = 3.0f * (chance(wave, 0) - 0.5f);
        const float3 way = vec(sinf(angle), 0, cosf(angle));
        const float k = 2 * PI / wavelength, phase = k * dot(way, p) - 0.5f * sqrtf(9.8f * k) * time + 7 * wave;
        normal = normal + way * (0.016f * ramp(0.8f * gap, 3 * gap, wavelength) * sinf(phase));
    }
    positions[row * columns + column] = p;
    normals[row * columns + column] = unit(normal);
}
