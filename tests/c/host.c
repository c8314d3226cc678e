// Tests of cugraft.h with arrays on the host.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/types.h>
#include <unistd.h>

#include "support.h"

#define TEST(name) {#name, name}

typedef struct {
    int16_t tag;
    float at[4];
    uint8_t color[3];
    double far_away;
} Particle;

static const float ORIGIN[3] = {0, 0, 0};

static void structs(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* unused = add(viewer, CUGRAFT_MESH, "unused");
    cugraft_object* balls = add_spheres(viewer, "balls");
    const Particle start[] = {{1, {-0.5F, 0.5F, 1, 99}, {255, 0, 0}, 1e9},
                              {2, {0.5F, 0.5F, 2, 99}, {0, 200, 0}, 1e9},
                              {3, {0.5F, -0.5F, -3, 99}, {10, 20, 30}, 1e9}};
    Particle* particles = malloc(sizeof start);
    EXPECT(particles != NULL);
    memcpy(particles, start, sizeof start);
    OK(cugraft_set_number(balls, CUGRAFT_LIT, 0));
    OK(cugraft_set(balls, CUGRAFT_VERTICES, particles->at, CUGRAFT_FLOAT4, 3, sizeof *particles));
    OK(cugraft_set(balls, CUGRAFT_COLORS, particles->color, CUGRAFT_UCHAR3, 3, sizeof *particles));
    memset(particles, 0, sizeof start);
    free(particles);
    OK(cugraft_draw(viewer, NULL));
    cugraft_picture picture = render(viewer, NULL);
    for (int i = 0; i < 3; i++) {
        const float* at = start[i].at;
        EXPECT(has_sphere(&picture, at[0], at[1], at[2]));
        EXPECT(has_color(&picture, at[0], at[1], start[i].color[0], start[i].color[1], start[i].color[2]));
    }
    int32_t id = 7;
    OK(cugraft_get_id(balls, &id));
    EXPECT(picture.ids[pixel_at(0.5, 0.5)] == id && picture.normals[3 * pixel_at(0.5, 0.5) + 2] > 0.98);
    OK(cugraft_get_id(unused, &id));
    EXPECT(id == -1 && is_empty(&picture, -0.5, -0.5));

    const size_t two = 2;
    OK(cugraft_set(balls, CUGRAFT_COUNT, &two, CUGRAFT_UINT64, 1, 0));
    picture = render(viewer, NULL);
    EXPECT(has_sphere(&picture, 0.5, 0.5, 2) && is_empty(&picture, 0.5, -0.5));

    OK(cugraft_set_number(balls, CUGRAFT_VISIBLE, 0));
    picture = render(viewer, NULL);
    EXPECT(is_empty(&picture, 0.5, 0.5));

    OK(cugraft_set_number(balls, CUGRAFT_VISIBLE, 1));
    OK(cugraft_set(balls, CUGRAFT_VERTICES, NULL, CUGRAFT_FLOAT3, 0, 0));
    picture = render(viewer, NULL);
    EXPECT(is_empty(&picture, 0.5, 0.5));
    OK(cugraft_close(viewer));
}

