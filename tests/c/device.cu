// Tests of the C library with a GPU's memory, streams and graphs, beside the CUDA runtime, Thrust and cuFFT.

#include <cuda.h>
#include <cuda_fp16.h>
#include <cufft.h>
#include <thrust/device_vector.h>

#include <cugraft.hpp>

#include "support.h"

#define CUDA(call) EXPECT((call) == cudaSuccess)
#define DRIVER(call) EXPECT((call) == CUDA_SUCCESS)

namespace {

static_assert(cugraft::type_of<float4>() == CUGRAFT_FLOAT4 && cugraft::type_of<uchar3>() == CUGRAFT_UCHAR3);
static_assert(cugraft::type_of<__half>() == CUGRAFT_HALF);

struct Particle {
    double mass;
    float4 at;
    __half radius;
};

// Takes about 30 ms, so that whatever does not wait for it sees the old value.
__global__ void linger() {
    for (int turn = 0; turn < 60; turn++) __nanosleep(500000);
}

__global__ void place(Particle* particles, int* count, float z) {
    particles[threadIdx.x] = {1, {0.5F * threadIdx.x - 0.5F, 0.5F, z, 9}, 0.2F};
    *count = 2;
}

struct Splat {
    float3 mean;
    float rotation[4];
    float3 scales;
    __half opacity;
    float3 harmonics[4];
};

// The second is the one that has_gaussian() expects, and the first has no opacity.
__global__ void place_splats(Splat* splats) {
    splats[threadIdx.x] = {
        {0.25F, -0.125F, 1}, {0.96593F, 0, 0, 0.25882F}, {0.3F, 0.1F, 0.2F}, 0.75F * threadIdx.x, {}};
    splats[threadIdx.x].harmonics[0].x = 1;
}

// A block of 5 by 4 by 3 threads writes a field that rises from 0 to 1 along x alone.
template <class T>
__global__ void fill_ramp(T* field, int3 strides) {
    field[threadIdx.x * strides.x + threadIdx.y * strides.y + threadIdx.z * strides.z] = threadIdx.x / 4.0F;
}

__global__ void rise(float3* position) { position->z += 1; }

template <class T>
T* allocate(size_t count) {
    T* memory = nullptr;
    CUDA(cudaMalloc(&memory, count * sizeof(T)));
    CUDA(cudaMemset(memory, 0, count * sizeof(T)));
    CUDA(cudaDeviceSynchronize());
    return memory;
}

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void stream_order(const char* backend) {
    auto* particles = allocate<Particle>(3);
    auto* count = allocate<int>(1);
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    const cugraft::Object balls(add(viewer, CUGRAFT_POINTS, "balls"));
    int unfinished = 0;
    for (cudaStream_t stream : {new_stream(), cudaStream_t{}, cudaStreamPerThread}) {
        for (int z = 0; z < 4; z++) {
            linger<<<1, 1, 0, stream>>>();
            place<<<1, 3, 0, stream>>>(particles, count, z);
            balls.set(CUGRAFT_VERTICES, cugraft::Span(particles, 3).member(&Particle::at));
            balls.set(CUGRAFT_RADII, cugraft::Span(particles, 3).member(&Particle::radius));
            balls.set(CUGRAFT_COUNT, count, 1);
            OK(cugraft_draw(viewer, stream));
            unfinished += cudaStreamQuery(stream) == cudaErrorNotReady;
            CUDA(cudaMemsetAsync(particles, 0, 3 * sizeof(Particle), stream));
            const cugraft_picture picture = render(viewer, stream);
            EXPECT(has_sphere(&picture, -0.5, 0.5, z) && has_sphere(&picture, 0, 0.5, z) &&
                   is_empty(&picture, 0.5, 0.5));
        }
        CUDA(cudaStreamSynchronize(stream));
    }
    // The first frames compile and allocate. In the rest the host has not waited.
    EXPECT(unfinished >= 6);
    OK(cugraft_close(viewer));
}

void allocations(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* balls = add_spheres(viewer, "balls");
    const cudaStream_t stream = new_stream();
    float3 *plain = allocate<float3>(100), *pooled = nullptr, *pinned = nullptr;
    CUDA(cudaMallocAsync(&pooled, 100 * sizeof(float3), stream));
    CUDA(cudaMallocHost(&pinned, 100 * sizeof(float3)));
    const std::vector<float3> source(100, {0.5F, 0, 1});
    auto* on_device = allocate<float3>(100);
    CUDA(cudaMemcpy(on_device, source.data(), 100 * sizeof(float3), cudaMemcpyDefault));
    CUDA(cudaDeviceSynchronize());
    for (float3* memory : {plain, pooled, pinned}) {
        INVALID(cugraft_set(balls, CUGRAFT_VERTICES, memory, CUGRAFT_FLOAT3, 101, 0), "allocation ends after 1200");
        INVALID(cugraft_set(balls, CUGRAFT_VERTICES, memory, CUGRAFT_FLOAT4, 100, 0), "allocation ends");
        INVALID(cugraft_set(balls, CUGRAFT_VERTICES, memory + 40, CUGRAFT_FLOAT3, 61, 0), "ends after 720");
        CUDA(cudaMemsetAsync(memory, 0, 100 * sizeof(float3), stream));
        linger<<<1, 1, 0, stream>>>();
        CUDA(cudaMemcpyAsync(memory, on_device, 100 * sizeof(float3), cudaMemcpyDefault, stream));
        OK(cugraft_set(balls, CUGRAFT_VERTICES, memory + 40, CUGRAFT_FLOAT3, 60, 0));
        const cugraft_picture picture = render(viewer, stream);
        EXPECT(has_sphere(&picture, 0.5, 0, 1) && is_empty(&picture, 0, 0));
    }
    // Large, so that its addresses are unmapped once it is freed.
    auto* large = allocate<float3>(1 << 20);
    OK(cugraft_set(balls, CUGRAFT_VERTICES, large, CUGRAFT_FLOAT3, 1, 0));
    CUDA(cudaFree(large));
    INVALID(cugraft_draw(viewer, stream), "was freed before");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, large, CUGRAFT_FLOAT3, 1, 0), "the host cannot read");
    // This one's address is given out again.
    auto* temporary = allocate<float3>(1);
    OK(cugraft_set(balls, CUGRAFT_VERTICES, temporary, CUGRAFT_FLOAT3, 1, 0));
    CUDA(cudaFree(temporary));
    allocate<float3>(1);
    INVALID(cugraft_draw(viewer, stream), "was freed before");
    OK(cugraft_close(viewer));

    viewer = open_viewer("cpu", CUGRAFT_SHOW_NOTHING);
    INVALID(cugraft_set(add_spheres(viewer, "balls"), CUGRAFT_VERTICES, plain, CUGRAFT_FLOAT3, 1, 0), "on a GPU");
    OK(cugraft_close(viewer));
}

