// The farthest depths, at two scales: for each pixel, those of the square of four pixels that starts there, and for
// each tile, the farthest of its pixels'. The tiles' follow the pixels', and fit in a multiprocessor's own cache.

#ifndef FARTHEST_GLSL
#define FARTHEST_GLSL

#include "raster/visibility.glsl"

address farthest_in_square(ivec2 pixel) { return pixel_address(push.farthest, pixel, 4); }

address farthest_in_tile(ivec2 pixel) {
    uvec2 tiles = (uvec2(PICTURE) + TILE - 1) / TILE;
    uvec2 tile = uvec2(pixel) / TILE;
    uint first = push.view_count * PICTURE.x * PICTURE.y;
    return element(push.farthest, first + (view_in_piece() * tiles.y + tile.y) * tiles.x + tile.x, 4);
}

#endif
