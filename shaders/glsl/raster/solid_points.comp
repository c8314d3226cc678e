#version 460
#extension GL_GOOGLE_include_directive : require
// Fills a stretch of a draw's points. After the first stretch, most points of a dense cloud are hidden, and
// one look at the farthest depths, which fit in the cache, saves their trips to the visibility buffer.

#include "fit/watch.glsl"
#include "raster/visibility.glsl"
#include "raster/atomics.glsl"
#include "raster/point_loops.glsl"
#include "kinds/points.glsl"

bool is_hidden(ivec4 box, float depth) {
    for (int y = box.y; y <= box.w; y += 2)
        for (int x = box.x; x <= box.z; x += 2)
            if (Depths(pixel_address(push.farthest, ivec2(x, y), 4)).at[0] <= depth) return false;
    return true;
}

void main() {
    select_dispatched_draw();
    EACH_POINT(point, 1) {
        uint vertex;
        vec3 place;
        ivec4 box;
        bool is_seen = find_point(point, 0.5 * point_diameter(), vertex, place, box);
        end_shape();
        if (!is_seen) continue;
        if (push.first > 0 && gl_NumWorkGroups.y == 1 && is_hidden(box, place.z)) continue;
        EACH_PIXEL(pixel, box) {
            Longs samples = Longs(visibility_address(pixel));
            for (uint left = disc_coverage(pixel - place.xy, point_diameter()); left != 0; left &= left - 1)
                plot(samples, findLSB(left), place.z, DRAW.first_shape + point);
        }
    }
    finish_watching_points(1);
}
