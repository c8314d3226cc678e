// A convex hull with ten faces: a bounding box, cut by four planes that are parallel to the fitted view's
// sides. It is in local space, turned so that y is up. Each number is a support, which is the furthest that
// the geometry goes in one direction, so hulls are joined by a maximum and the order makes no difference.

#ifndef HULL_GLSL
#define HULL_GLSL

#include "frame.glsl"

struct Hull {
    // Along x, y and z.
    vec3 ahead;
    // Along -x, -y and -z.
    vec3 behind;
    // The greatest product with each of `VIEW.sides`.
    vec4 sides;
};

const uint SUPPORTS = 10;
const uint BOX_SUPPORTS = 6;
const float NO_SUPPORT = -1.5e38;
const Hull EMPTY_HULL = Hull(vec3(NO_SUPPORT), vec3(NO_SUPPORT), vec4(NO_SUPPORT));
// Coordinates are clamped to this, so that no support or size overflows.
const float MAX_COORDINATE = 1e37;
// A watched face that is so far out holds everything, and one so far in holds nothing.
const float FAR_OUT = 1e38;

bool is_empty(Hull hull) { return largest(hull.ahead) <= NO_SUPPORT; }

float support_of(Hull hull, uint index) {
    return index < 3 ? hull.ahead[index % 3] : index < 6 ? hull.behind[index % 3] : hull.sides[(index + 2) % 4];
}

Hull joined(Hull a, Hull b) {
    return Hull(max(a.ahead, b.ahead), max(a.behind, b.behind), max(a.sides, b.sides));
}

Hull intersected(Hull a, Hull b) {
    return Hull(min(a.ahead, b.ahead), min(a.behind, b.behind), min(a.sides, b.sides));
}

// The product of a vector with each side.
vec4 along_sides(vec3 v) {
    precise vec4 products = vec4(v, 0.0) * VIEW.sides;
    return products;
}

// With each face moved outwards.
Hull widened(Hull hull, float distance) {
    vec4 lengths = vec4(0.0, 0.0, 0.0, 1.0) * VIEW.sides;
    return Hull(hull.ahead + distance, hull.behind + distance, hull.sides + distance * lengths);
}

Hull hull_of_ball(vec3 centre, float radius) {
    centre = clamp(centre, -MAX_COORDINATE, MAX_COORDINATE);
    return widened(Hull(centre, -centre, along_sides(centre)), min(radius, MAX_COORDINATE));
}

// Swept along a vector, both ways.
Hull swept(Hull hull, vec3 way) {
    way = clamp(way, -MAX_COORDINATE, MAX_COORDINATE);
    return Hull(hull.ahead + abs(way), hull.behind + abs(way), hull.sides + abs(along_sides(way)));
}

// These are its box's.
vec3 centre_of(Hull hull) { return 0.5 * hull.ahead - 0.5 * hull.behind; }
vec3 half_size_of(Hull hull) { return max(0.5 * hull.ahead + 0.5 * hull.behind, 0.0); }
// Half of the longest side.
float reach_of(Hull hull) { return largest(half_size_of(hull)); }

// With its sides moved out to its box's corners.
Hull box_of(Hull hull) {
    vec3 reach = half_size_of(hull);
    vec4 corners = abs(along_sides(vec3(reach.x, 0.0, 0.0))) + abs(along_sides(vec3(0.0, reach.y, 0.0)))
        + abs(along_sides(vec3(0.0, 0.0, reach.z)));
    return Hull(hull.ahead, hull.behind, along_sides(centre_of(hull)) + corners);
}

// With no square that can overflow.
float safe_length(vec3 v) {
    float longest = largest(abs(v));
    return longest > 1e-30 ? longest * length(v / longest) : 0.0;
}

float radius_of_hull(Hull hull) { return safe_length(half_size_of(hull)); }

float support_from_key(uint key) { return key == 0 ? NO_SUPPORT : from_sort_key(key); }

// The hull that processes share, in the order of `support_of`.
REFERENCE buffer HullAt { Hull it; };

// Only its box has a meaning.
Hull box_from_keys(uint keys[BOX_SUPPORTS]) {
    Hull box = EMPTY_HULL;
    [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
        box.ahead[axis] = support_from_key(keys[axis]);
        box.behind[axis] = support_from_key(keys[3 + axis]);
    }
    return box;
}

#endif
