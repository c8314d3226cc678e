//! Adds passes to a frame's list, for the views, the draws and the destination in hand.

use cugraft_shaders::{self as shaders, Draw, MAX_WORKGROUPS, RASTER_THREADS, TILE};

use super::{
    batching::Batcher,
    pass::{Arguments, Dispatch, Pass, Piece, Program, Shader, Workgroups},
    programs::Programs,
};
use crate::{
    annotations::MarkCounts,
    description::{Description, DrawPlan},
    effects::Effects,
    fit::Tracking,
};

/// What decides a frame's passes.
#[derive(Clone, Copy)]
pub(crate) struct ScheduleInput<'a> {
    pub(crate) description: &'a Description,
    pub(crate) programs: &'a Programs,
    /// The picture's.
    pub(crate) size: [u32; 2],
    pub(crate) tracking: Tracking,
    /// The first view that is drawn, and where they end.
    pub(crate) views: (u32, u32),
    pub(crate) views_in_piece: u32,
    /// All the views of the batch.
    pub(crate) batch_views: u32,
    /// Whether depths, normals or ids are wanted.
    pub(crate) has_centres: bool,
    pub(crate) has_bloom: bool,
    pub(crate) effects: Effects,
    /// `None` for a picture with no annotations.
    pub(crate) marks: Option<MarkCounts>,
    pub(crate) has_post: bool,
    /// As [`shaders::Frame::joining`].
    pub(crate) joining: u32,
}

/// The solid draws that the rasterisers take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    All,
    Opaque,
    Transparent,
}

pub(super) struct Builder<'a> {
    pub(super) input: ScheduleInput<'a>,
    /// Even threads with nothing to do take time, so many large draws each get this many times fewer.
    pub(super) crowding: u32,
    /// The input's, with the samples and the destination of the passes in hand.
    pub(super) programs: Programs,
    /// That of their destination.
    pub(super) size: [u32; 2],
    pub(super) selection: Selection,
    pub(super) piece: Piece,
    pub(super) batcher: &'a mut Batcher,
    pub(super) passes: &'a mut Vec<Pass>,
}

impl<'a> Builder<'a> {
    /// Has `add` add passes with these in place of its own.
    pub(super) fn in_stage(
        &mut self,
        programs: Programs,
        selection: Selection,
        piece: Piece,
        add: impl FnOnce(&mut Self),
    ) {
        let own = (self.programs, self.selection, self.piece, self.size);
        (self.programs, self.selection, self.piece) = (programs, selection, piece);
        add(self);
        (self.programs, self.selection, self.piece, self.size) = own;
    }

    /// The columns and rows of the strip in hand, or of the whole picture if it has no strips.
    pub(super) fn strip_size(&self) -> [u32; 2] {
        let [width, height] = self.input.size;
        [width, self.input.effects.strip_rows(self.input.size).unwrap_or(height)]
    }

    /// Of that strip. Here and below, `end` is the pass's [`Arguments::end`].
    pub(super) fn each_pixel(&mut self, program: Program, end: u32) {
        let [across, down] = self.strip_size().map(|side| side.div_ceil(TILE));
        self.push(program, Workgroups::Direct([across, down, self.piece.view_count]), end);
    }

    /// With so many workgroups across and down for each view.
    pub(super) fn each_view(&mut self, program: Program, [across, down]: [u32; 2]) {
        self.push(program, Workgroups::Direct([across, down, self.piece.view_count]), 0);
    }

    pub(super) fn push(&mut self, program: Program, workgroups: Workgroups, end: u32) {
        let arguments = Arguments { end, piece: self.piece, ..Arguments::default() };
        self.passes.push(Pass::Compute(Dispatch { program, workgroups, arguments }));
    }

    /// For requests that each have a variant.
    pub(super) fn flush(&mut self, end: u32) {
        let programs = self.programs;
        self.batcher.flush(self.passes, end, self.piece, |key, is_batched| {
            let variant = key.variant.expect("it takes one variant");
            match key.shader {
                Shader::SmallTriangles => programs.small_triangles(variant, key.lanes, is_batched),
                Shader::Spheres | Shader::Rods => programs.ray_caster(variant, key.lanes),
                shader => programs.for_variant(shader, variant),
            }
        });
    }

    pub(super) fn draws(&self) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        let Description { draws, plans, .. } = self.input.description;
        (0..).zip(draws.iter().zip(plans)).map(|(index, (draw, plan))| (index, draw, plan))
    }

    /// Additive points count as opaque, but cast no shadows.
    fn selected(&self) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        let selection = self.selection;
        self.draws().filter(move |(_, draw, plan)| match selection {
            Selection::All => plan.variant.kind.is_solid(),
            Selection::Opaque => draw.is_transparent == 0 && !plan.variant.kind.is_medium(),
            Selection::Transparent => draw.is_transparent != 0,
        })
    }

    /// Those of them that go through the graphics pipeline, or else the rest.
    pub(super) fn selected_for(
        &self,
        is_hardware: bool,
    ) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        let is_visibility = self.programs.destination == shaders::TO_VISIBILITY;
        self.selected().filter(move |(_, _, plan)| (is_visibility && plan.is_hardware) == is_hardware)
    }

    pub(super) fn computed(&self) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        self.selected_for(false)
    }

    pub(super) fn pixels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// Along x. Past the maximum, each thread takes several shapes.
    pub(super) fn workgroups(&self, threads: u64, rows: u32) -> u32 {
        threads.div_ceil(RASTER_THREADS.into()).min(self.max_workgroups(rows).into()) as u32
    }

    /// It is a multiple of an additive point's three threads.
    pub(super) fn max_workgroups(&self, rows: u32) -> u32 {
        (MAX_WORKGROUPS / rows / self.crowding / 3 * 3).max(3)
    }
}
