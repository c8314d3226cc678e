#version 460
#extension GL_GOOGLE_include_directive : require
// A solid point is a triangle that covers its disc.

#include "hardware/vertex.glsl"
#include "kinds/points.glsl"

// Its centre and its diameter, in pixels.
layout(location = 1) flat out vec3 disc;

void main() {
    uint point, vertex;
    vec3 place;
    ivec4 box;
    disc = vec3(0.0);
    if (!start_vertex(point) || !find_point(point, 0.5 * point_diameter(), vertex, place, box)) return;
    disc = vec3(place.xy, point_diameter());
    emit_cover(box, place.z);
}
