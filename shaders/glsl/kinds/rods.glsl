// Rods: tubes and arrows. As spheres are, they are found by a ray through each sample near them.
//
// A tube's segment is a cylinder with a ball at each end, so segments that share a vertex have a round joint. An
// arrow is a cylinder and a cone.

#ifndef RODS_GLSL
#define RODS_GLSL

#include "kinds/spheres.glsl"

// In fitted space.
struct Rod {
    uvec2 vertices;
    vec3 start;
    // A unit vector towards its end, which is `extent` away.
    vec3 axis;
    float extent;
    float radius;
    // A tube's head is as wide as the rest, and has no length.
    float head_radius;
    float head_length;
};

// Selects a rod. Returns false if it is not drawn.
bool find_rod(uint shape, out Rod rod) {
    rod = Rod(uvec2(0), vec3(0.0), vec3(1.0, 0.0, 0.0), 0.0, 0.0, 0.0, 0.0);
    if (!select_shape(shape)) return false;
    uvec2 vertices = uvec2(vertex_at(2 * current_shape), vertex_at(2 * current_shape + 1));
    if (max(vertices.x, vertices.y) >= DRAW.max_vertices) return false;
    vec3 start = position_of(vertices.x);
    vec3 way = position_of(vertices.y) - start;
    float rod_length = length(way);
    float radius = (IS(ARROWS) ? shaft_radius(current_shape) : DRAW.radius) * local_scale() * BOUNDS.scale;
    float nearest = dot(start - VIEW.eye, VIEW.forward) + min(dot(way, VIEW.forward), 0.0);
    rod.vertices = vertices;
    rod.start = start;
    if (rod_length > 0.0) rod.axis = way / rod_length;
    rod.extent = rod_length;
    rod.radius = max(radius, min_radius(nearest));
    rod.head_radius = IS(ARROWS) ? max(HEAD_RADIUS * radius, rod.radius) : rod.radius;
    if (IS(ARROWS)) rod.head_length = min(HEAD_LENGTH * radius, 0.5 * rod_length);
    bool has_size = radius > 0.0 && (rod_length > 0.0 || !IS(ARROWS));
    return finite(start - VIEW.eye) && finite(rod_length) && finite(radius) && radius < 1e18 && has_size;
}

// The ways in which a path runs through the current segment's two ends, or zeros where it stops. Each is the sum of two
// unit vectors.
mat2x3 joints_of(Rod rod) {
    mat2x3 joints = mat2x3(0.0);
    if (!IS(TUBES) || DRAW.path_segments == 0) return joints;
    uint step = current_shape % DRAW.path_segments;
    if (step > 0) joints[0] = rod.axis + normalize(rod.start - position_of(rod.vertices.x - 1));
    if (step + 1 < DRAW.path_segments && current_shape + 1 < primitive_count())
        joints[1] = rod.axis + normalize(position_of(rod.vertices.y + 1) - position_of(rod.vertices.y));
    return mat2x3(finite(joints[0]) ? joints[0] : vec3(0.0), finite(joints[1]) ? joints[1] : vec3(0.0));
}

// Two boxes, in pixels. A rod lies inside those that are a blend of them.
struct Sweep {
    vec4 first;
    vec4 last;
};

