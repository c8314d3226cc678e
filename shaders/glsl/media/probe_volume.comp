#version 460
#extension GL_GOOGLE_include_directive : require
// Chooses where rays read a volume's scalars. A copy in bricks pays for itself only if rays spend long in the volume, so
// one workgroup estimates how much of it is occupied. The picture is the same either way.

#include "dispatch.glsl"
#include "media/volume.glsl"

layout(local_size_x = MEDIA_THREADS) in;

REFERENCE writeonly buffer ChosenGridAt { ScalarGrid it; };

const uint PROBES_IN_THREAD = 4;

// The inverted least key of the probed scalars, and the greatest.
shared uint low_key;
shared uint high_key;
shared uint occupied;

// Adds this thread's probes to `occupied`.
void probe() {
    vec4 values;
    [[unroll]] for (uint i = 0; i < PROBES_IN_THREAD; ++i) {
        uint index = scrambled(PROBES_IN_THREAD * gl_LocalInvocationIndex + i) % sample_count();
        values[i] = read_float(VOLUME_DRAW.samples, index);
    }
    [[unroll]] for (uint i = 0; i < PROBES_IN_THREAD; ++i) {
        if (!finite(values[i])) continue;
        atomicMax(low_key, ~sort_key(values[i]));
        atomicMax(high_key, sort_key(values[i]));
    }
    barrier();
    select_range(low_key, high_key);
    uint own = 0;
    [[unroll]] for (uint i = 0; i < PROBES_IN_THREAD; ++i)
        own += uint(!is_nan(values[i]) && transfer_at(clamped_level_of(values[i])).opacity > 0.0);
    atomicAdd(occupied, own);
}

void main() {
    select_dispatched_draw();
    if (gl_LocalInvocationIndex == 0) {
        low_key = 0;
        high_key = 0;
        occupied = 0;
    }
    barrier();
    if (given(VOLUME_DRAW.bricks) && VOLUME_DRAW.min_occupied > 0.0) probe();
    barrier();
    if (gl_LocalInvocationIndex > 0) return;

    uvec3 size = VOLUME_DRAW.size;
    ScalarGrid grid = ScalarGrid(VOLUME_DRAW.samples, 0, uvec3(1, size.x, size.x * size.y), uvec3(0));
    if (given(VOLUME_DRAW.bricks) && float(occupied) >= VOLUME_DRAW.min_occupied * (PROBES_IN_THREAD * MEDIA_THREADS)) {
        // Within a brick y runs fastest, and then x, as `scan_volume.comp` writes it.
        uvec3 within = uvec3(BLOCK_SIDE, 1, BLOCK_SIDE * BLOCK_SIDE);
        uvec3 between = BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE * strides_of(VOLUME_DRAW.blocks);
        grid = ScalarGrid(VOLUME_DRAW.bricks, 1, within, between - BLOCK_SIDE * within);
    }
    ChosenGridAt chosen = ChosenGridAt(VOLUME_DRAW.grid);
    chosen.it = grid;
}