static void grids(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    // Two rows of four cells, with a spare cell after each.
    uint8_t cells[2][5][3] = {{{0}}};
    cells[0][3][0] = 250;
    cells[1][0][2] = 150;
    cugraft_object* image = add(viewer, CUGRAFT_IMAGE, "thing");
    OK(cugraft_set_grid(image, CUGRAFT_CELLS, cells, CUGRAFT_UCHAR3, 2, (size_t[]){4, 2}, (size_t[]){0, 15}));
    OK(cugraft_set_numbers(image, CUGRAFT_BOUNDS, (double[]){-1, -1, 1, 1}, 4));
    cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_color(&picture, 0.75, 0.5, 250, 0, 0) && has_color(&picture, -0.75, -0.5, 0, 0, 150));
    EXPECT(has_color(&picture, 0.25, 0.5, 0, 0, 0));

    // The plane z = x / 2 - y / 4, in a box of 5 by 4 by 3 samples with x running fastest.
    float field[3][4][5];
    for (int i = 0; i < 60; i++) {
        const int x = i % 5, y = i / 5 % 4, z = i / 20;
        field[z][y][x] = (float)((z - 1) - (x / 2.0 - 1) / 2 + (y / 1.5 - 1) / 4);
    }
    cugraft_object* plane = add(viewer, CUGRAFT_ISOSURFACE, "thing");
    INVALID(cugraft_remove(image), "replaced");
    OK(cugraft_set_grid(plane, CUGRAFT_FIELD, field, CUGRAFT_FLOAT, 3, (size_t[]){5, 4, 3}, NULL));
    OK(cugraft_set_numbers(plane, CUGRAFT_BOUNDS, (double[]){-1, -1, -1, 1, 1, 1}, 6));
    picture = render(viewer, NULL);
    const double centre = 1.0 / SIDE;
    EXPECT(NEAR(height_at(&picture, 0.5 + centre, centre), 0.25 + centre / 4));
    EXPECT(NEAR(height_at(&picture, centre, 0.5 + centre), -0.125 + centre / 4));
    OK(cugraft_close(viewer));
}

// Whether a pixel is this share of white, in linear light.
static bool has_light(const cugraft_picture* picture, double x, double y, double light) {
    return fabs(picture->color[picture->channels * pixel_at(x, y)] - 255 * (1.055 * pow(light, 1 / 2.4) - 0.055)) < 1.5;
}

// From 0 to 1 in the cube from -1 to 1, with another slope along each axis.
static double ramp(double x, double y, double z) { return 0.5 + 0.3 * x - 0.15 * y + 0.05 * z; }

// The ramp at a sample of a grid of 5 by 4 by 3, in which x runs fastest.
static double ramp_sample(int index) {
    const int x = index % 5, y = index / 5 % 4, z = index / 20;
    return ramp(x / 2.0 - 1, y / 1.5 - 1, z - 1);
}

// These are pixels' centres.
static const double PLACES[3][2] = {
    {33.0 / SIDE, -45.0 / SIDE}, {-41.0 / SIDE, 9.0 / SIDE}, {21.0 / SIDE, 51.0 / SIDE}};

// Whether the red at each place is `gain` times the ramp at this z, of 255.
static bool shows_ramp(cugraft_viewer* viewer, double z, double gain) {
    const cugraft_picture picture = render(viewer, NULL);
    bool holds = true;
    for (int i = 0; i < 3; i++) {
        const double x = PLACES[i][0], y = PLACES[i][1];
        holds &= fabs(picture.color[picture.channels * pixel_at(x, y)] - 255 * gain * ramp(x, y, z)) < 2;
    }
    return holds;
}

// Beer and Lambert's law, for a white volume on black whose extinction is `density` times the ramp.
static bool absorbs_as_ramp(cugraft_viewer* viewer, double density) {
    const cugraft_picture picture = render(viewer, NULL);
    bool holds = true;
    for (int i = 0; i < 3; i++) {
        const double x = PLACES[i][0], y = PLACES[i][1];
        holds &= has_light(&picture, x, y, 1 - exp(-2 * density * ramp(x, y, 0)));
    }
    return holds;
}

static cugraft_object* add_cube(cugraft_viewer* viewer, cugraft_kind kind) {
    cugraft_object* cube = add(viewer, kind, "cube");
    OK(cugraft_set_numbers(cube, CUGRAFT_BOUNDS, (double[]){-1, -1, -1, 1, 1, 1}, 6));
    return cube;
}

