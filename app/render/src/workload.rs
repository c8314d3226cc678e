//! Bounds the drawing in a frame and in a batch, so that neither holds a GPU until its watchdog fires.
//!
//! Work is counted in pixels covered. `shaders/glsl/workload.glsl` adds it up on the GPU before any large
//! shape is filled, and refuses a frame that has too much. This side sets the limit, says what each draw
//! costs, and ends a batch of heavy frames early.

use cugraft_shaders::{self as shaders, WORK_UNIT};

use crate::{
    annotations::MarkCounts,
    choice::is_data_centre,
    description::Description,
    device::DrawDevice,
    effects::{Effects, MAX_LAYER_PIXELS},
    kinds::{Kind, points, spheres},
};

/// What a triangle costs however little it covers. That pays for filling a small one.
const TRIANGLE_WORK: f64 = 16.0;
/// What finding a sphere costs, for each team of threads that shares it.
const SPHERE_WORK: f64 = 16.0;
/// Likewise for a point and each thread.
const POINT_WORK: f64 = 2.0;
/// What projecting and sorting a splat costs.
const SPLAT_WORK: f64 = 16.0;
/// Measuring a point that covers no more pixels than this costs about as much as drawing it.
const NARROW_POINT: f64 = 16.0;

/// The pixels of the views that are drawn at a time. Fewer would spend their time between kernels.
const PIXELS_IN_PIECE: u64 = 1 << 22;
/// The memory of their marks.
const MARK_BYTES_IN_PIECE: u64 = 64 << 20;
/// A dispatch has a workgroup along z for each of them, times its draws.
const MAX_VIEWS_IN_PIECE: u64 = 4096;

/// What a device may draw in a frame.
#[derive(Clone, Copy)]
pub(crate) struct WorkLimit {
    /// The most pixels that the shapes may cover.
    pub(crate) pixels: u64,
    pub(crate) is_cpu: bool,
}

impl WorkLimit {
    /// About a second of the device's time, at the speed of its memory.
    pub(crate) fn of(device: &DrawDevice, is_hardware: bool) -> Self {
        let pixels = match device.dedicated_memory() {
            None => 1 << 30,
            Some(_) if is_hardware && device.vulkan().is_some_and(|it| is_data_centre(it.adapter())) => {
                1 << 32
            }
            // No driver tells the speed, but a GPU reads all its memory some 30 to 40 times a second, and a pixel
            // moves 64 bytes.
            Some(bytes) => (bytes / 2).clamp(1 << 30, 1 << 37),
        };
        Self { pixels, is_cpu: device.is_cpu() }
    }

    /// How many views of a batch are drawn at a time, if each has so much `work`. Their shapes must be numbered
    /// in 32 bits.
    pub(crate) fn views_in_piece(
        self,
        description: &Description,
        size: [u32; 2],
        effects: &Effects,
        marks: Option<MarkCounts>,
        work: u64,
    ) -> u32 {
        let pixels = u64::from(size[0]) * u64::from(size[1]);
        let room = if effects.has_layers { MAX_LAYER_PIXELS } else { PIXELS_IN_PIECE };
        let by_memory = room / pixels.max(u64::from(effects.shadow_side.unwrap_or(0)).pow(2));
        let by_shapes = u64::from(u32::MAX / 2) / description.solid_shapes.max(1);
        let by_work = self.pixels / 4 / work.max(1);
        let by_marks = MARK_BYTES_IN_PIECE / marks.map_or(1, |marks| marks.bytes().iter().sum());
        by_memory
            .min(description.media.max_views(size))
            .min(by_marks)
            .min(by_shapes)
            .min(by_work)
            .clamp(1, MAX_VIEWS_IN_PIECE) as u32
    }

    pub(crate) fn in_units(self) -> u32 {
        (self.pixels / u64::from(WORK_UNIT)) as u32
    }

