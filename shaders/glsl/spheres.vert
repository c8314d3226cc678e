#version 460
#extension GL_GOOGLE_include_directive : require
// Two triangles cover each sphere's box.

#include "vertex.glsl"
#include "footprints.glsl"
#include "spheres.glsl"
layout(location = 5) flat out vec4 sphere;

void main() {
    uint vertex = vertex_at(push.draw, gl_VertexIndex / 6), corner = gl_VertexIndex % 6;
    emit(vertex, AWAY);
    vec4 found, box;
    bool is_seen = find_sphere(vertex, found, box);
    vec2 place = vec2(RIBBON_ENDS[corner] == 0 ? floor(box.x) : ceil(box.z), RIBBON_SIDES[corner] < 0.0 ? floor(box.y) : ceil(box.w));
    sphere = found, gl_Position = is_seen && is_sound(box) ? vec4(2.0 * place / VIEW.pixels - 1.0, 0.5, 1.0) : AWAY;
}