static void volumes(const char* backend) {
    cugraft_viewer* viewer = open_on_black(backend);
    const size_t sizes[] = {5, 4, 3};
    struct {
        double value;
        uint16_t level;
        float rgba[4];
    } cells[60];
    float z_fastest[5][4][3];
    for (int i = 0; i < 60; i++) {
        const float value = (float)ramp_sample(i);
        cells[i].value = z_fastest[i % 5][i / 5 % 4][i / 20] = value;
        cells[i].level = (uint16_t)(10000 * value);
        memcpy(cells[i].rgba, (float[]){1, 1, 1, value}, sizeof cells[i].rgba);
    }
    const size_t strides[] = {sizeof *cells, 0, 0};

    cugraft_object* cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_text(cube, CUGRAFT_COLOR, "white"));
    OK(cugraft_set_number(cube, CUGRAFT_DENSITY, 0.8));
    OK(cugraft_set_numbers(cube, CUGRAFT_RANGE, (double[]){0, 10000}, 2));
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, &cells->level, CUGRAFT_UINT16, 3, sizes, strides));
    EXPECT(absorbs_as_ramp(viewer, 0.8));
    OK(cugraft_set_numbers(cube, CUGRAFT_RANGE, (double[]){0, 1}, 2));
    OK(cugraft_set_numbers(cube, CUGRAFT_OPACITY_CURVE, (double[]){0, 0, 1, 0.5}, 4));
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, z_fastest, CUGRAFT_FLOAT, 3, sizes, (size_t[]){48, 12, 4}));
    EXPECT(absorbs_as_ramp(viewer, 0.4));
    OK(cugraft_set_number(cube, CUGRAFT_LIT, 1));
    EXPECT(!absorbs_as_ramp(viewer, 0.4));

    cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_number(cube, CUGRAFT_DENSITY, 0.6));
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, cells->rgba, CUGRAFT_FLOAT4, 3, sizes, strides));
    EXPECT(absorbs_as_ramp(viewer, 0.6));

    cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_text(cube, CUGRAFT_CMAP, "gray"));
    OK(cugraft_set_numbers(cube, CUGRAFT_RANGE, (double[]){0, 1}, 2));
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, &cells->value, CUGRAFT_DOUBLE, 3, sizes, strides));
    OK(cugraft_set_number(cube, CUGRAFT_SLICE_Z, 0.1));
    EXPECT(shows_ramp(viewer, -0.8, 1));
    OK(cugraft_set_text(cube, CUGRAFT_MODE, "maximum"));
    EXPECT(shows_ramp(viewer, 1, 1));
    INVALID(cugraft_set_text(cube, CUGRAFT_MODE, "maximun"), "`maximum`");
    INVALID(cugraft_set_number(cube, CUGRAFT_MODE, 1), "takes a text");
    INVALID(cugraft_set_numbers(cube, CUGRAFT_OPACITY_CURVE, (double[]){0, 0, 1}, 3), "2 numbers for each point");

    float reds[60][3] = {{0}};
    for (int i = 0; i < 60; i++) reds[i][0] = (float)(0.5 * ramp_sample(i));
    cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, &cells->value, CUGRAFT_DOUBLE, 3, sizes, strides));
    OK(cugraft_set_grid(cube, CUGRAFT_COLORS, reds, CUGRAFT_FLOAT3, 3, sizes, NULL));
    OK(cugraft_set_number(cube, CUGRAFT_SLICE_Z, 0.5));
    EXPECT(shows_ramp(viewer, 0, 0.5));

    float heights[60];
    for (int i = 0; i < 60; i++) heights[i] = i < 20 ? -1.0F : i < 40 ? 0.0F : 1.0F;
    cube = add_cube(viewer, CUGRAFT_ISOSURFACE);
    OK(cugraft_set_grid(cube, CUGRAFT_FIELD, heights, CUGRAFT_FLOAT, 3, sizes, NULL));
    OK(cugraft_set_grid(cube, CUGRAFT_SCALARS, &cells->value, CUGRAFT_DOUBLE, 3, sizes, strides));
    OK(cugraft_set_number(cube, CUGRAFT_LEVEL, 0.6));
    OK(cugraft_set_number(cube, CUGRAFT_LIT, 0));
    OK(cugraft_set_text(cube, CUGRAFT_CMAP, "gray"));
    OK(cugraft_set_numbers(cube, CUGRAFT_RANGE, (double[]){0, 1}, 2));
    EXPECT(shows_ramp(viewer, 0.6, 1));
    OK(cugraft_close(viewer));
}

