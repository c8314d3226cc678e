// What the vertex shaders share. Only `emit` writes a position, and it makes one from clamped integers with w
// = 1.
// So whatever the buffers hold, fixed-function hardware sees no NaN, no huge corner and nothing behind the
// eye.

#include "hardware/commands.glsl"

// The shape's number among those of all draws.
layout(location = 0) flat out uint shape;

// `at` is in 256ths of a pixel.
void emit(ivec2 at, float depth) {
    int margin = int(GUARD_BAND) + 1;
    at = clamp(at, ivec2(-margin * SUBPIXELS), (2 * PICTURE + margin) * SUBPIXELS);
    // The bits of any float outside 0 to 1 are greater than those of 1.
    depth = uintBitsToFloat(min(floatBitsToUint(depth), floatBitsToUint(1.0)));
    gl_Position = vec4(vec2(at - PICTURE * (SUBPIXELS / 2)) / vec2(PICTURE * (SUBPIXELS / 2)), depth, 1.0);
}

// Gives the number in its draw of this vertex's shape, and returns false if there is no such shape.
// Until `emit` is called again, the vertex is at one place outside the picture, so a dropped triangle has no
// area.
bool start_vertex(out uint own) {
    current_draw = push.draw;
    uint shape_vertices = 3 * pieces_per_shape();
    own = uint(gl_InstanceIndex) * (COMMAND.vertex_count / shape_vertices)
        + uint(gl_VertexIndex) / shape_vertices;
    shape = DRAW.first_shape + own;
    emit(ivec2(-SUBPIXELS), 0.0);
    return own < shape_count();
}

// Emits a corner of a right triangle that covers the pixels from `box.xy` to `box.zw`.
void emit_cover(ivec4 box, float depth) {
    uint corner = uint(gl_VertexIndex) % 3;
    ivec2 size = box.zw - box.xy + 1;
    emit((box.xy + 2 * size * ivec2(corner == 1, corner == 2)) * SUBPIXELS, depth);
}
