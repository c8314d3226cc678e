#version 460
#extension GL_GOOGLE_include_directive : require
// Writes each draw's indirect command. Its shapes are split evenly among instances, so that the number of
// vertices in one stays within 32 bits.

#include "hardware/commands.glsl"

layout(local_size_x = RASTER_THREADS) in;

const uint MAX_INSTANCE_SHAPES = 65536;

uint divide_rounding_up(uint value, uint divisor) { return value / divisor + uint(value % divisor != 0); }

void main() {
    current_draw = gl_GlobalInvocationID.x;
    if (current_draw >= push.draw_count) return;
    uint shapes = BOUNDS.is_refused != 0 ? 0 : shape_count();
    uint instances = max(divide_rounding_up(shapes, MAX_INSTANCE_SHAPES), 1);
    COMMAND.vertex_count = 3 * pieces_per_shape() * divide_rounding_up(shapes, instances);
    COMMAND.instance_count = instances;
}
