// A batch of cameras is drawn a piece at a time, in the same memory. A picture's centres are a piece too.

#ifndef PIECES_GLSL
#define PIECES_GLSL

#include "camera.glsl"
#include "raster/queue.glsl"
#include "workload.glsl"

// Every thread of a piece's last pass calls this. Each piece has the whole allowance of work, which its strips share.
void prepare_next_piece() {
    if (push.end == 0 || gl_GlobalInvocationID != uvec3(0)) return;
    Queue queue = QUEUE;
    if (given(push.queue)) queue.head = EMPTY_QUEUE;
    WorkloadAt workload = WorkloadAt(push.workload);
    if (workload.it.is_refused == 0 && LAST_PIXEL == PICTURE - 1) workload.it.total = workload.it.base;
}

// Whether the current view shows nothing of the world, because that is too much work or there is no camera.
bool is_view_refused() { return BOUNDS.is_refused != 0 || HAS_VIEWS && VIEW.is_invalid != 0; }

#endif
