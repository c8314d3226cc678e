// The sheets of volumes: their slices, and the surface on which each ray has its maximum.

#ifndef SHEETS_GLSL
#define SHEETS_GLSL

#include "media/course.glsl"
#include "samples.glsl"

struct Sheet {
    float ahead;
    // Sheets are met in the order of this. It is `ahead`, but of two sheets that coincide it puts the later volume's first.
    float order;
    // In linear light, and its opacity.
    vec4 colour;
    uint draw;
    uint instance;
    // As `crossing_of` takes it.
    uint plane;
    vec3 place;
    // The stored value there.
    float value;
};

const Sheet NO_SHEET = Sheet(3e38, 3e38, vec4(0.0), 0, 0, 0, vec3(0.0), 0.0);

VolumeRay ray_through_volume(vec2 place) { return ray_in_volume(ray_origin(place), ray_direction(place)); }

// The t at which a ray first has its greatest value, or -1 if it meets only NaN. `place` is where that value was read.
float find_maximum(VolumeRay ray, out vec3 place) {
    Course course = course_of(ray, ray.first, ray.last);
    float greatest = -2.0 * MAX_LEVEL;
    float found = course.first;
    float u = course.first;
    bool is_past_end = false;
    while (!is_past_end) {
        float end = end_after(course, u, STRIDE);
        // A level plateau must not move the maximum by its rounding.
        float needed = greatest + 1e-3;
        if (occupancy_of(course, u, end) > needed) {
            end = min(next_face(course, u), end);
            float at = is_nearest() ? 0.5 * (u + end) : u;
            Reading reading = reading_at(place_on(course, at));
            if (reading.presence >= 0.5 && level_sign() * reading.level > needed) {
                greatest = level_sign() * reading.level;
                found = at;
            }
        }
        is_past_end = !(u < course.last);
        u = end;
    }
    is_unfinished = is_unfinished || !is_past_end;
    place = place_on(course, found);
    return greatest < -1.5 * MAX_LEVEL ? -1.0 : ray.first + (found - course.first) / course.rate;
}

// The t at which a ray meets one of the volume's planes, or -1. Three cross its axes, and two are the ray's cut ends.
float crossing_of(VolumeRay ray, uint plane) {
    if (plane >= 3) return plane == 3 ? (ray.is_cut.x ? ray.first : -1.0) : (ray.is_cut.y ? ray.last : -1.0);
    vec3 chosen = vec3(equal(uvec3(plane), uvec3(0, 1, 2)));
    float share = dot(VOLUME_DRAW.slices, chosen);
    float t = dot(share * last_place() - ray.origin, chosen) / dot(ray.way, chosen);
    return share >= 0.0 && finite(t) ? t : -1.0;
}

// A slice at an end of its axis lies in the volume's face, so it gets some room for rounding.
bool is_within(VolumeRay ray, float t) { return t >= 0.0 && t >= 0.99999 * ray.first && t <= 1.00001 * ray.last; }

// A sheet's unit normal at a pixel, on the side of the eye. A maximum faces the eye. The sheet's draw is the current one.
vec3 sheet_normal(Sheet sheet, ivec2 pixel) {
    vec3 direction = ray_direction(pixel + 0.5);
    vec3 normal = direction;
    if (VOLUME_DRAW.mode == SLICES && sheet.plane >= 3) {
        normal = kept_span(ray_origin(pixel + 0.5), sheet.plane == 3 ? direction : -direction).normal;
    } else if (VOLUME_DRAW.mode == SLICES && (!IS_INSTANCED || select_instance(sheet.instance))) {
        mat3 edges = box_of_volume().edges;
        edges /= largest_entry(edges);
        normal = cross(sheet.plane == 0 ? edges[1] : edges[0], sheet.plane == 2 ? edges[1] : edges[2]);
    }
    return normalize(dot(normal, direction) > 0.0 ? -normal : normal);
}

// The first sheet at a pixel whose `order` is beyond `after`. It changes the current draw.
Sheet next_sheet(ivec2 pixel, float after) {
    Sheet sheet = NO_SHEET;
    float lead = 1.0;
    EACH_VOLUME(instance) {
        if (VOLUME_DRAW.mode == EMISSION) continue;
        // That is well over the rounding of a distance.
        lead -= 1e-5;
        select_sampler();
        bool is_sliced = VOLUME_DRAW.mode == SLICES;
        uint planes = !is_sliced ? 1 : HAS_CLIP_PLANES ? 5 : 3;
        // Four bits for each plane count the samples that it covers. The last ray is the pixel's centre.
        uint covered = 0;
        VolumeRay ray;
        [[dont_unroll]] for (uint i = HAS_ONE_SAMPLE ? 1 : 0; i <= SAMPLE_COUNT; ++i) {
            ray = ray_through_volume(i < SAMPLE_COUNT ? pixel + sample_offset(i) : pixel + 0.5);
            for (uint plane = 0; plane < planes && (HAS_ONE_SAMPLE || i < SAMPLE_COUNT); ++plane)
                covered += uint(is_sliced ? is_within(ray, crossing_of(ray, plane)) : ray.first < ray.last) << 4 * plane;
        }
        for (uint plane = 0; plane < planes; ++plane) {
            float coverage = float(covered >> 4 * plane & 15) / float(SAMPLE_COUNT);
            if (coverage == 0.0) continue;
            float t = is_sliced ? crossing_of(ray, plane) : ray.first;
            vec3 place = ray.origin + t * ray.way;
            if (!is_sliced && ray.first < ray.last) t = find_maximum(ray, place);
            float order = lead * max(t, 1e-30);
            if (!(t >= 0.0 && order > after && order < sheet.order)) continue;
            // A plane midway between two layers of samples must show one of them all over, however it is rounded.
            if (is_sliced && is_nearest()) place += min(3e-5 * largest(last_place()), 0.02);
            place = clamp(place, vec3(0.0), last_place());
            Reading reading = reading_at(place);
            if (reading.presence < 0.499) continue;
            vec4 colour = vec4(exact_colour(reading.level, place) * volume_tint(), transfer_at(reading.level).opacity);
            colour.a = clamp(colour.a, 0.0, 1.0) * DRAW.opacity * coverage;
            float value = (reading.level - current.bias) / current.gain + current.low;
            sheet = Sheet(t, order, colour, current_draw, instance, plane, place, value);
        }
    }
    return sheet;
}

#endif