// Returns false if none of the rod can be seen.
bool project_rod(Rod rod, out Sweep sweep) {
    vec2 pixels = VIEW.pixels;
    sweep = Sweep(vec4(0.0, 0.0, pixels), vec4(0.0, 0.0, pixels));
    float radius = rod.head_radius;
    vec3 start = in_view_axes(rod.start);
    vec3 end = in_view_axes(rod.start + rod.extent * rod.axis);
    vec3 near = start.z < end.z ? start : end;
    vec3 far = start.z < end.z ? end : start;
    if (far.z + radius <= near_plane()) return false;
    // What is nearer than this has no box. It is beside the eye, or else it may be anywhere in the picture.
    float limit = max(1.01 * radius, 1e-4 * far.z);
    if (!IS_ORTHOGRAPHIC && near.z < limit) {
        vec3 cut = far.z > limit ? mix(near, far, (limit - near.z) / (far.z - near.z)) : far;
        if (near.z < -radius) near = mix(near, far, (-radius - near.z) / (far.z - near.z));
        if (dot(vec4(sides_passed(near, radius)), vec4(sides_passed(cut, radius))) == 0.0) return true;
        if (far.z <= limit) return false;
        near = vec3(cut.xy, limit);
    }
    sweep.first = (0.5 + 0.5 * box_of_ball(far, radius)) * pixels.xyxy;
    sweep.last = (0.5 + 0.5 * box_of_ball(near, radius)) * pixels.xyxy;
    return all(lessThan(min(sweep.first.xy, sweep.last.xy), pixels))
        && all(greaterThan(max(sweep.first.zw, sweep.last.zw), vec2(0.0)));
}

// The first and the last pixel that it may touch.
ivec4 box_of_sweep(Sweep sweep) {
    vec4 box = vec4(min(sweep.first.xy, sweep.last.xy), max(sweep.first.zw, sweep.last.zw));
    return ivec4(clamp(box, vec4(FIRST_PIXEL.xyxy), vec4(LAST_PIXEL.xyxy)));
}

// Narrows a range of blends to those for which `start + blend * change` is not negative.
void keep_positive(inout vec2 blends, float start, float change) {
    if (change > 0.0) blends.x = max(blends.x, -start / change);
    else if (change < 0.0) blends.y = min(blends.y, -start / change);
    else if (start < 0.0) blends.y = -1.0;
}

// The least and the greatest x that it may have at a height in the picture. They are reversed if it has none.
vec2 span_of_sweep(Sweep sweep, float y) {
    vec4 change = sweep.last - sweep.first;
    vec2 blends = vec2(0.0, 1.0);
    keep_positive(blends, y - sweep.first.y, -change.y);
    keep_positive(blends, sweep.first.w - y, change.w);
    if (blends.x > blends.y) return vec2(1.0, 0.0);
    vec2 lefts = sweep.first.x + blends * change.x;
    vec2 rights = sweep.first.z + blends * change.z;
    vec2 pixels = VIEW.pixels;
    return clamp(vec2(min(lefts.x, lefts.y), max(rights.x, rights.y)), -1.0, pixels.x);
}

// A ray, as its parts along a rod's axis and across it. It starts near the rod, so that floats keep the detail.
struct RodRay {
    float along;
    float along_rate;
    vec3 across;
    vec3 across_rate;
};

const float MISSED = 3e38;

// Where a ray meets a rod.
struct RodHit {
    // Along the ray, or `MISSED`.
    float t;
    // Of any length.
    vec3 normal;
    // From the rod's start.
    vec3 offset;
};

void offer(inout RodHit hit, float t, vec3 normal) {
    if (t < hit.t) hit = RodHit(t, normal, vec3(0.0));
}

void meet_cylinder(inout RodHit hit, RodRay ray, float radius, float cylinder_length) {
    float square = dot(ray.across_rate, ray.across_rate);
    if (square < 1e-12) return;
    float nearest = -dot(ray.across, ray.across_rate) / square;
    vec3 beside = ray.across + nearest * ray.across_rate;
    float inside = radius * radius - dot(beside, beside);
    if (inside < 0.0) return;
    float t = nearest - sqrt(inside / square);
    float along = ray.along + t * ray.along_rate;
    if (along >= 0.0 && along <= cylinder_length) offer(hit, t, ray.across + t * ray.across_rate);
}

// `from_centre` leads to the ray's start.
void meet_ball(inout RodHit hit, vec3 from_centre, vec3 direction, float radius) {
    float nearest = -dot(from_centre, direction);
    vec3 beside = from_centre + nearest * direction;
    float inside = radius * radius - dot(beside, beside);
    if (inside >= 0.0) offer(hit, nearest - sqrt(inside), beside - sqrt(inside) * direction);
}