// The file has a grid in which z runs fastest.
static void lent_volumes(const char* backend) {
    cugraft_viewer* viewer = open_on_black(backend);
    cugraft_object* cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_text(cube, CUGRAFT_COLOR, "white"));
    OK(cugraft_set_number(cube, CUGRAFT_DENSITY, 0.8));
    OK(cugraft_set_numbers(cube, CUGRAFT_RANGE, (double[]){0, 1}, 2));
    OK(cugraft_set_zeros(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT, 3, (size_t[]){5, 4, 3}));
    void* memory = NULL;
    size_t count = 0;
    OK(cugraft_lend(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT, NULL, &memory, &count));
    EXPECT(count == 60);
    for (int i = 0; i < 60; i++) ((float*)memory)[i] = (float)ramp_sample(i);
    EXPECT(absorbs_as_ramp(viewer, 0.8));

    cube = add_cube(viewer, CUGRAFT_VOLUME);
    OK(cugraft_set_number(cube, CUGRAFT_DENSITY, 0.5));
    OK(cugraft_set_zeros(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT4, 3, (size_t[]){5, 4, 3}));
    INVALID(cugraft_lend(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT, NULL, &memory, NULL), "is lent as 4");
    OK(cugraft_lend(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT4, NULL, &memory, &count));
    EXPECT(count == 60);
    for (int i = 0; i < 240; i++) ((float*)memory)[i] = i % 4 == 3 ? (float)ramp_sample(i / 4) : 1;
    EXPECT(absorbs_as_ramp(viewer, 0.5));

    OK(cugraft_add_file(viewer, "field.npy", "cube", &cube));
    INVALID(cugraft_lend(cube, CUGRAFT_FIELD, CUGRAFT_FLOAT, NULL, &memory, NULL), "z running fastest");
    OK(cugraft_close(viewer));
}

static void poses(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* ball = NULL;
    // Each turns x to y, and then moves by (-0.5, 0, 1).
    const float by_rows[] = {0, -1, 0, -0.5F, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1};
    const float by_columns[] = {0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, -0.5F, 0, 1, 1};
    const float with_quaternion[] = {-0.5F, 0, 1, 0, 0, 0.70710678F, 0.70710678F};
    const float* given[] = {by_rows, by_columns, with_quaternion};
    const cugraft_type types[] = {CUGRAFT_FLOAT4X4_ROWS, CUGRAFT_FLOAT4X4_COLUMNS, CUGRAFT_POSE};
    for (int i = 0; i < 3; i++) {
        ball = add_spheres(viewer, "ball");
        OK(cugraft_set(ball, CUGRAFT_VERTICES, (float[]){0.5F, 0, 0}, CUGRAFT_FLOAT3, 1, 0));
        OK(cugraft_set(ball, CUGRAFT_POSES, given[i], types[i], 1, 0));
        const cugraft_picture picture = render(viewer, NULL);
        EXPECT(has_sphere(&picture, -0.5, 0.5, 1));
    }
    // Four float4s are four positions, and not one matrix.
    ball = add_spheres(viewer, "ball");
    OK(cugraft_set(ball, CUGRAFT_VERTICES, ORIGIN, CUGRAFT_FLOAT3, 1, 0));
    OK(cugraft_set(ball, CUGRAFT_POSES, (float[]){-0.5F, 0, 1, 9, 0, 0, 2, 9, 0.5F, 0, 3, 9, 0, 0.5F, 4, 9},
                   CUGRAFT_FLOAT4, 4, 0));
    const cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_sphere(&picture, -0.5, 0, 1) && has_sphere(&picture, 0, 0.5, 4));
    OK(cugraft_close(viewer));
}

