// Which draw a workgroup of a compute pass takes.

#ifndef DISPATCH_GLSL
#define DISPATCH_GLSL

#include "frame.glsl"

// A dispatch takes one draw, or a batch of them with one for each workgroup along z.
void select_dispatched_draw() {
    current_draw = push.draw;
    if (!TAKES_ONE_DRAW && push.is_batched != 0)
        current_draw = read_word(FRAME.batches, push.draw + gl_WorkGroupID.z);
}

#endif
