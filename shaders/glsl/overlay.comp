#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
// Blends the overlay's triangles over the picture, in linear light. The host has listed the triangles of
// each tile in order, and a workgroup takes each tile that has any.

#include "layout"

// On a GPU a thread has one pixel. On a CPU it has many, because reading a triangle costs most there.
layout(constant_id = 5) const uint THREADS = 128;
const uint PIXELS = OVERLAY_TILE_WIDTH * OVERLAY_TILE_HEIGHT / THREADS;

layout(local_size_x_id = 5) in;
layout(push_constant, scalar) uniform PushBlock { OverlayPush push; };

#define REFERENCE layout(buffer_reference, buffer_reference_align = 4, scalar) restrict
REFERENCE readonly buffer Vertices { OverlayVertex at[]; };
REFERENCE readonly buffer Triangles { OverlayTriangle at[]; };
REFERENCE readonly buffer Tiles { OverlayTile at[]; };
REFERENCE readonly buffer Words { uint at[]; };
REFERENCE buffer Pixels { uint at[]; };

// Each thread fetches one triangle for all, so a long list costs few trips to memory.
shared OverlayVertex corners[3 * THREADS];
shared uvec2 boxes[THREADS];

uvec2 unpack_pixel(uint word) { return uvec2(word & 0xffff, word >> 16); }

vec4 colour_of(OverlayVertex vertex) {
    return vec4(unpackUnorm2x16(vertex.red_green), unpackUnorm2x16(vertex.blue_alpha));
}

// Twice the signed area between an edge and a point. The reversed edge gives exactly the opposite, and
// never 0, so of two triangles that share an edge just one has each pixel.
float edge(vec2 from, vec2 to, vec2 point) {
    bool is_reversed = to.x < from.x || (to.x == from.x && to.y < from.y);
    vec2 first = is_reversed ? to : from;
    precise vec2 way = (is_reversed ? from : to) - first;
    precise float area = way.x * (point.y - first.y) - way.y * (point.x - first.x);
    return (is_reversed ? -1.0 : 1.0) * (area == 0.0 ? 1e-20 : area);
}

// A triangle's premultiplied colour at a pixel.
vec4 ink_at(OverlayVertex a, OverlayVertex b, OverlayVertex c, uvec2 box, uvec2 pixel) {
    if (any(lessThan(pixel, unpack_pixel(box.x))) || any(greaterThan(pixel, unpack_pixel(box.y))))
        return vec4(0.0);
    vec2 centre = pixel + 0.5;
    vec3 weights = vec3(
        edge(b.position, c.position, centre),
        edge(c.position, a.position, centre),
        edge(a.position, b.position, centre));
    if (any(lessThan(weights, vec3(0.0))) && any(greaterThan(weights, vec3(0.0)))) return vec4(0.0);
    weights /= weights.x + weights.y + weights.z;
    uvec2 atlas_size = uvec2(push.atlas_width, push.atlas_height);
    uvec2 texel = min(uvec2(mat3x2(a.uv, b.uv, c.uv) * weights * atlas_size), atlas_size - 1);
    vec4 colour = mat3x4(colour_of(a), colour_of(b), colour_of(c)) * weights;
    return colour * unpackUnorm2x16(Words(push.atlas).at[texel.y * push.atlas_width + texel.x]).xxxy;
}

// One of the thread's own pixels.
uvec2 pixel_in(OverlayTile tile, uint own) {
    uint index = own * THREADS + gl_LocalInvocationIndex;
    return unpack_pixel(tile.corner) + uvec2(index % OVERLAY_TILE_WIDTH, index / OVERLAY_TILE_WIDTH);
}

void blend(uvec2 pixel, vec4 ink) {
    Pixels pixels = Pixels(push.pixels);
    uint index = pixel.y * push.width + pixel.x;
    vec3 srgb = unpackUnorm4x8(pixels.at[index]).bgr;
    vec3 curved = pow((srgb + 0.055) / 1.055, vec3(2.4));
    vec3 below = mix(srgb / 12.92, curved, greaterThan(srgb, vec3(0.04045)));
    vec3 light = max(ink.rgb + (1.0 - ink.a) * below, 0.0);
    curved = 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055;
    srgb = mix(12.92 * light, curved, greaterThan(light, vec3(0.0031308)));
    pixels.at[index] = packUnorm4x8(vec4(srgb.bgr, 1.0));
}

void main() {
    uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (number >= push.tile_count) return;
    OverlayTile tile = Tiles(push.tiles).at[number];
    uint thread = gl_LocalInvocationIndex;
    vec4 inks[PIXELS];
    [[unroll]] for (uint own = 0; own < PIXELS; ++own) inks[own] = vec4(0.0);
    for (uint first = tile.first; first < tile.end; first += THREADS) {
        uint count = min(tile.end - first, THREADS);
        if (thread < count) {
            OverlayTriangle triangle = Triangles(push.triangles).at[Words(push.lists).at[first + thread]];
            corners[3 * thread] = Vertices(push.vertices).at[triangle.a];
            corners[3 * thread + 1] = Vertices(push.vertices).at[triangle.b];
            corners[3 * thread + 2] = Vertices(push.vertices).at[triangle.c];
            boxes[thread] = uvec2(triangle.first_pixel, triangle.last_pixel);
        }
        barrier();
        for (uint i = 0; i < count; ++i) {
            OverlayVertex a = corners[3 * i], b = corners[3 * i + 1], c = corners[3 * i + 2];
            uvec2 box = boxes[i];
            [[unroll]] for (uint own = 0; own < PIXELS; ++own) {
                vec4 above = ink_at(a, b, c, box, pixel_in(tile, own));
                inks[own] = above + (1.0 - above.a) * inks[own];
            }
        }
        barrier();
    }
    // Every box is inside the picture, so a pixel outside it has no ink.
    [[unroll]] for (uint own = 0; own < PIXELS; ++own)
        if (inks[own] != vec4(0.0)) blend(pixel_in(tile, own), inks[own]);
}