    /// Decides how each draw's work is shared out and counted, in a picture of this size. Returns the frame's
    /// work as far as the host can tell.
    pub(crate) fn plan(
        self,
        description: &mut Description,
        size: [u32; 2],
        effects: &Effects,
        has_hardware: bool,
    ) -> u64 {
        let Description { draws, plans, media, .. } = description;
        let draw_count = draws.len() as f64;
        let picture = size;
        // A shadow map may be the larger picture, and points may be wider in it.
        let size = size.map(|side| side.max(effects.shadow_side.unwrap_or(0)));
        let widening = effects.shadow_side.map_or(1.0, |_| shaders::MAX_WIDTH_SCALE as f32);
        let pixels = u64::from(size[0]) * u64::from(size[1]);
        // Many draws of a few spheres each are no likelier to have large ones than one draw of many.
        let crowd = plans.iter().filter(|plan| plan.variant.kind.is_ray_cast()).count().div_ceil(16);
        let mut total = media.assign_work(draws, picture);
        for (draw, plan) in draws[..media.first_volume() as usize].iter_mut().zip(plans) {
            let kind = plan.variant.kind;
            let is_transparent = draw.is_transparent != 0;
            plan.is_hardware = has_hardware && effects.suits_hardware(kind, is_transparent, picture);
            let is_computed = !plan.is_hardware || effects.shadow_side.is_some();
            let width = draw.width * if kind.is_solid() { widening } else { 1.0 };
            plan.lanes = if kind.is_rod() || kind == Kind::Spheres && effects.shadow_side.is_some() {
                spheres::lanes(plan.shapes, self.is_cpu)
            } else {
                shaders::SPHERE_THREADS
            };
            plan.rows = match kind {
                Kind::AdditivePoints => points::rows(draw.width, size[1]),
                Kind::Points if is_computed => points::rows(width, size[1]),
                _ if kind.is_ray_cast() && is_computed => {
                    spheres::rows(plan.shapes * crowd as u64, plan.lanes, pixels, self.is_cpu)
                }
                _ => 1,
            };
            // For each shape.
            let (base, worst) = match kind {
                Kind::Points | Kind::AdditivePoints => {
                    (POINT_WORK * f64::from(plan.rows), points::max_pixels(width, size))
                }
                // The compositing pass counts the rest as it goes.
                Kind::Splats => (SPLAT_WORK, 0.0),
                _ if kind.is_ray_cast() => (SPHERE_WORK * f64::from(plan.rows), pixels as f64),
                _ if plan.is_hardware => (TRIANGLE_WORK, pixels as f64),
                // The compute rasteriser counts the large ones as it queues them.
                _ => (TRIANGLE_WORK, 0.0),
            };
            // Taking a draw at its worst must leave most of the limit to the others, and to the batch.
            let share = if worst <= NARROW_POINT { 4.0 } else { 32.0 };
            let passes =
                f64::from(if kind.is_solid() { effects.passes_over(is_transparent, picture) } else { 1 });
            plan.is_measured = passes * worst * plan.shapes as f64 * share * draw_count > self.pixels as f64;
            let shape_work = passes * if plan.is_measured { base } else { base + worst };
            draw.primitive_work = (shape_work * kind.shapes_in_primitive() as f64) as f32;
            total += shape_work * plan.shapes as f64;
        }
        total as u64
    }
}

/// Estimates the work in the open batch of frames.
pub(crate) struct BatchWork {
    /// For one frame, in pixels.
    limit: u64,
    /// The work that recent frames were found to have. It fades from frame to frame.
    recent: u64,
    /// How many more frames must be drawn before the first one's work has been reported.
    unreported: usize,
    in_batch: u64,
}

impl BatchWork {
    pub(crate) fn new(limit: WorkLimit, slots: usize) -> Self {
        Self { limit: limit.pixels, recent: 0, unreported: slots, in_batch: 0 }
    }

    /// Takes in a frame that is about to be submitted. `known` is its work as far as the host can tell, if it
    /// is drawn. `found` is the work that the GPU has reported for an earlier frame.
    pub(crate) fn begin_frame(&mut self, opens_batch: bool, known: Option<u64>, found: u64) {
        self.recent = self.recent.max(found);
        if opens_batch {
            self.in_batch = 0;
        }
        let Some(known) = known else { return };
        // Until then a batch is so short that it holds even if every frame is at the limit.
        let guessed = if self.unreported > 0 { self.limit / 2 } else { 0 };
        self.in_batch += known.max(self.recent).max(guessed).min(self.limit);
        self.recent -= self.recent / 8;
        self.unreported = self.unreported.saturating_sub(1);
    }

    /// Whether the open batch should be submitted now. The GPU allows it twice as much, for surprises.
    pub(crate) fn is_full(&self) -> bool {
        self.in_batch >= self.limit * u64::from(shaders::BATCH_ALLOWANCE) / 2
    }
}
