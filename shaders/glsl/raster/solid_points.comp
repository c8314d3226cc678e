#version 460
#extension GL_GOOGLE_include_directive : require
// Fills a stretch of a draw's points. After the first stretch, most points of a dense cloud are hidden, and
// one look at the farthest depths, which fit in the cache, saves their trips to the visibility buffer.

#include "fit/watch.glsl"
#include "raster/farthest.glsl"
#include "raster/plot.glsl"
#include "raster/point_loops.glsl"
#include "kinds/points.glsl"

bool is_hidden(vec3 place, float radius) {
    float depth = place.z;
    if (radius <= 0.5) {
        ivec2 corner = min(ivec2(max(place.xy - radius, 0.0)), PICTURE - 1);
        return Depths(farthest_in_tile(corner)).at[0] > depth || Depths(farthest_in_square(corner)).at[0] > depth;
    }
    ivec4 box = box_round(place.xy, radius);
    bool is_in_one_tile = all(lessThanEqual(box.zw, (box.xy | int(TILE - 1)) + 1));
    if (is_in_one_tile && Depths(farthest_in_tile(box.xy)).at[0] > depth) return true;
    for (int y = box.y; y <= box.w; y += 2)
        for (int x = box.x; x <= box.z; x += 2)
            if (Depths(farthest_in_square(ivec2(x, y))).at[0] <= depth) return false;
    return true;
}

// Whether a point may show.
bool find_solid_point(uint point, out vec3 place, out ivec4 box) {
    uint vertex;
    bool is_seen = find_point(point, 0.5 * point_diameter(), vertex, place, box);
    end_shape();
    return is_seen;
}

void fill(uint point, vec3 place, ivec4 box) {
    uint shape = DRAW.first_shape + point;
    EACH_PIXEL(pixel, box) {
        address row = row_address(pixel.y);
        uint covered = disc_coverage(pixel - place.xy, point_diameter());
        [[unroll]] for (uint i = 0; i < SAMPLE_COUNT; ++i)
            if ((covered >> i & 1) != 0) plot(row, pixel, i, place.z, shape);
    }
}

vec3 packed_position(uint point) {
    address floats = element(DRAW.positions, point, 4 * DRAW.position_words);
    return vec3(read_once(floats, 0), read_once(floats, 1), DRAW.position_words > 2 ? read_once(floats, 2) : 0.0);
}

// Few points may show, but nearly every warp has one. So those wait here until each thread has tested a run.
const uint QUEUED_POINTS = 256;
shared uint queued_count;
shared uint queued_points[QUEUED_POINTS];
shared vec3 queued_places[QUEUED_POINTS];

void enqueue(uint point, vec3 place) {
    uint index = atomicAdd(queued_count, 1);
    if (index < QUEUED_POINTS) {
        queued_points[index] = point;
        queued_places[index] = place;
    } else {
        fill(point, place, box_round(place.xy, 0.5 * point_diameter()));
    }
}

void test(uint point, vec3 clip) {
    float radius = 0.5 * point_diameter();
    vec3 place = picture_from_clip(clip);
    place.z = biased_depth(place.z);
    if (is_near_picture(place.xy, radius) && !is_hidden(place, radius) && is_between_planes(clip)) enqueue(point, place);
}

void test_run(uint first, uint end, uint stride) {
    if (!IS_INSTANCED && !HAS_STRIDES && !HAS_CLIP_PLANES && !given(DRAW.indices) && end <= DRAW.max_vertices) {
        // Two at a time share their loads of the view and the bounds, and are read while the last two are tested.
        uint last = first + (end - 1 - first) / stride * stride;
        mat2x3 next = mat2x3(packed_position(first), packed_position(min(first + stride, last)));
        for (uint point = first; point < end; point += 2 * stride) {
            mat2x3 clips = mat2x3(clip_from_fitted(fitted_from_object(next[0])),
                                  clip_from_fitted(fitted_from_object(next[1])));
            uint later = point + 2 * stride;
            if (later < end) next = mat2x3(packed_position(later), packed_position(min(later + stride, last)));
            test(point, clips[0]);
            if (point < last) test(point + stride, clips[1]);
        }
        end_shape();
        return;
    }
    for (uint point = first; point < end; point += stride) {
        vec3 place;
        ivec4 box;
        if (find_solid_point(point, place, box) && !is_hidden(place, 0.5 * point_diameter())) enqueue(point, place);
    }
}

// A thread takes one sample of each pixel, so a pixel's atomics travel together.
void fill_queued() {
    uint own = gl_LocalInvocationIndex % SAMPLE_COUNT;
    uint count = min(queued_count, QUEUED_POINTS);
    for (uint i = gl_LocalInvocationIndex / SAMPLE_COUNT; i < count; i += RASTER_THREADS / SAMPLE_COUNT) {
        vec3 place = queued_places[i];
        uint shape = DRAW.first_shape + queued_points[i];
        ivec4 box = box_round(place.xy, 0.5 * point_diameter());
        EACH_PIXEL(pixel, box) {
            if (disc_covers(pixel - place.xy, point_diameter(), own))
                plot(row_address(pixel.y), pixel, own, place.z, shape);
        }
    }
}

void main() {
    select_dispatched_draw();
    if (DESTINATION == TO_VISIBILITY && push.first > 0 && gl_NumWorkGroups.y == 1) {
        uint stride = point_stride(1);
        uint end = end_of_points();
        for (uint start = first_point(1) - gl_LocalInvocationIndex; start < end;) {
            uint run_end = start + min(end - start, POINTS_IN_RUN * stride);
            if (gl_LocalInvocationIndex == 0) queued_count = 0;
            barrier();
            if (start + gl_LocalInvocationIndex < run_end) test_run(start + gl_LocalInvocationIndex, run_end, stride);
            barrier();
            fill_queued();
            barrier();
            start = run_end;
        }
    } else {
        EACH_POINT(point, 1) {
            vec3 place;
            ivec4 box;
            if (find_solid_point(point, place, box)) fill(point, place, box);
        }
    }
    finish_watching_points(1);
}
