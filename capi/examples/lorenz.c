// Paths through the Lorenz attractor, in C99 and with no CUDA. `lorenz` shows them, and `lorenz FILE.png` saves a
// picture.

#include <cugraft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATHS 24
#define STEPS 400

typedef struct {
    double position[3];
    float height;
} Sample;

static Sample paths[PATHS][STEPS];

static void check(cugraft_status status) {
    if (status == CUGRAFT_OK) return;
    fprintf(stderr, "%s\n", cugraft_message());
    exit(1);
}

// Moves each path on by one step, which it adds at its end.
static void advance(double rho) {
    const double dt = 0.004;
    for (int path = 0; path < PATHS; path++) {
        memmove(paths[path], paths[path] + 1, (STEPS - 1) * sizeof(Sample));
        Sample* head = &paths[path][STEPS - 1];
        const double x = head->position[0], y = head->position[1], z = head->position[2];
        head->position[0] += dt * 10 * (y - x);
        head->position[1] += dt * (x * (rho - z) - y);
        head->position[2] += dt * (x * y - 8.0 / 3 * z);
        head->height = (float)head->position[2];
    }
}

int main(int argc, char** argv) {
    double rho = 28;
    for (int path = 0; path < PATHS; path++) paths[path][STEPS - 1].position[0] = path - 11.5;
    for (int step = 0; step < 12 * STEPS; step++) advance(rho);

    const cugraft_options options = {
        .size = sizeof options, .show = argc > 1 ? CUGRAFT_SHOW_NOTHING : CUGRAFT_SHOW_AUTO, .fps = 60};
    const cugraft_view view = {.size = sizeof view, .up = "z", .background = "white"};
    cugraft_viewer* viewer = NULL;
    cugraft_object* lines = NULL;
    check(cugraft_open(&options, &viewer));
    check(cugraft_set_view(viewer, &view));
    check(cugraft_add(viewer, CUGRAFT_LINES, "paths", &lines));
    check(cugraft_set_text(lines, CUGRAFT_CMAP, "plasma"));

    const size_t sizes[] = {STEPS, PATHS};
    const size_t strides[] = {sizeof(Sample), sizeof paths[0]};
    cugraft_status status = CUGRAFT_OK;
    do {
        check(cugraft_slider(viewer, "rho", &rho, 10, 50, CUGRAFT_SLIDER_LINEAR));
        advance(rho);
        check(cugraft_set_grid(lines, CUGRAFT_VERTICES, paths[0][0].position, CUGRAFT_DOUBLE3, 2, sizes, strides));
        check(cugraft_set_grid(lines, CUGRAFT_SCALARS, &paths[0][0].height, CUGRAFT_FLOAT, 2, sizes, strides));
        status = argc > 1 ? cugraft_save(viewer, argv[1], NULL) : cugraft_draw(viewer, NULL);
    } while (status == CUGRAFT_OK && argc == 1);
    if (status != CUGRAFT_CLOSED) check(status);
    check(cugraft_close(viewer));
    return 0;
}
