#version 460
#extension GL_GOOGLE_include_directive : require
// Finds the most pieces that clipping makes of any triangle of one draw. Each of its triangles is then
// emitted as that many, in its own place in the order, so that of two shapes at one depth the later is still
// seen.

#include "hardware/commands.glsl"
#include "hardware/cut.glsl"

layout(local_size_x = RASTER_THREADS) in;

void main() {
    current_draw = push.draw;
    uint count = BOUNDS.is_refused != 0 ? 0 : shape_count();
    uint pieces = 0;
    uint stride = gl_NumWorkGroups.x * RASTER_THREADS;
    for (uint triangle = gl_GlobalInvocationID.x; triangle < count; triangle += stride) {
        Corner a, b, c;
        vec3 polygon[MAX_CORNERS];
        if (project_triangle(triangle, a, b, c) && needs_clipping(a, b, c))
            pieces = max(pieces, clip_to_fan(a, b, c, polygon));
    }
    if (pieces > 1) atomicMax(COMMAND.clipped_pieces, pieces);
}
