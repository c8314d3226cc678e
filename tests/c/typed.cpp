// Tests of cugraft.hpp.

#include <cugraft.hpp>

#include "support.h"

namespace {

struct Vec3 {
    float x, y, z;
};

struct Padded {
    double x, y, z;
    int id;
    double w;
};

struct Grain {
    char tag;
    Vec3 at;
    std::array<unsigned char, 3> color;
};

static_assert(cugraft::type_of<const Vec3>() == CUGRAFT_FLOAT3);
static_assert(cugraft::type_of<Padded>() == CUGRAFT_DOUBLE3);
static_assert(cugraft::type_of<int[4]>() == CUGRAFT_INT4);
static_assert(cugraft::type_of<std::array<float, 7>>() == CUGRAFT_POSE);
static_assert(cugraft::type_of<unsigned long long>() == CUGRAFT_UINT64);
static_assert(cugraft::type_of<short>() == CUGRAFT_INT16);

template <class Act>
bool throws(const char* words, Act act) {
    try {
        act();
    } catch (const cugraft::Error& error) {
        return error.status() == CUGRAFT_ERROR_INVALID && strstr(error.what(), words) != nullptr;
    }
    return false;
}

cugraft::Viewer open(const char* backend) {
    cugraft::Options options;
    options.show = CUGRAFT_SHOW_NOTHING;
    options.width = options.height = SIDE;
    options.backend = backend;
    cugraft::Viewer viewer(options);
    cugraft::Camera camera;
    camera.position[2] = CAMERA_Z;
    camera.orthographic = 2;
    viewer.set_camera(camera);
    return viewer;
}

void spans(const char* backend) {
    cugraft::Viewer viewer = open(backend);
    const std::vector<Grain> grains = {{'a', {-0.5F, 0.5F, 1}, {1, 2, 3}}, {'b', {0.5F, -0.5F, 2}, {200, 100, 50}}};
    const cugraft::Object balls = viewer.add(CUGRAFT_POINTS, "balls").set(CUGRAFT_RADIUS, 0.2).set(CUGRAFT_LIT, false);
    balls.set(CUGRAFT_VERTICES, cugraft::Span(grains).member(&Grain::at));
    balls.set(CUGRAFT_COLORS, cugraft::Span(grains.data(), 2).member(&Grain::color));
    EXPECT(viewer.draw());
    cugraft::Picture picture = viewer.render(EVERYTHING);
    EXPECT(has_sphere(&picture, -0.5, 0.5, 1) && has_color(&picture, 0.5, -0.5, 200, 100, 50));

    const float flat[] = {0.5F, 0.5F, 1, -0.5F, 0, 2};
    balls.set(CUGRAFT_VERTICES, flat, 2, CUGRAFT_FLOAT3);
    picture = viewer.render(EVERYTHING);
    EXPECT(has_sphere(&picture, 0.5, 0.5, 1) && has_sphere(&picture, -0.5, 0, 2));

    balls.set(CUGRAFT_VERTICES, std::vector<Vec3>{{0, 0, 3}});
    picture = viewer.render(EVERYTHING);
    EXPECT(has_sphere(&picture, 0, 0, 3) && picture.ids[pixel_at(0, 0)] == balls.id());

    balls.lend<Vec3>(CUGRAFT_VERTICES).data()->x = 0.5F;
    picture = viewer.render(EVERYTHING);
    EXPECT(has_sphere(&picture, 0.5, 0, 3));
    EXPECT(throws("no gaps", [&] { balls.lend<Padded>(CUGRAFT_VERTICES); }));
    balls.remove();

    const float cells[] = {0, 1, -9, 1, 0, -9};
    const cugraft::Object image = viewer.add(CUGRAFT_IMAGE, "image");
    image.set(CUGRAFT_CELLS, cugraft::Span<const float>::pitched(cells, 3 * sizeof(float), 2, 2));
    image.set(CUGRAFT_BOUNDS, {-1, -1, 1, 1}).set(CUGRAFT_CMAP, "gray");
    picture = viewer.render(EVERYTHING);
    EXPECT(has_color(&picture, -0.5, 0.5, 0, 0, 0) && has_color(&picture, -0.5, -0.5, 255, 255, 255));
    EXPECT(throws("has 6 elements", [&] { cugraft::Span(cells, 6).grid(4, 2); }));

    float step = 0.1F;
    int count = 3;
    for (int turn = 0; turn < 2; turn++) {
        viewer.slider("step", step, 0, 0.1F);
        viewer.slider("count", count, 1, 9);
        count++;
    }
    EXPECT(step == 0.1F && count == 5);
}

struct Splat {
    Vec3 mean;
    float rotation[4];
    float scales[4];
    double opacity;
    Vec3 harmonics[4];
};

void splats(const char* backend) {
    cugraft_viewer* viewer = open_on_black(backend);
    // The first is out of sight. The camera looks along -z, where the third harmonic is -sqrt(3 / (4 pi)).
    std::vector<Splat> all(2, {{9, 9, 0}, {1, 0, 0, 0}, {0.1F, 0.1F, 0.1F, 9}, 1, {}});
    all[1] = {{0.25F, -0.125F, 1}, {0.96593F, 0, 0, 0.25882F}, {0.3F, 0.1F, 0.2F, 9}, 0.8, {}};
    all[1].harmonics[0].x = 1;
    all[1].harmonics[2].x = 0.4F;
    const cugraft::Span span(all);
    const auto add_splats = [&] {
        return cugraft::Object(add(viewer, CUGRAFT_SPLATS, "splats"))
            .set(CUGRAFT_VERTICES, span.member(&Splat::mean))
            .set(CUGRAFT_QUATERNIONS, span.member(&Splat::rotation))
            .set(CUGRAFT_SCALES, span.member(&Splat::scales))
            .set(CUGRAFT_OPACITIES, span.member(&Splat::opacity));
    };
    cugraft::Object cloud = add_splats().set(CUGRAFT_HARMONICS, span.member(&Splat::harmonics).rows());
    cugraft_picture picture = render(viewer, nullptr);
    EXPECT(has_gaussian(&picture, 0.8 * (0.5 + 0.28209 - 0.4 * 0.48860)) && NEAR(height_at(&picture, 0.25, -0.125), 1));

    cloud.lend<float>(CUGRAFT_OPACITIES).data()[1] = 0.6F;
    const cugraft::Span<Vec3> harmonics = cloud.lend<Vec3>(CUGRAFT_HARMONICS);
    EXPECT(harmonics.size() == 8);
    harmonics.data()[4 + 2].x = 0;
    picture = render(viewer, nullptr);
    EXPECT(has_gaussian(&picture, 0.6 * (0.5 + 0.28209)));

    cloud = add_splats().set(CUGRAFT_COLORS, std::vector<Vec3>{{0, 0, 0}, {0.5F, 0, 0}});
    picture = render(viewer, nullptr);
    EXPECT(has_gaussian(&picture, 0.8 * 0.5));
    EXPECT(throws("`harmonics` must be a 2D grid", [&] { cloud.set(CUGRAFT_HARMONICS, span.member(&Splat::mean)); }));
    cloud.set(CUGRAFT_QUATERNIONS, span.member(&Splat::mean));
    INVALID(cugraft_draw(viewer, nullptr), "`quaternions` must have shape (2, 4)");
    OK(cugraft_close(viewer));
}

void lifetimes(const char* backend) {
    cugraft::Object object;
    {
        cugraft::Viewer first = open(backend);
        object = first.add(CUGRAFT_POINTS, "points");
        const cugraft::Viewer second = std::move(first);
        object.set(CUGRAFT_RADIUS, 1);
    }
    EXPECT(throws("its viewer closed", [&] { object.set(CUGRAFT_RADIUS, 1); }));
    // This one is destroyed as the process ends, just after a new kind of frame.
    static cugraft::Viewer last = open(backend);
    last.add(CUGRAFT_LINES, "line").set(CUGRAFT_VERTICES, std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}});
    EXPECT(last.draw());
}

}  // namespace

int main(int argc, char** argv) try {
    const Test tests[] = {{"spans", spans}, {"splats", splats}, {"lifetimes", lifetimes}};
    return run_tests(tests, std::size(tests), argc, argv);
} catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
