// Grids. A cell is two triangles, and has the number of its first vertex, so the last number in a row has no
// cell.

#ifndef GRID_GLSL
#define GRID_GLSL

#include "vertices.glsl"

bool is_cell(uint cell) { return (cell + 1) % DRAW.columns != 0; }

uvec3 grid_vertices() {
    uint cell = current_shape / 2;
    uint below = cell + DRAW.columns;
    return current_shape % 2 == 0 ? uvec3(cell, below, cell + 1) : uvec3(below, below + 1, cell + 1);
}

// From a vertex's four neighbours. Zero where they do not tell.
vec3 grid_normal(uint column, uint row) {
    uint columns = DRAW.columns;
    uint vertex = row * columns + column;
    vec3 along = position_of(vertex + uint(column + 1 < columns)) - position_of(vertex - uint(column > 0));
    vec3 across = position_of(vertex + columns * uint(vertex + columns < DRAW.max_vertices))
        - position_of(vertex - columns * uint(row > 0));
    vec3 perpendicular = normalize(cross(across, along));
    return finite(perpendicular) ? perpendicular : vec3(0.0);
}

// Those of the current triangle's corners.
mat3 grid_normals() {
    uint second = current_shape % 2;
    uint row = current_shape / 2 / DRAW.columns;
    uint column = current_shape / 2 - row * DRAW.columns;
    return mat3(
        grid_normal(column, row + second),
        grid_normal(column + second, row + 1),
        grid_normal(column + 1, row));
}

#endif
