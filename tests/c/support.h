// What the C library's test programs share. Their camera looks down the z axis with parallel rays, so the pixel and
// the depth of a point follow from its coordinates.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <cugraft.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIDE 64
#define CAMERA_Z 10.0
#define EVERYTHING (CUGRAFT_RENDER_DEPTH | CUGRAFT_RENDER_NORMALS | CUGRAFT_RENDER_IDS | CUGRAFT_RENDER_TO_HOST)

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == CUGRAFT_OK)
// The call must give that status, with a message that has `words`.
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(cugraft_message(), words) != NULL)
#define INVALID(call, words) FAILS(call, CUGRAFT_ERROR_INVALID, words)
#define NEAR(a, b) (fabs((double)(a) - (double)(b)) < 0.01)

static inline void expect(bool holds, const char* text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: not so: %s\nlast message: %s\n", line, text, cugraft_message());
    exit(1);
}

// Its pictures show x and y from -1 to 1.
static inline cugraft_viewer* open_viewer(const char* backend, cugraft_show show) {
    cugraft_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.show = show;
    options.width = options.height = SIDE;
    options.backend = backend;
    options.raster = getenv("RASTER");
    const cugraft_camera camera = {sizeof camera, {0, 0, CAMERA_Z}, {0, 0, 0}, {0, 1, 0}, 0, 2};
    cugraft_viewer* viewer = NULL;
    OK(cugraft_open(&options, &viewer));
    OK(cugraft_set_camera(viewer, &camera));
    return viewer;
}

static inline cugraft_viewer* open_on_black(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_view view;
    memset(&view, 0, sizeof view);
    view.size = sizeof view;
    view.background = "black";
    OK(cugraft_set_view(viewer, &view));
    return viewer;
}

static inline cugraft_object* add(cugraft_viewer* viewer, cugraft_kind kind, const char* name) {
    cugraft_object* object = NULL;
    OK(cugraft_add(viewer, kind, name, &object));
    return object;
}

static inline cugraft_object* add_spheres(cugraft_viewer* viewer, const char* name) {
    cugraft_object* spheres = add(viewer, CUGRAFT_POINTS, name);
    OK(cugraft_set_number(spheres, CUGRAFT_RADIUS, 0.2));
    return spheres;
}

static inline cugraft_picture render(cugraft_viewer* viewer, void* stream) {
    cugraft_picture picture;
    picture.size = sizeof picture;
    OK(cugraft_render(viewer, EVERYTHING, stream, &picture));
    EXPECT(picture.width == SIDE && picture.height == SIDE);
    return picture;
}

static inline size_t pixel_at(double x, double y) {
    return (size_t)((1 - y) / 2 * SIDE) * SIDE + (size_t)((x + 1) / 2 * SIDE);
}

// The z of the surface at x and y, or minus infinity.
static inline double height_at(const cugraft_picture* picture, double x, double y) {
    return CAMERA_Z - picture->depth[pixel_at(x, y)];
}

// Whether one of add_spheres() is there.
static inline bool has_sphere(const cugraft_picture* picture, double x, double y, double z) {
    return NEAR(height_at(picture, x, y), z + 0.2);
}

static inline bool is_empty(const cugraft_picture* picture, double x, double y) {
    return picture->ids[pixel_at(x, y)] == -1;
}

static inline bool has_color(const cugraft_picture* picture, double x, double y, int red, int green, int blue) {
    const uint8_t* color = picture->color + picture->channels * pixel_at(x, y);
    return color[0] == red && color[1] == green && color[2] == blue;
}

// Whether the red of each pixel is `peak` times a Gaussian at (0.25, -0.125), of 255. Its standard deviations are 0.3
// and 0.1, and its longer axis is 30 degrees from x towards y. Each variance gains 0.3 of a pixel's area.
static inline bool has_gaussian(const cugraft_picture* picture, double peak) {
    const double blur = 0.3 * pow(2.0 / SIDE, 2);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            const double x = (2 * column + 1.0) / SIDE - 1, y = 1 - (2 * row + 1.0) / SIDE;
            const double along = sqrt(0.75) * (x - 0.25) + 0.5 * (y + 0.125);
            const double across = sqrt(0.75) * (y + 0.125) - 0.5 * (x - 0.25);
            const double share = exp(-0.5 * (along * along / (0.09 + blur) + across * across / (0.01 + blur)));
            if (fabs(picture->color[picture->channels * pixel_at(x, y)] - 255 * peak * share) > 1.5) return false;
        }
    }
    return true;
}

typedef struct {
    const char* name;
    void (*run)(const char* backend);
} Test;

// The arguments are a back end and the tests to run.
static inline int run_tests(const Test* tests, size_t count, int argc, char** argv) {
    EXPECT(argc > 2);
    for (int arg = 2; arg < argc; arg++) {
        size_t index = 0;
        while (index < count && strcmp(tests[index].name, argv[arg]) != 0) index++;
        EXPECT(index < count);
        tests[index].run(argv[1]);
    }
    return 0;
}

#endif  // SUPPORT_H
