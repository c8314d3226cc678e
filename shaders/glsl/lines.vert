#version 460
#extension GL_GOOGLE_include_directive : require

#include "vertex.glsl"

void main() {
    uint line = gl_VertexIndex / 6, corner = gl_VertexIndex % 6;
    uint first = vertex_at(push.draw, 2 * line), second = vertex_at(push.draw, 2 * line + 1);
    emit(first, AWAY);
    if (max(first, second) >= DRAW.vertices) {
        gl_Position = AWAY;
        return;
    }
    vec3 start = position_of(first), end = position_of(second);
    vec3 place = RIBBON_ENDS[corner] == 0 ? ribbon_end(start, end) : ribbon_end(end, start);
    normal = RIBBON_SIDES[corner] * across_ribbon(start, end);
    to_eye = VIEW.eye - place, colour = line_colour(first, second, place) * DRAW.tint;
    vec4 clip = VIEW.to_clip * vec4(place + normal * ribbon_half_width(place), 1.0);
    // A line with no length has no way across it.
    gl_Position = !(finite(start) && finite(end) && finite(normal)) ? AWAY : is_sound(clip) ? clip : NO_CORNER;
}