// As PyTorch's expandable segments are: two pieces are mapped, in a range that has room for three.
void mappings(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* balls = add_spheres(viewer, "balls");
    CUDA(cudaFree(nullptr));
    CUmemAllocationProp kind = {};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    size_t piece = 0;
    CUdeviceptr start = 0;
    DRIVER(cuMemGetAllocationGranularity(&piece, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    DRIVER(cuMemAddressReserve(&start, 3 * piece, 0, 0, 0));
    for (const CUdeviceptr at : {start, start + piece}) {
        CUmemGenericAllocationHandle memory = 0;
        DRIVER(cuMemCreate(&memory, piece, &kind, 0));
        DRIVER(cuMemMap(at, piece, 0, memory, 0));
    }
    const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    DRIVER(cuMemSetAccess(start, 2 * piece, &access, 1));
    const float3 both[] = {{-0.5F, 0, 1}, {0.5F, 0, 2}};
    auto* first = reinterpret_cast<float3*>(start);
    CUDA(cudaMemcpy(first, both, sizeof(float3), cudaMemcpyDefault));
    CUDA(cudaMemcpy(reinterpret_cast<void*>(start + piece), both + 1, sizeof(float3), cudaMemcpyDefault));
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, first, CUGRAFT_FLOAT3, 3, piece), "not mapped");
    OK(cugraft_set(balls, CUGRAFT_VERTICES, first, CUGRAFT_FLOAT3, 2, piece));
    const cugraft_picture picture = render(viewer, nullptr);
    EXPECT(has_sphere(&picture, -0.5, 0, 1) && has_sphere(&picture, 0.5, 0, 2));
    OK(cugraft_close(viewer));
}

