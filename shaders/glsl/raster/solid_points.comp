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

// Whether a point may show.
bool find_solid_point(uint point, out vec3 place, out ivec4 box) {
    uint vertex;
    bool is_seen = find_point(point, 0.5 * point_diameter(), vertex, place, box);
    end_shape();
    return is_seen;
}

void fill(uint point) {
    vec3 place;
    ivec4 box;
    if (!find_solid_point(point, place, box)) return;
    EACH_PIXEL(pixel, box) {
        Longs samples = Longs(visibility_address(pixel));
        for (uint left = disc_coverage(pixel - place.xy, point_diameter()); left != 0; left &= left - 1)
            plot(samples, findLSB(left), place.z, DRAW.first_shape + point);
    }
}

// Few points are left, but nearly every warp has one. So a thread first tests a run of its points, and the warp's
// threads then fill theirs at the same time.
uint points_to_fill(uint first, uint count, uint stride) {
    uint left = 0;
    bool is_in_order = !IS_INSTANCED && !HAS_STRIDES && !given(DRAW.indices);
    for (uint i = 0; i < count; ++i) {
        uint later = first + min(i + 2, count - 1) * stride;
        if (is_in_order) prefetch(element(DRAW.positions, later, 4 * DRAW.position_words));
        vec3 place;
        ivec4 box;
        if (find_solid_point(first + i * stride, place, box) && !is_hidden(box, place.z)) left |= 1u << i;
    }
    return left;
}

void main() {
    select_dispatched_draw();
    bool are_tested = push.first > 0 && gl_NumWorkGroups.y == 1;
    uint stride = point_stride(1);
    uint end = end_of_points();
    for (uint first = first_point(1); first < end;) {
        uint count = are_tested ? min((end - 1 - first) / stride + 1, POINTS_IN_RUN) : 1;
        compares_positions = true;
        uint left = are_tested ? points_to_fill(first, count, stride) : 1;
        compares_positions = !are_tested;
        for (; left != 0; left &= left - 1) fill(first + findLSB(left) * stride);
        first += count * stride;
    }
    finish_watching_points(1);
}