static void cameras(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    OK(cugraft_set(add_spheres(viewer, "ball"), CUGRAFT_VERTICES, ORIGIN, CUGRAFT_FLOAT3, 1, 0));
    const double intrinsics[] = {100, 0, 32.5, 0, 100, 32.5, 0, 0, 1};
    const double to_camera[2][16] = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 4, 0, 0, 0, 1},
                                     {1, 0, 0, 1, 0, 1, 0, -0.5, 0, 0, 1, 5, 0, 0, 0, 1}};
    const cugraft_cameras pair = {.size = sizeof pair,
                                  .count = 2,
                                  .type = CUGRAFT_DOUBLE,
                                  .shares_intrinsics = true,
                                  .intrinsics = intrinsics,
                                  .poses = to_camera};
    const cugraft_view view = {.size = sizeof view, .background = "transparent"};
    OK(cugraft_set_cameras(viewer, &pair, NULL));
    OK(cugraft_set_view(viewer, &view));
    const cugraft_picture picture = render(viewer, NULL);
    EXPECT(picture.count == 2 && picture.channels == 4);
    // The pinhole's formula puts the centre at pixel (32, 32) of the first picture, and (52, 22) of the second.
    const size_t first = 32 * SIDE + 32, second = SIDE * SIDE + 22 * SIDE + 52;
    EXPECT(NEAR(picture.depth[first], 3.8) && NEAR(picture.depth[second], 5 * (1 - 0.2 / sqrt(26.25))));
    EXPECT(picture.color[4 * second + 3] == 255 && picture.color[3] == 0);
    OK(cugraft_close(viewer));
}

// Only the CPU back end lends memory that the host can write.
static void lending(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* balls = add_spheres(viewer, "balls");
    void *positions = NULL, *drawn = NULL;
    size_t count = 0;
    INVALID(cugraft_lend(balls, CUGRAFT_VERTICES, CUGRAFT_FLOAT3, NULL, &positions, NULL), "no array to lend");
    OK(cugraft_set_zeros(balls, CUGRAFT_VERTICES, CUGRAFT_FLOAT4, 1, (size_t[]){5}));
    INVALID(cugraft_lend(balls, CUGRAFT_VERTICES, CUGRAFT_FLOAT4, NULL, &positions, NULL), "lent as 3 × float32");
    OK(cugraft_lend(balls, CUGRAFT_VERTICES, CUGRAFT_FLOAT3, NULL, &positions, &count));
    OK(cugraft_lend(balls, CUGRAFT_COUNT, CUGRAFT_UINT, NULL, &drawn, NULL));
    EXPECT(count == 5);
    for (int frame = 0; frame < 3; frame++) {
        memcpy(positions, (float[]){0.5F, -0.5F, (float)frame}, sizeof ORIGIN);
        *(unsigned*)drawn = 1;
        OK(cugraft_draw(viewer, NULL));
        const cugraft_picture picture = render(viewer, NULL);
        EXPECT(has_sphere(&picture, 0.5, -0.5, frame) && is_empty(&picture, 0, 0));
    }
    OK(cugraft_set_zeros(balls, CUGRAFT_VERTICES, CUGRAFT_FLOAT3, 1, (size_t[]){6}));
    INVALID(cugraft_draw(viewer, NULL), "cannot grow from 5 rows to 6");
    INVALID(cugraft_attach_graph(viewer, &count), "a graph needs a GPU");
    OK(cugraft_close(viewer));
}

