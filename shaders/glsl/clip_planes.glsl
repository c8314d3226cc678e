// The planes that cut the geometry. Everything here is in fitted space.

#ifndef CLIP_PLANES_GLSL
#define CLIP_PLANES_GLSL

#include "camera.glsl"

// How far a point is on the kept side of each of four planes, in local space.
vec4 clearances(mat4 planes, vec3 point) { return vec4(point / BOUNDS.scale + BOUNDS.centre, 1.0) * planes; }

// What lies in a plane is kept, though rounding has moved it.
bool is_clipped(vec3 point) {
    if (!HAS_CLIP_PLANES) return false;
    vec4 least = min(clearances(FRAME.clip_planes, point), clearances(FRAME.more_clip_planes, point));
    float rounding = 4e-6 * largest(abs(point - VIEW.eye)) / BOUNDS.scale;
    return min(min(least.x, least.y), min(least.z, least.w)) < -rounding;
}

// The part of a ray that is kept, as distances along it.
struct KeptSpan {
    float first;
    float last;
    // That of the plane through which the ray comes in.
    vec3 normal;
};

void narrow_span(inout KeptSpan span, mat4 planes, vec3 origin, vec3 direction) {
    vec4 starts = clearances(planes, origin) * BOUNDS.scale;
    vec4 rates = vec4(direction, 0.0) * planes;
    [[unroll]] for (int i = 0; i < 4; ++i) {
        float crossing = rates[i] != 0.0 ? -starts[i] / rates[i] : starts[i] < 0.0 ? -3e38 : 3e38;
        if (rates[i] <= 0.0) span.last = min(span.last, crossing);
        else if (crossing > span.first) span = KeptSpan(crossing, span.last, -planes[i].xyz);
    }
}

KeptSpan kept_span(vec3 origin, vec3 direction) {
    KeptSpan span = KeptSpan(-3e38, 3e38, vec3(0.0));
    narrow_span(span, FRAME.clip_planes, origin, direction);
    narrow_span(span, FRAME.more_clip_planes, origin, direction);
    return span;
}

#endif
