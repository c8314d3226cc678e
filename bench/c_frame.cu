// The host's time for one frame of a CUDA program that draws a million points through the C library, with no window.
//
//     nvcc -O2 -arch=native c_frame.cu $(pkg-config --cflags --libs cugraft) -o c_frame && ./c_frame
//
// The GPU is idle as each frame begins, so that the figure has no wait for an earlier frame in it.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cugraft.hpp>

constexpr int COUNT = 1000000, FRAMES = 2000, WARM_UP = 200;

struct Particle {
    float3 at;
    float speed;
};

__global__ void swirl(float* numbers, int stride, float time) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= COUNT) return;
    const float radius = sqrtf(static_cast<float>(i) / COUNT), angle = 2.39996f * (i % 4093) + time / (0.2f + radius);
    float* own = numbers + static_cast<size_t>(i) * stride;
    own[0] = radius * cosf(angle);
    own[1] = 0.1f * sinf(9 * radius);
    own[2] = radius * sinf(angle);
    if (stride > 3) own[3] = radius;
}

// `step` launches the program's own work, which is not timed. `frame` is cugraft's part.
template <class Step, class Frame>
void measure(const char* name, Step step, Frame frame) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> host, whole;
    for (int number = -WARM_UP; number < FRAMES; number++) {
        step(0.01f * number);
        const auto began = Clock::now();
        frame();
        const auto returned = Clock::now();
        if (cudaDeviceSynchronize() != cudaSuccess) throw std::runtime_error("a kernel has failed");
        if (number < 0) continue;
        host.push_back(std::chrono::duration<double, std::micro>(returned - began).count());
        whole.push_back(std::chrono::duration<double, std::micro>(Clock::now() - began).count());
    }
    std::sort(host.begin(), host.end());
    std::sort(whole.begin(), whole.end());
    std::printf("%-24s host %.1f us (95%%: %.1f), until drawn %.0f us\n", name, host[FRAMES / 2],
                host[FRAMES * 95 / 100], whole[FRAMES / 2]);
}

int main() {
    cugraft::Options options;
    options.show = CUGRAFT_SHOW_NOTHING;
    options.width = 1920;
    options.height = 1080;
    options.backend = "cuda";
    cugraft::Viewer viewer(options);
    std::puts(viewer.info().description);
    cudaStream_t stream = nullptr;
    Particle* particles = nullptr;
    cudaStreamCreate(&stream);
    cudaMalloc(&particles, COUNT * sizeof(Particle));
    const auto launch = [&](void* numbers, int stride, float time) {
        swirl<<<(COUNT + 255) / 256, 256, 0, stream>>>(static_cast<float*>(numbers), stride, time);
    };

    cugraft::Object points = viewer.add(CUGRAFT_POINTS, "points");
    const cugraft::Span all(particles, COUNT);
    const auto step = [&](float time) { launch(particles, 4, time); };
    measure("one array, copied", step, [&] {
        points.set(CUGRAFT_VERTICES, all.member(&Particle::at));
        viewer.draw(stream);
    });
    measure("two arrays, copied", step, [&] {
        points.set(CUGRAFT_VERTICES, all.member(&Particle::at)).set(CUGRAFT_SCALARS, all.member(&Particle::speed));
        viewer.draw(stream);
    });

    points = viewer.add(CUGRAFT_POINTS, "points").set_zeros<float3>(CUGRAFT_VERTICES, {COUNT});
    float3* lent = points.lend<float3>(CUGRAFT_VERTICES, stream).data();
    measure("lent", [&](float time) { launch(lent, 3, time); }, [&] { viewer.draw(stream); });

    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    launch(lent, 3, 0);
    cudaStreamEndCapture(stream, &graph);
    viewer.attach_graph(graph);
    measure("lent, with a graph", [](float) {}, [&] { viewer.draw(stream); });
}