static void handles(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* object = add_spheres(viewer, "balls");
    cugraft_object* other = object;
    INVALID(cugraft_draw(NULL, NULL), "cugraft_draw: `viewer` is NULL");
    INVALID(cugraft_remove(NULL), "`object` is NULL");
    INVALID(cugraft_draw((cugraft_viewer*)object, NULL), "is not a viewer");
    INVALID(cugraft_remove((cugraft_object*)viewer), "is not an object");
    INVALID(cugraft_open(NULL, NULL), "`viewer` is NULL");
    INVALID(cugraft_add(viewer, CUGRAFT_MESH, NULL, &other), "`name` is NULL");
    EXPECT(other == NULL);
    INVALID(cugraft_add(viewer, CUGRAFT_MESH, "caf\xe9", &other), "not UTF-8");
    INVALID(cugraft_add(viewer, (cugraft_kind)77, "x", &other), "77 is not a cugraft_kind");
    FAILS(cugraft_add_file(viewer, "missing.ply", "balls", &other), CUGRAFT_ERROR_FILE, "missing.ply");
    OK(cugraft_remove(object));
    INVALID(cugraft_remove(object), "has been removed");
    object = add_spheres(viewer, "balls");
    OK(cugraft_close(viewer));

    cugraft_viewer* next = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    INVALID(cugraft_close(viewer), "has been closed");
    INVALID(cugraft_plot(viewer, "energy", 1), "has been closed");
    INVALID(cugraft_set(object, CUGRAFT_VERTICES, ORIGIN, CUGRAFT_FLOAT3, 1, 0), "its viewer closed");
    OK(cugraft_close(next));
}

static void mistakes(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* balls = add_spheres(viewer, "balls");
    const float four[12] = {0};
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, NULL, CUGRAFT_FLOAT3, 1, 0), "`vertices` is NULL");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, four, 4, CUGRAFT_FLOAT3, 0), "not a cugraft_type");
    INVALID(cugraft_set(balls, (cugraft_attribute)-1, four, CUGRAFT_FLOAT3, 4, 0), "not a cugraft_attribute");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 4, 3), "a stride is in bytes");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 3, 4), "less than the 12");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, (size_t)-1, 0), "larger than any memory");
    INVALID(cugraft_set(balls, CUGRAFT_VERTICES, (const char*)four + 1, CUGRAFT_FLOAT3, 1, 0), "not aligned");
    INVALID(cugraft_set_grid(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT, 4, (size_t[]){1, 1, 1, 1}, NULL), "`axes`");
    INVALID(cugraft_set_text(balls, CUGRAFT_RADIUS, "1"), "CUGRAFT_RADIUS takes a number");
    INVALID(cugraft_set_number(balls, CUGRAFT_RANGE, 1), "takes 2 numbers");
    FAILS(cugraft_set_text(balls, CUGRAFT_CMAP, "virids"), CUGRAFT_ERROR_NOT_FOUND, "viridis");

    // An element's numbers are no axis of a grid.
    INVALID(cugraft_set(balls, CUGRAFT_CELLS, four, CUGRAFT_UCHAR4, 4, 0), "a 2D grid, not 4 elements of 4 numbers");
    INVALID(cugraft_set(balls, CUGRAFT_HEIGHTS, four, CUGRAFT_FLOAT3, 4, 0), "of single numbers");
    INVALID(cugraft_set_zeros(balls, CUGRAFT_FIELD, CUGRAFT_FLOAT3, 2, (size_t[]){2, 2}), "a 3D grid, not 2 × 2");

    // The page after the first cannot be read, as a GPU's memory cannot.
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char* pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(pages + page, page, PROT_NONE) == 0);
    INVALID(cugraft_set(balls, CUGRAFT_SCALARS, pages + page, CUGRAFT_FLOAT, 1, 0), "the host cannot read");
    INVALID(cugraft_set(balls, CUGRAFT_SCALARS, pages, CUGRAFT_FLOAT, page / 4 + 1, 0), "past the end");
    munmap(pages, 2 * page);

    // A frame finds what is wrong among several arrays, and the object stays as it was.
    OK(cugraft_set(balls, CUGRAFT_VERTICES, (float[]){0.5F, 0, 1}, CUGRAFT_FLOAT3, 1, 0));
    OK(cugraft_draw(viewer, NULL));
    OK(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 4, 0));
    OK(cugraft_set(balls, CUGRAFT_SCALARS, four, CUGRAFT_FLOAT, 3, 0));
    INVALID(cugraft_draw(viewer, NULL), "object `balls`");
    OK(cugraft_set(balls, CUGRAFT_COUNT, (int[]){-2}, CUGRAFT_INT, 1, 0));
    INVALID(cugraft_draw(viewer, NULL), "not -2");
    cugraft_object* mesh = add(viewer, CUGRAFT_MESH, "mesh");
    OK(cugraft_set(mesh, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 4, 0));
    OK(cugraft_set(mesh, CUGRAFT_FACES, four, CUGRAFT_FLOAT3, 1, 0));
    INVALID(cugraft_draw(viewer, NULL), "must hold integers");
    cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_sphere(&picture, 0.5, 0, 1) && is_empty(&picture, 0, 0));

    // Settings outlast the arrays that were refused with them, in a new object and in an old one.
    balls = add_spheres(viewer, "balls");
    OK(cugraft_set_number(balls, CUGRAFT_LIT, 0));
    for (int green = 0; green < 2; green++) {
        OK(cugraft_set_text(balls, CUGRAFT_COLOR, green ? "#00ff00" : "red"));
        OK(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 4, 0));
        OK(cugraft_set(balls, CUGRAFT_SCALARS, four, CUGRAFT_FLOAT, 3, 0));
        INVALID(cugraft_draw(viewer, NULL), "object `balls`");
        OK(cugraft_set(balls, CUGRAFT_VERTICES, four, CUGRAFT_FLOAT3, 1, 0));
        picture = render(viewer, NULL);
        EXPECT(has_sphere(&picture, 0, 0, 0) && has_color(&picture, 0, 0, 255 - 255 * green, 255 * green, 0));
    }
    INVALID(cugraft_save(viewer, "picture.bmp", NULL), ".png");
    OK(cugraft_close(viewer));
}

