// Bounds a frame's drawing. The work of every shape is counted, in pixels, before any large one is filled.
// A frame that passes its allowance is refused: the later passes do nothing, and the host is told.

#ifndef WORKLOAD_GLSL
#define WORKLOAD_GLSL

#include "frame.glsl"

REFERENCE coherent buffer WorkloadAt { Workload it; };
REFERENCE writeonly buffer WorkReportAt { WorkReport it; };
#define WORKLOAD WorkloadAt(push.workload).it

// At most 2^30, so that a sum cannot wrap before it has passed any allowance.
uint work_units(float pixels) { return uint(min(pixels / WORK_UNIT + 0.5, 1073741824.0)); }

// `total` is the work that was found to be too much.
void report_refusal(uint draw, uint total) {
    WorkReportAt report = WorkReportAt(FRAME.work_report);
    report.it.refusal = (draw + 1) << 1 | uint(total <= FRAME.work_limit);
}

uint heaviest_draw() {
    uint heaviest = current_draw;
    uint most = TALLIES.draws[heaviest].work;
    // Two at a time, because lavapipe ends a thread's loops after 65,535 turns.
    for (uint first = 0; first < push.draw_count; first += 2) {
        uint second = min(first + 1, push.draw_count - 1);
        uint draw = TALLIES.draws[second].work > TALLIES.draws[first].work ? second : first;
        uint work = TALLIES.draws[draw].work;
        if (work > most) heaviest = draw;
        most = max(most, work);
    }
    return heaviest;
}

// Adds to the current draw's work. The one caller that takes the frame past its allowance refuses it.
void charge(float pixels) {
    uint allowed = WORKLOAD.allowed;
    uint units = min(work_units(pixels), FRAME.work_limit + 1);
    uint before = atomicAdd(WORKLOAD.total, units);
    if (before > allowed) return;
    atomicAdd(TALLIES.draws[current_draw].work, units);
    if (before + units <= allowed || atomicExchange(WORKLOAD.is_refused, 1) != 0) return;
    TALLIES.bounds.is_refused = 1;
    report_refusal(heaviest_draw(), before + units);
}

#endif
