// The outline of a rod that is a few pixels wide. It is a little larger than the rod, and far cheaper than a ray.

#ifndef THIN_RODS_GLSL
#define THIN_RODS_GLSL

#include "kinds/rods.glsl"

// In pixels: the greatest radius of a thin rod, and what is added to its lengths for rounding.
const float MAX_THIN_RADIUS = 3.0;
const float OUTLINE_SLACK = 0.02;

// In pixels. Its other lengths are from `start`, along a unit vector or aside.
struct Outline {
    vec2 start;
    vec2 along;
    float radius;
    float head_radius;
    // Where the head starts and ends, and how fast it narrows towards that end.
    float head;
    float end;
    float taper;
};

// Returns false for a rod that is wide, much nearer at one end, or far outside the picture.
bool find_thin_outline(Rod rod, out Outline outline) {
    vec3 tip = rod.start + rod.extent * rod.axis;
    vec3 start = clip_from_fitted(rod.start);
    vec3 end = clip_from_fitted(tip);
    vec2 ws = vec2(w_at(start.z), w_at(end.z));
    outline.start = picture_from_clip(start).xy;
    vec2 way = picture_from_clip(end).xy - outline.start;
    float size = length(way);
    outline.along = size > 1e-3 ? way / size : vec2(1.0, 0.0);

    // The least and the most pixels for a unit at right angles to the ray. Away from the middle, a ball is an ellipse.
    vec2 focal = 0.5 * VIEW.pixels / view_edges() / (IS_ORTHOGRAPHIC ? VIEW.span : 1.0);
    vec2 secants = IS_ORTHOGRAPHIC ? vec2(1.0) : vec2(distance(rod.start, VIEW.eye), distance(tip, VIEW.eye)) / ws;
    float secant = max(secants.x, secants.y);
    float nearest = IS_ORTHOGRAPHIC ? 1.0 : min(ws.x, ws.y) - rod.head_radius;
    float least = min(focal.x, focal.y) / max(ws.x, ws.y);
    float most = max(focal.x, focal.y) * secant / nearest;
    outline.radius = most * rod.radius + OUTLINE_SLACK;
    outline.head_radius = most * rod.head_radius + OUTLINE_SLACK;

    float share = IS(ARROWS) ? 1.0 - rod.head_length / rod.extent : 1.0;
    float base = size * share * ws.y / mix(ws.x, ws.y, share);
    // The head's base is an ellipse, which is as long as the head points along the ray.
    vec3 ray = IS_ORTHOGRAPHIC ? VIEW.forward : normalize(tip - rod.head_length * rod.axis - VIEW.eye);
    float facing = IS(ARROWS) ? min(abs(dot(rod.axis, ray)) + 2.0 * (1.0 - least / most), 1.0) : 1.0;
    float rim = facing * outline.head_radius + OUTLINE_SLACK;
    outline.head = base - rim;
    outline.end = max(size + OUTLINE_SLACK, base + rim);
    outline.taper = outline.head_radius / max(outline.end - base - rim, 1e-3);
    if (IS(ARROWS)) outline.radius = max(outline.radius, -outline.head);
    return outline.head_radius <= MAX_THIN_RADIUS && 2.0 * nearest > max(ws.x, ws.y)
        && all(lessThan(abs(outline.start) + size, vec2(32768.0)));
}

// `place` is along it and aside.
bool is_in_outline(Outline outline, vec2 place) {
    float in_head = min(outline.head_radius, OUTLINE_SLACK + outline.taper * (outline.end - place.x));
    return abs(place.y) <= (place.x < outline.head ? outline.radius : in_head) && place.x >= -outline.radius;
}

#endif