void graphs(const char* backend) {
    for (const bool is_lent : {true, false}) {
        cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
        const cugraft::Object ball(add_spheres(viewer, "ball"));
        const cudaStream_t stream = new_stream();
        float3* position =
            is_lent ? ball.set_zeros<float3>(CUGRAFT_VERTICES, {1}).lend<float3>(CUGRAFT_VERTICES, stream).data()
                    : allocate<float3>(1);
        cudaGraph_t graph = nullptr;
        CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        rise<<<1, 1, 0, stream>>>(position);
        INVALID(cugraft_draw(viewer, stream), "capturing");
        CUDA(cudaStreamEndCapture(stream, &graph));
        OK(cugraft_attach_graph(viewer, graph));
        CUDA(cudaGraphDestroy(graph));
        for (int frame = 1; frame <= 8; frame++) {
            if (!is_lent) ball.set(CUGRAFT_VERTICES, position, 1);
            OK(cugraft_draw(viewer, stream));
            float3 after = {};
            CUDA(cudaMemcpyAsync(&after, position, sizeof after, cudaMemcpyDefault, stream));
            const cugraft_picture picture = render(viewer, stream);
            EXPECT(after.z == frame && has_sphere(&picture, 0, 0, frame));
        }
        OK(cugraft_attach_graph(viewer, nullptr));
        OK(cugraft_draw(viewer, stream));
        const cugraft_picture picture = render(viewer, stream);
        EXPECT(has_sphere(&picture, 0, 0, 8));
        OK(cugraft_close(viewer));
    }
}

// Beer and Lambert's law, for that ramp in a white cube with a density of 1.
bool shows_ramp(const cugraft_picture& picture) {
    bool holds = true;
    for (const double x : {-41.0 / SIDE, 33.0 / SIDE}) {
        const double expected = 255 * (1.055 * pow(1 - exp(-(x + 1)), 1 / 2.4) - 0.055);
        holds &= fabs(picture.color[picture.channels * pixel_at(x, 0.5)] - expected) < 1.5;
    }
    return holds;
}

void volumes_and_splats(const char* backend) {
    cugraft_viewer* viewer = open_on_black(backend);
    const cudaStream_t stream = new_stream();
    const auto add_cube = [&] {
        return cugraft::Object(add(viewer, CUGRAFT_VOLUME, "thing"))
            .set(CUGRAFT_BOUNDS, {-1, -1, -1, 1, 1, 1})
            .set(CUGRAFT_RANGE, {0, 1})
            .set(CUGRAFT_DENSITY, 1)
            .set(CUGRAFT_COLOR, "white");
    };
    // In this grid z runs fastest.
    auto* halves = allocate<__half>(60);
    const size_t sizes[] = {5, 4, 3}, strides[] = {24, 6, 2};
    cugraft::Object cube = add_cube();
    linger<<<1, 1, 0, stream>>>();
    fill_ramp<<<1, dim3(5, 4, 3), 0, stream>>>(halves, {12, 3, 1});
    OK(cugraft_set_grid(cube.handle(), CUGRAFT_FIELD, halves, CUGRAFT_HALF, 3, sizes, strides));
    EXPECT(shows_ramp(render(viewer, stream)));

    cube = add_cube().set_zeros<float>(CUGRAFT_FIELD, {5, 4, 3});
    float* lent = cube.lend<float>(CUGRAFT_FIELD, stream).data();
    fill_ramp<<<1, dim3(5, 4, 3), 0, stream>>>(lent, {1, 5, 20});
    EXPECT(shows_ramp(render(viewer, stream)));

    const cugraft::Span splats(allocate<Splat>(2), 2);
    linger<<<1, 1, 0, stream>>>();
    place_splats<<<1, 2, 0, stream>>>(splats.data());
    cugraft::Object(add(viewer, CUGRAFT_SPLATS, "thing"))
        .set(CUGRAFT_VERTICES, splats.member(&Splat::mean))
        .set(CUGRAFT_QUATERNIONS, splats.member(&Splat::rotation))
        .set(CUGRAFT_SCALES, splats.member(&Splat::scales))
        .set(CUGRAFT_OPACITIES, splats.member(&Splat::opacity))
        .set(CUGRAFT_HARMONICS, splats.member(&Splat::harmonics).rows());
    const cugraft_picture picture = render(viewer, stream);
    EXPECT(has_gaussian(&picture, 0.75 * (0.5 + 0.28209)));
    OK(cugraft_close(viewer));
}