static void struct_sizes(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    struct {
        cugraft_view known;
        uint64_t newer;
    } longer = {{.background = "red"}, 0};
    INVALID(cugraft_set_view(viewer, &longer.known), "sizeof(cugraft_view)");
    longer.known.size = sizeof longer;
    OK(cugraft_set_view(viewer, &longer.known));
    cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_color(&picture, 0, 0, 255, 0, 0));
    longer.newer = 1;
    INVALID(cugraft_set_view(viewer, &longer.known), "does not know");

    // An older program's struct ends before `title`, so what lies there is neither read nor written.
    const cugraft_view shorter = {.size = offsetof(cugraft_view, title), .background = "blue", .title = "\xff"};
    OK(cugraft_set_view(viewer, &shorter));
    const float untouched = 0;
    picture.size = offsetof(cugraft_picture, depth);
    picture.depth = &untouched;
    OK(cugraft_render(viewer, EVERYTHING, NULL, &picture));
    EXPECT(has_color(&picture, 0, 0, 0, 0, 255) && picture.depth == &untouched);
    OK(cugraft_close(viewer));
}

static void count_lines(const char* line, void* count) {
    *(int*)count += strstr(line, "error: cugraft_pause: `viewer` is NULL") != NULL;
}

static void ignored_failures(const char* backend) {
    (void)backend;
    int lines = 0;
    OK(cugraft_set_log(count_lines, &lines));
    INVALID(cugraft_pause(NULL), "NULL");
    OK(cugraft_set_log(count_lines, &lines));
    EXPECT(lines == 0);
    for (int turn = 0; turn < 5; turn++) cugraft_pause(NULL);
    OK(cugraft_set_log(NULL, NULL));
    EXPECT(lines == 1);
    // The program ends before another call, and the Rust test looks for this in standard error.
    cugraft_remove(NULL);
}

static void* draw_until_closed(void* viewer) {
    cugraft_status status = CUGRAFT_OK;
    while (status == CUGRAFT_OK) status = cugraft_draw(viewer, NULL);
    INVALID(status, "has been closed");
    return NULL;
}

