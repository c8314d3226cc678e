// Shares out a draw's points. Threads along x take the points, and those along y share the rows of a wide
// one.

#ifndef POINT_LOOPS_GLSL
#define POINT_LOOPS_GLSL

#include "dispatch.glsl"
#include "instances.glsl"

layout(local_size_x = RASTER_THREADS) in;

uint end_of_points() { return BOUNDS.is_refused != 0 ? 0 : min(push.end, shape_count()); }

// `lanes` threads in a row take the same point. If a thread has several, `lanes` must divide the threads
// along x.
#define EACH_POINT(point, lanes) \
    for (uint point = push.first + gl_GlobalInvocationID.x / lanes, end = end_of_points(); point < end; \
         point += gl_NumWorkGroups.x * RASTER_THREADS / lanes)

#define EACH_PIXEL(pixel, box) \
    for (ivec2 pixel = box.xy + ivec2(0, gl_WorkGroupID.y); pixel.y <= box.w; \
         pixel.y += int(gl_NumWorkGroups.y)) \
        for (pixel.x = box.x; pixel.x <= box.z; ++pixel.x)

#endif