// The transform of ones is an impulse in the first cell. The picture is read where it lies, on the GPU.
void libraries(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    const cudaStream_t stream = new_stream();
    thrust::device_vector<cufftComplex> cells(8 * 4, {1, 0});
    CUDA(cudaDeviceSynchronize());
    cufftHandle plan = 0;
    EXPECT(cufftPlan2d(&plan, 4, 8, CUFFT_C2C) == CUFFT_SUCCESS && cufftSetStream(plan, stream) == CUFFT_SUCCESS);
    EXPECT(cufftExecC2C(plan, cells.data().get(), cells.data().get(), CUFFT_FORWARD) == CUFFT_SUCCESS);
    const cugraft::Object image(add(viewer, CUGRAFT_IMAGE, "spectrum"));
    image.set(CUGRAFT_CELLS, cugraft::Span(cells).member(&cufftComplex::x).grid(8, 4));
    image.set(CUGRAFT_BOUNDS, {-1, -1, 1, 1}).set(CUGRAFT_CMAP, "gray").set(CUGRAFT_RANGE, {0, 32});
    cugraft::Picture picture;
    OK(cugraft_render(viewer, 0, stream, &picture));
    cudaPointerAttributes attributes = {};
    CUDA(cudaPointerGetAttributes(&attributes, picture.color));
    EXPECT(attributes.type == cudaMemoryTypeDevice);
    std::vector<uint8_t> color(SIDE * SIDE * 3);
    CUDA(cudaMemcpyAsync(color.data(), picture.color, color.size(), cudaMemcpyDefault, stream));
    CUDA(cudaStreamSynchronize(stream));
    picture.color = color.data();
    EXPECT(has_color(&picture, -0.875, 0.75, 255, 255, 255) && has_color(&picture, -0.625, 0.75, 0, 0, 0));
    cufftDestroy(plan);
    OK(cugraft_close(viewer));
}

// Many programs end with a reset, before their viewer's destructor.
void reset(const char* backend) {
    for (const cugraft_show show : {CUGRAFT_SHOW_NOTHING, CUGRAFT_SHOW_BROWSER}) {
        cugraft_viewer* viewer = open_viewer(backend, show);
        OK(cugraft_set(add_spheres(viewer, "ball"), CUGRAFT_VERTICES, allocate<float3>(1), CUGRAFT_FLOAT3, 1, 0));
        OK(cugraft_draw(viewer, nullptr));
        CUDA(cudaDeviceSynchronize());
        CUDA(cudaDeviceReset());
        FAILS(cugraft_draw(viewer, nullptr), CUGRAFT_ERROR_DEVICE_LOST, "has been reset");
        allocate<float3>(1);
        FAILS(cugraft_draw(viewer, nullptr), CUGRAFT_ERROR_DEVICE_LOST, "has been reset");
        OK(cugraft_close(viewer));
    }
}

}  // namespace

int main(int argc, char** argv) {
    const Test tests[] = {{"stream_order", stream_order},
                          {"allocations", allocations},
                          {"mappings", mappings},
                          {"graphs", graphs},
                          {"libraries", libraries},
                          {"reset", reset},
                          {"volumes_and_splats", volumes_and_splats}};
    return run_tests(tests, std::size(tests), argc, argv);
}