// It faces the rod's start.
void meet_disc(inout RodHit hit, RodRay ray, vec3 axis, float along, float radius) {
    if (ray.along_rate <= 0.0) return;
    float t = (along - ray.along) / ray.along_rate;
    vec3 across = ray.across + t * ray.across_rate;
    if (dot(across, across) <= radius * radius) offer(hit, t, -axis);
}

void meet_head(inout RodHit hit, RodRay ray, Rod rod) {
    float slope = rod.head_radius / rod.head_length;
    // The cone's radius beside the ray's start, and how it changes along the ray.
    vec2 radius = slope * vec2(rod.extent - ray.along, -ray.along_rate);
    float a = dot(ray.across_rate, ray.across_rate) - radius.y * radius.y;
    float b = dot(ray.across, ray.across_rate) - radius.x * radius.y;
    float c = dot(ray.across, ray.across) - radius.x * radius.x;
    float discriminant = b * b - a * c;
    if (discriminant < 0.0) return;
    // The root at which the ray goes in, in the form that does not cancel.
    float t = b < 0.0 ? c / (sqrt(discriminant) - b) : -(b + sqrt(discriminant)) / a;
    float met = radius.x + t * radius.y;
    if (met > 0.0 && met <= rod.head_radius) offer(hit, t, ray.across + t * ray.across_rate + met * slope * rod.axis);
}

// `offset` is from the rod's start.
bool is_inside_rod(Rod rod, vec3 offset) {
    float along = dot(offset, rod.axis);
    float apart = length(offset - clamp(along, 0.0, rod.extent) * rod.axis);
    if (!IS(ARROWS)) return apart <= rod.radius;
    float to_tip = rod.extent - along;
    float radius = to_tip > rod.head_length ? rod.radius : to_tip * rod.head_radius / rod.head_length;
    return along >= 0.0 && apart <= radius;
}

// For the ray through `place`. A rod that a plane cuts is solid.
RodHit intersect_rod(Rod rod, vec2 place) {
    vec3 direction = normalize(ray_direction(place));
    vec3 start = ray_origin(place) - rod.start;
    vec3 end = rod.extent * rod.axis;
    start += dot(end - start, direction) * direction;
    RodRay ray = RodRay(dot(start, rod.axis), dot(direction, rod.axis), start, direction);
    ray.across -= ray.along * rod.axis;
    ray.across_rate -= ray.along_rate * rod.axis;

    RodHit hit = RodHit(MISSED, -direction, vec3(0.0));
    meet_cylinder(hit, ray, rod.radius, rod.extent - rod.head_length);
    if (IS(ARROWS)) {
        meet_head(hit, ray, rod);
        meet_disc(hit, ray, rod.axis, 0.0, rod.radius);
        meet_disc(hit, ray, rod.axis, rod.extent - rod.head_length, rod.head_radius);
    } else if (hit.t == MISSED) {
        meet_ball(hit, start, direction, rod.radius);
        meet_ball(hit, start - end, direction, rod.radius);
    }
    if (HAS_CLIP_PLANES && hit.t != MISSED) {
        KeptSpan kept = kept_span(rod.start + start, direction);
        if (kept.first > hit.t) {
            hit.t = is_inside_rod(rod, start + kept.first * direction) ? kept.first : MISSED;
            hit.normal = kept.normal;
        }
        if (hit.t > kept.last) hit.t = MISSED;
    }
    hit.offset = start + (hit.t == MISSED ? 0.0 : hit.t) * direction;
    return hit;
}

// How far a hit is from the rod's start to its end.
float fraction_along(Rod rod, RodHit hit) {
    return clamp(dot(hit.offset, rod.axis) / max(rod.extent, 1e-37), 0.0, 1.0);
}

#endif
