// The hardware rasteriser's indirect commands, one for each draw. Every shape is drawn as triangles with no
// index buffer, whose vertices fetch the shape for themselves.

#include "raster/triangles.glsl"

REFERENCE buffer Commands { DrawCommand at[]; };
#define COMMAND Commands(push.commands).at[current_draw]

// How many triangles are emitted for each shape of the current draw.
uint pieces_per_shape() { return max(COMMAND.clipped_pieces, 1); }
