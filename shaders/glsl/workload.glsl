// Bounds a frame's drawing. The work of every shape is counted, in pixels, before any large one is filled.
// A frame that passes its allowance is refused: the later passes do nothing, and the host is told.
// Include geometry.glsl first.

REFERENCE coherent buffer WorkloadAt {
    Workload head;
    uint by_draw[];
};
REFERENCE writeonly buffer WorkReportAt { WorkReport it; };
REFERENCE writeonly buffer RefusedBoundsAt { Bounds it; };
#define WORKLOAD WorkloadAt(push.workload)

// At most 2^30, so that a sum cannot wrap before it has passed any allowance.
uint work_units(float pixels) { return uint(min(pixels / WORK_UNIT + 0.5, 1073741824.0)); }

// `total` is the work that was found to be too much.
void report_refusal(uint draw, uint total) {
    WorkReportAt(push.work_report).it.refusal = (draw + 1) << 1 | uint(total <= VIEW.work_limit);
}

// Adds to the frame's work. The one caller that takes it past the allowance refuses the frame.
void charge(uint draw, float pixels) {
    uint allowed = WORKLOAD.head.allowed;
    uint units = min(work_units(pixels), VIEW.work_limit + 1);
    uint before = atomicAdd(WORKLOAD.head.total, units);
    if (before > allowed) return;
    atomicAdd(WORKLOAD.by_draw[draw], units);
    if (before + units <= allowed || atomicExchange(WORKLOAD.head.is_refused, 1) != 0) return;
    uint heaviest = draw;
    for (uint other = 0; other < VIEW.draw_count; ++other) {
        if (WORKLOAD.by_draw[other] > WORKLOAD.by_draw[heaviest]) heaviest = other;
    }
    RefusedBoundsAt(push.bounds).it.is_refused = 1;
    report_refusal(heaviest, before + units);
}
