// A fountain by Thrust. Its step is captured as a CUDA graph, which writes straight into the memory that is drawn,
// so a whole frame is one launch. `fountain FRAMES` stops after so many frames.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/random.h>
#include <thrust/transform.h>

#include <cstdio>
#include <cstdlib>
#include <cugraft.hpp>

constexpr int COUNT = 400000;
constexpr float DT = 1.0f / 60, GRAVITY = 9.8f, LIFE = 3;

struct Drop {
    float3 position, velocity;
    float age;  // Negative until it has left the nozzle.
};

__host__ __device__ Drop new_drop(unsigned seed) {
    thrust::default_random_engine random;
    random.discard(4ull * seed);
    thrust::uniform_real_distribution<float> unit;
    const float angle = 6.2831853f * unit(random), spread = 0.4f * (seed % 4) + 0.15f * unit(random);
    const float rise = 7.5f - 1.2f * spread + 0.3f * unit(random);
    return {{0, 0, 0}, {spread * cosf(angle), rise, spread * sinf(angle)}, -LIFE * unit(random)};
}

struct Spawn {
    __device__ Drop operator()(unsigned index) const { return new_drop(index); }
};

struct Move {
    Drop* drops;

    __device__ void operator()(unsigned index) const {
        Drop& drop = drops[index];
        drop.age += DT;
        if (drop.age > LIFE) {
            const float age = drop.age - LIFE;
            drop = new_drop(index);
            drop.age = age;
        }
        // A drop that has just left has moved for only a part of the step.
        const float dt = fminf(fmaxf(drop.age, 0), DT);
        float3 &p = drop.position, &v = drop.velocity;
        v.y -= GRAVITY * dt;
        p = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt};
        if (p.y < 0) {
            p.y = 0;
            v = {0.7f * v.x, -0.3f * v.y, 0.7f * v.z};
        }
    }
};

// Appends each drop that has left the nozzle to the arrays that are drawn.
struct Show {
    float3* positions;
    float* speeds;
    int* count;

    __device__ void operator()(const Drop& drop) const {
        if (drop.age < 0) return;
        const int place = atomicAdd(count, 1);
        positions[place] = drop.position;
        speeds[place] = norm3df(drop.velocity.x, drop.velocity.y, drop.velocity.z);
    }
};

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int main(int argc, char** argv) try {
    const long frames = argc > 1 ? std::atol(argv[1]) : 1000000;
    const thrust::counting_iterator<unsigned> indices(0);
    thrust::device_vector<Drop> drops(COUNT);
    thrust::transform(indices, indices + COUNT, drops.begin(), Spawn{});
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));

    cugraft::Options options;
    options.fps = 60;
    cugraft::Viewer viewer(options);
    cugraft::View view;
    view.ground = true;
    viewer.set_view(view);
    viewer.look_at({6, 3.5, 4}, {0, 1.1, 0});
    const cugraft::Object water = viewer.add(CUGRAFT_POINTS, "water");
    water.set_zeros<float3>(CUGRAFT_VERTICES, {COUNT}).set_zeros<float>(CUGRAFT_SCALARS, {COUNT});
    water.set(CUGRAFT_RADIUS, 0.006).set(CUGRAFT_CMAP, "YlGnBu_r").set(CUGRAFT_RANGE, {-2, 8});
    const Show show = {water.lend<float3>(CUGRAFT_VERTICES, stream).data(),
                       water.lend<float>(CUGRAFT_SCALARS, stream).data(),
                       water.lend<int>(CUGRAFT_COUNT, stream).data()};

    // With `par_nosync` Thrust does not wait for its kernels, which a capture would forbid.
    const auto policy = thrust::cuda::par_nosync.on(stream);
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    thrust::for_each(policy, indices, indices + COUNT, Move{drops.data().get()});
    check(cudaMemsetAsync(show.count, 0, sizeof(int), stream));
    thrust::for_each(policy, drops.begin(), drops.end(), show);
    check(cudaStreamEndCapture(stream, &graph));
    viewer.attach_graph(graph);
    check(cudaGraphDestroy(graph));

    long frame = 0;
    while (frame < frames && viewer.draw(stream)) frame++;
    viewer.save("fountain.png", stream);

    int shown = 0;
    check(cudaMemcpy(&shown, show.count, sizeof shown, cudaMemcpyDeviceToHost));
    std::printf("%d drops after %ld frames\n", shown, frame);
    viewer.close();
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