static void threads(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    pthread_t other = 0;
    EXPECT(pthread_create(&other, NULL, draw_until_closed, viewer) == 0);
    OK(cugraft_set(add_spheres(viewer, "ball"), CUGRAFT_VERTICES, ORIGIN, CUGRAFT_FLOAT3, 1, 0));
    const cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_sphere(&picture, 0, 0, 0));
    OK(cugraft_close(viewer));
    EXPECT(pthread_join(other, NULL) == 0);
}

// Three frames, each of a brighter grey. The viewer is left open, and the Rust test reads the files.
static void files(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    cugraft_object* triangle = NULL;
    OK(cugraft_add_file(viewer, "triangle.obj", "triangle", &triangle));
    OK(cugraft_set_number(triangle, CUGRAFT_LIT, 0));
    OK(cugraft_record(viewer, "greys.mp4", 0));
    for (int grey = 60; grey <= 180; grey += 60) {
        OK(cugraft_set_numbers(triangle, CUGRAFT_COLOR, (double[]){grey, grey, grey}, 3));
        OK(cugraft_draw(viewer, NULL));
    }
    OK(cugraft_save(viewer, "last.png", NULL));
}

// The Rust test gives it an ffmpeg that ends at once.
static void dead_encoder(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_NOTHING);
    OK(cugraft_record(viewer, "never.mp4", 0));
    cugraft_status status = CUGRAFT_OK;
    while (status == CUGRAFT_OK) status = cugraft_draw(viewer, NULL);
    FAILS(status, CUGRAFT_ERROR_FILE, "ffmpeg stopped");
    OK(cugraft_draw(viewer, NULL));
    OK(cugraft_close(viewer));
}

// Shows an orange ball until the user closes the viewer, in a window or else in a browser.
static void shown(const char* backend) {
    cugraft_viewer* viewer = open_viewer(backend, CUGRAFT_SHOW_AUTO);
    cugraft_object* ball = add_spheres(viewer, "ball");
    OK(cugraft_set_number(ball, CUGRAFT_LIT, 0));
    OK(cugraft_set_text(ball, CUGRAFT_COLOR, "#ff8000"));
    OK(cugraft_set(ball, CUGRAFT_VERTICES, ORIGIN, CUGRAFT_FLOAT3, 1, 0));
    cugraft_info info = {.size = sizeof info};
    OK(cugraft_get_info(viewer, &info));
    fprintf(stderr, "shown at %s\n", info.url ? info.url : "a window");
    double gain = 0.5;
    bool is_pressed = true;
    cugraft_status status = CUGRAFT_OK;
    while (status == CUGRAFT_OK) {
        OK(cugraft_slider(viewer, "gain", &gain, 0, 1, CUGRAFT_SLIDER_LINEAR));
        OK(cugraft_button(viewer, "again", &is_pressed));
        OK(cugraft_plot(viewer, "gain", gain));
        EXPECT(gain == 0.5 && !is_pressed);
        usleep(5000);
        status = cugraft_draw(viewer, NULL);
    }
    EXPECT(status == CUGRAFT_CLOSED && cugraft_draw(viewer, NULL) == CUGRAFT_CLOSED);
    const cugraft_picture picture = render(viewer, NULL);
    EXPECT(has_color(&picture, 0, 0, 255, 128, 0));
    OK(cugraft_close(viewer));
}

int main(int argc, char** argv) {
    const Test tests[] = {TEST(structs),          TEST(grids),   TEST(poses),       TEST(cameras),
                          TEST(lending),          TEST(handles), TEST(mistakes),    TEST(struct_sizes),
                          TEST(threads),          TEST(files),   TEST(shown),       TEST(dead_encoder),
                          TEST(ignored_failures), TEST(volumes), TEST(lent_volumes)};
    return run_tests(tests, sizeof tests / sizeof *tests, argc, argv);
}
