// Where a draw's points fall. Threads along x take the points, and those along y share the rows of a wide one.

#include "raster/projection.glsl"

// Gives its centre and depth, and the first and last pixel within `radius` of it. Returns false if there are none.
bool find_point(uint point, float radius, out uint vertex, out vec3 place, out ivec4 box) {
    vertex = vertex_at(current_draw, point);
    if (vertex >= DRAW.vertices) return false;
    vec3 clip = to_clip(position_of(vertex));
    place = to_picture(clip);
    if (!(finite(clip) && clip.z >= near_plane() && all(lessThan(abs(place.xy - 0.5 * VIEW.pixels), 0.5 * VIEW.pixels + radius)))) return false;
    box = ivec4(max(ivec2(floor(place.xy - radius)), 0), min(ivec2(floor(place.xy + radius)), PICTURE - 1));
    return true;
}

// `lanes` threads in a row take the same point. It must divide the threads along x.
#define EACH_POINT(point, lanes) \
    for (uint point = push.first + gl_GlobalInvocationID.x / lanes, \
              end = BOUNDS.is_refused != 0 ? 0 : min(push.end, primitives(current_draw)); point < end; \
         point += gl_NumWorkGroups.x * RASTER_THREADS / lanes)
#define EACH_PIXEL(pixel, box) \
    for (ivec2 pixel = box.xy + ivec2(0, gl_WorkGroupID.y); pixel.y <= box.w; pixel.y += int(gl_NumWorkGroups.y)) for (pixel.x = box.x; pixel.x <= box.z; ++pixel.x)
