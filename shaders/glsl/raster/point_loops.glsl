// Shares out a draw's points. Threads along x take the points, and those along y share the rows of a wide
// one.

#ifndef POINT_LOOPS_GLSL
#define POINT_LOOPS_GLSL

#include "dispatch.glsl"
#include "instances.glsl"

layout(local_size_x = RASTER_THREADS) in;

uint end_of_points() { return is_skipped() ? 0 : min(push.end, shape_count()); }

// `lanes` threads in a row take the same point. If a thread has several, `lanes` must divide the threads
// along x.
uint first_point(uint lanes) { return push.first + gl_GlobalInvocationID.x / lanes; }
uint point_stride(uint lanes) { return gl_NumWorkGroups.x * RASTER_THREADS / lanes; }

#define EACH_POINT(point, lanes) \
    for (uint point = first_point(lanes), end = end_of_points(); point < end; point += point_stride(lanes))

#ifdef WATCH_GLSL
void finish_watching_points(uint lanes) {
    bool inspects = gl_GlobalInvocationID.x % lanes == 0 && gl_WorkGroupID.y == 0;
    if (needs_inspecting || has_gap)
        finish_watching(first_point(lanes), end_of_points(), point_stride(lanes), inspects);
}
#endif

#define EACH_PIXEL(pixel, box) \
    for (ivec2 pixel = box.xy + ivec2(0, gl_WorkGroupID.y); pixel.y <= box.w; \
         pixel.y += int(gl_NumWorkGroups.y)) \
        for (pixel.x = box.x; pixel.x <= box.z; ++pixel.x)

#endif
