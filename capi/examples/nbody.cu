// Two discs of stars that collide, in ordinary CUDA C++. Without the lines that end in "// cugraft" it is the same
// program, with nothing to see. `nbody STEPS` stops after so many steps.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cugraft.hpp>  // cugraft

struct Body {
    float4 position;  // w is the mass.
    float3 velocity;
    float speed;
};

constexpr int COUNT = 32768, TILE = 256;
constexpr float SOFTENING = 0.05f;

__global__ void kick(Body* bodies, float dt) {
    __shared__ float4 tile[TILE];
    Body& own = bodies[blockIdx.x * TILE + threadIdx.x];
    const float4 p = own.position;
    float3 v = own.velocity;
    for (int first = 0; first < COUNT; first += TILE) {
        tile[threadIdx.x] = bodies[first + threadIdx.x].position;
        __syncthreads();
        float3 a = {0, 0, 0};
        for (const float4& other : tile) {
            const float x = other.x - p.x, y = other.y - p.y, z = other.z - p.z;
            const float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING * SOFTENING);
            const float pull = other.w * inverse * inverse * inverse;
            a = {a.x + pull * x, a.y + pull * y, a.z + pull * z};
        }
        v = {v.x + dt * a.x, v.y + dt * a.y, v.z + dt * a.z};
        __syncthreads();
    }
    own.velocity = v;
    own.speed = norm3df(v.x, v.y, v.z);
}

__global__ void drift(Body* bodies, float dt) {
    Body& own = bodies[blockIdx.x * TILE + threadIdx.x];
    own.position.x += dt * own.velocity.x;
    own.position.y += dt * own.velocity.y;
    own.position.z += dt * own.velocity.z;
}

// Each disc has a heavy core, and stars on circles round it.
std::vector<Body> make_discs() {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> unit;
    std::vector<Body> bodies(COUNT);
    for (int i = 0; i < COUNT; i++) {
        const float side = i % 2 ? 1.0f : -1.0f, tilt = 0.35f * side;
        const float radius = i < 2 ? 0 : 0.15f + 0.85f * unit(random), angle = 6.2831853f * unit(random);
        const float speed = i < 2 ? 0 : std::sqrt((1 + 0.1f * radius) / radius);
        const float c = std::cos(angle), s = std::sin(angle);
        bodies[i].position = {radius * c + 1.6f * side, radius * s * std::sin(tilt),
                              radius * s * std::cos(tilt) - 0.9f * side, i < 2 ? 1.0f : 0.2f / COUNT};
        bodies[i].velocity = {-speed * s - 0.45f * side, speed * c * std::sin(tilt), speed * c * std::cos(tilt)};
    }
    return bodies;
}

double angular_momentum(const std::vector<Body>& bodies) {
    double sum = 0;
    for (const auto& [p, v, speed] : bodies) sum += p.w * (p.z * v.x - p.x * v.z);
    return sum;
}

int main(int argc, char** argv) {
    const long steps = argc > 1 ? std::atol(argv[1]) : 1000000;
    std::vector<Body> on_host = make_discs();
    const double before = angular_momentum(on_host);
    Body* bodies = nullptr;
    cudaStream_t stream = nullptr;
    cudaMalloc(&bodies, COUNT * sizeof(Body));
    cudaMemcpy(bodies, on_host.data(), COUNT * sizeof(Body), cudaMemcpyHostToDevice);
    cudaStreamCreate(&stream);
    float dt = 0.005f;

    cugraft::Viewer viewer;                                                                      // cugraft
    viewer.look_at({0, 5.5, 5.5});                                                               // cugraft
    auto stars = viewer.add(CUGRAFT_POINTS, "stars").set(CUGRAFT_CMAP, "plasma");                // cugraft
    stars.set(CUGRAFT_RADIUS, 0.008).set(CUGRAFT_RANGE, {0, 2.5}).set(CUGRAFT_LEGEND, "speed");  // cugraft
    for (long step = 0; step < steps; step++) {
        kick<<<COUNT / TILE, TILE, 0, stream>>>(bodies, dt);
        drift<<<COUNT / TILE, TILE, 0, stream>>>(bodies, dt);
        viewer.slider("dt", dt, 0, 0.01f);                                                  // cugraft
        stars.set(CUGRAFT_VERTICES, cugraft::Span(bodies, COUNT).member(&Body::position));  // cugraft
        stars.set(CUGRAFT_SCALARS, cugraft::Span(bodies, COUNT).member(&Body::speed));      // cugraft
        if (!viewer.draw(stream)) break;                                                    // cugraft
    }
    viewer.save("nbody.png", stream);  // cugraft

    const cudaError_t status = cudaMemcpy(on_host.data(), bodies, COUNT * sizeof(Body), cudaMemcpyDeviceToHost);
    const double change = angular_momentum(on_host) / before - 1;
    std::printf("%s; the angular momentum has changed by %.1e\n", cudaGetErrorString(status), change);
    cudaFree(bodies);
    return status == cudaSuccess && std::abs(change) < 1e-3 ? 0 : 1;
}
