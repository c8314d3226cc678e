//! A pass as plain data, and what each shader reads and writes.

use std::ffi::CStr;

use cugraft_shaders::{self as shaders, ComputeShader, SpecializationConstants};

/// Memory that passes hand to each other. The world's buffers and its description are only ever read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    /// What the fit keeps from frame to frame, and the tally that passes gather for it. With it go the counts of
    /// what is left out.
    Fit,
    /// This frame's bounds.
    Bounds,
    /// The count of the frame's work, and with it whether the frame is refused.
    Workload,
    /// The automatic ranges of scalars.
    Ranges,
    /// The large triangles that wait to be filled.
    Queue,
    /// What rasterisers fill: the visibility buffer, the shadow maps and the transparent layers.
    Visibility,
    Farthest,
    /// The pixels' distances, the light's views, and the estimates of what light is stopped.
    Occlusion,
    /// What the transparent layers and the media come to.
    Blends,
    /// Where the volumes' scalars are read.
    Grids,
    /// The volumes' bricks and their blocks' ranges; those blocks' occupancy; and the volumes' light.
    Bricks,
    Occupancy,
    VolumeLight,
    /// All that splats are sorted in.
    Splats,
    /// The sums of additive light.
    Sums,
    /// The means of images' cells, and textures' mipmaps.
    Pyramids,
    /// The depths, normals and ids, and what other processes are given.
    Outputs,
    /// Linear light, and the levels of its bloom.
    Light,
    /// The annotations' marks, and the bits that say which touch each tile.
    Marks,
    MarkTiles,
    Pixels,
}

/// How a pass uses memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Uses {
    pub(crate) reads: &'static [Resource],
    /// By atomics whose order makes no difference, so that passes may do it at the same time.
    pub(crate) accumulates: &'static [Resource],
    /// It may read these too.
    pub(crate) writes: &'static [Resource],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Shader {
    Prepare,
    Survey,
    Refit,
    ScalarRange,
    Measure,
    SmallTriangles,
    InstancedTriangles,
    Spheres,
    Rods,
    LargeTriangles,
    SolidPoints,
    Farthest,
    AdditivePoints,
    /// For a device without 64-bit atomics.
    AdditivePoints32,
    Clear,
    Distances,
    AimLight,
    Occlusion,
    Blend,
    ProbeVolume,
    ScanVolume,
    Occupancy,
    LightVolume,
    ProjectSplats,
    CountSplats,
    OffsetSplats,
    SortSplats,
    BinSplats,
    Composite,
    Histogram,
    Pyramid,
    Mipmap,
    Join,
    Outputs,
    Shade,
    Bloom,
    Develop,
    Legends,
    Axes,
    Labels,
    BinMarks,
    PaintMarks,
}

impl Shader {
    /// `reads_colours` picks a rasteriser's second form, where it has one.
    fn source(self, reads_colours: bool) -> &'static ComputeShader {
        match self {
            Self::SmallTriangles if reads_colours => &shaders::SMALL_TRIANGLES_COLOURED_COMPUTE,
            Self::LargeTriangles if reads_colours => &shaders::LARGE_TRIANGLES_COLOURED_COMPUTE,
            Self::Spheres if reads_colours => &shaders::SPHERES_COLOURED_COMPUTE,
            Self::SolidPoints if reads_colours => &shaders::SOLID_POINTS_COLOURED_COMPUTE,
            Self::Rods if reads_colours => &shaders::RODS_COLOURED_COMPUTE,
            Self::Rods => &shaders::RODS_COMPUTE,
            Self::Clear => &shaders::CLEAR_COMPUTE,
            Self::Distances => &shaders::DISTANCES_COMPUTE,
            Self::AimLight => &shaders::AIM_LIGHT_COMPUTE,
            Self::Occlusion => &shaders::OCCLUSION_COMPUTE,
            Self::Blend => &shaders::BLEND_COMPUTE,
            Self::ProbeVolume => &shaders::PROBE_VOLUME_COMPUTE,
            Self::ScanVolume => &shaders::SCAN_VOLUME_COMPUTE,
            Self::Occupancy => &shaders::OCCUPANCY_COMPUTE,
            Self::LightVolume => &shaders::LIGHT_VOLUME_COMPUTE,
            Self::ProjectSplats => &shaders::PROJECT_SPLATS_COMPUTE,
            Self::CountSplats => &shaders::COUNT_SPLATS_COMPUTE,
            Self::OffsetSplats => &shaders::OFFSET_SPLATS_COMPUTE,
            Self::SortSplats => &shaders::SORT_SPLATS_COMPUTE,
            Self::BinSplats => &shaders::BIN_SPLATS_COMPUTE,
            Self::Composite => &shaders::COMPOSITE_COMPUTE,
            Self::Histogram => &shaders::HISTOGRAM_COMPUTE,
            Self::Survey => &shaders::SURVEY_COMPUTE,
            Self::Refit => &shaders::REFIT_COMPUTE,
            Self::Prepare => &shaders::PREPARE_COMPUTE,
            Self::ScalarRange => &shaders::SCALAR_RANGE_COMPUTE,
            Self::Measure => &shaders::MEASURE_COMPUTE,
            Self::SmallTriangles => &shaders::SMALL_TRIANGLES_COMPUTE,
            Self::InstancedTriangles => &shaders::INSTANCED_TRIANGLES_COMPUTE,
            Self::Spheres => &shaders::SPHERES_COMPUTE,
            Self::LargeTriangles => &shaders::LARGE_TRIANGLES_COMPUTE,
            Self::SolidPoints => &shaders::SOLID_POINTS_COMPUTE,
            Self::Farthest => &shaders::FARTHEST_COMPUTE,
            Self::AdditivePoints => &shaders::ADDITIVE_POINTS_COMPUTE,
            Self::AdditivePoints32 => &shaders::ADDITIVE_POINTS_32_COMPUTE,
            Self::Pyramid => &shaders::PYRAMID_COMPUTE,
            Self::Mipmap => &shaders::MIPMAP_COMPUTE,
            Self::Join => &shaders::JOIN_COMPUTE,
            Self::Outputs => &shaders::OUTPUTS_COMPUTE,
            Self::Bloom => &shaders::BLOOM_COMPUTE,
            Self::Develop => &shaders::DEVELOP_COMPUTE,
            Self::Shade => &shaders::SHADE_COMPUTE,
            Self::Legends => &shaders::LEGENDS_COMPUTE,
            Self::Axes => &shaders::AXES_COMPUTE,
            Self::Labels => &shaders::LABELS_COMPUTE,
            Self::BinMarks => &shaders::BIN_MARKS_COMPUTE,
            Self::PaintMarks => &shaders::PAINT_MARKS_COMPUTE,
        }
    }

    fn name(self) -> &'static CStr {
        match self {
            Self::Survey => c"survey",
            Self::Refit => c"refit",
            Self::Prepare => c"prepare",
            Self::ScalarRange => c"scalar range",
            Self::Measure => c"measure",
            Self::SmallTriangles => c"small triangles",
            Self::InstancedTriangles => c"instanced triangles",
            Self::Spheres => c"spheres",
            Self::LargeTriangles => c"large triangles",
            Self::SolidPoints => c"solid points",
            Self::Farthest => c"farthest depths",
            Self::AdditivePoints | Self::AdditivePoints32 => c"additive points",
            Self::Rods => c"rods",
            Self::Clear => c"clear",
            Self::Distances => c"distances",
            Self::AimLight => c"aim light",
            Self::Occlusion => c"occlusion",
            Self::Blend => c"blend",
            Self::ProbeVolume => c"probe volume",
            Self::ScanVolume => c"scan volume",
            Self::Occupancy => c"occupancy",
            Self::LightVolume => c"light volume",
            Self::ProjectSplats => c"project splats",
            Self::CountSplats => c"count splats",
            Self::OffsetSplats => c"offset splats",
            Self::SortSplats => c"sort splats",
            Self::BinSplats => c"bin splats",
            Self::Composite => c"composite",
            Self::Histogram => c"histogram",
            Self::Pyramid => c"pyramid",
            Self::Mipmap => c"mipmap",
            Self::Join => c"join",
            Self::Outputs => c"outputs",
            Self::Bloom => c"bloom",
            Self::Develop => c"develop",
            Self::Shade => c"shade",
            Self::Legends => c"legends",
            Self::Axes => c"axes",
            Self::Labels => c"labels",
            Self::BinMarks => c"bin marks",
            Self::PaintMarks => c"paint marks",
        }
    }

    fn uses(self) -> Uses {
        use Resource::*;
        let uses = |reads, accumulates, writes| Uses { reads, accumulates, writes };
        match self {
            Self::Survey => uses(&[Bounds], &[Fit], &[]),
            Self::Refit => uses(&[], &[], &[Fit, Bounds]),
            Self::Prepare => uses(&[], &[], &[Fit, Bounds, Workload, Ranges, Queue]),
            Self::ScalarRange => uses(&[], &[Ranges], &[]),
            Self::Measure => uses(&[Bounds], &[Workload], &[]),
            Self::SmallTriangles | Self::InstancedTriangles => {
                uses(&[Bounds], &[Fit, Workload, Queue, Visibility], &[])
            }
            Self::Spheres | Self::Rods => uses(&[Bounds, Workload], &[Fit, Visibility], &[]),
            Self::LargeTriangles => uses(&[Bounds, Workload, Queue], &[Visibility], &[]),
            Self::SolidPoints => uses(&[Bounds, Workload, Farthest], &[Fit, Visibility], &[]),
            Self::Farthest => uses(&[Visibility], &[], &[Farthest]),
            Self::AdditivePoints | Self::AdditivePoints32 => {
                uses(&[Bounds, Workload, Ranges, Visibility, Blends], &[Fit, Sums], &[])
            }
            // The rasterisers after it wait for it, and so for all that it reads.
            Self::Clear => uses(&[Ranges, Pyramids, Occlusion], &[], &[Queue, Visibility]),
            Self::Distances => uses(&[Bounds, Visibility], &[], &[Occlusion]),
            Self::AimLight => uses(&[Bounds], &[], &[Occlusion]),
            Self::Occlusion => uses(&[Visibility, VolumeLight], &[], &[Occlusion]),
            Self::Blend => uses(&[Bounds, Ranges, Pyramids, Occlusion], &[], &[Visibility, Blends]),
            // Each volume has its own memory, and each draw its own splats.
            Self::ProbeVolume => uses(&[], &[Grids], &[]),
            Self::ScanVolume => uses(&[Grids], &[Ranges, Bricks], &[]),
            Self::Occupancy => uses(&[Ranges, Grids, Bricks], &[Occupancy], &[]),
            Self::LightVolume => {
                uses(&[Bounds, Ranges, Grids, Bricks, Occupancy, Occlusion, Visibility], &[VolumeLight], &[])
            }
            Self::ProjectSplats => uses(&[Bounds, Ranges], &[Fit, Splats], &[]),
            Self::CountSplats | Self::OffsetSplats | Self::SortSplats | Self::BinSplats => {
                uses(&[], &[], &[Splats])
            }
            Self::Composite => uses(
                &[Bounds, Ranges, Visibility, Grids, Bricks, Occupancy, VolumeLight, Splats],
                &[],
                &[Workload, Blends, Outputs],
            ),
            // Only the host reads what it writes.
            Self::Histogram => uses(&[Ranges, Grids, Bricks], &[], &[]),
            // Each image has its own part, so their passes may run together.
            Self::Pyramid => uses(&[Bounds, Ranges], &[Pyramids], &[]),
            Self::Mipmap => uses(&[], &[Pyramids], &[]),
            Self::Join => uses(&[], &[], &[Visibility, Outputs]),
            Self::Outputs => uses(&[Bounds], &[], &[Workload, Queue, Visibility, Outputs]),
            Self::Shade => uses(
                &[Fit, Bounds, Ranges, Pyramids, Occlusion, Blends, Marks, MarkTiles],
                &[],
                &[Workload, Queue, Visibility, Sums, Light, Pixels],
            ),
            Self::Bloom => uses(&[], &[], &[Light]),
            Self::Develop => uses(&[Light], &[], &[Pixels]),
            // Each has its own marks.
            Self::Legends => uses(&[Ranges], &[Marks], &[]),
            Self::Axes | Self::Labels => uses(&[Bounds], &[Marks], &[]),
            Self::BinMarks => uses(&[Marks], &[], &[MarkTiles]),
            Self::PaintMarks => uses(&[Marks, MarkTiles], &[], &[Pixels]),
        }
    }
}

/// All that decides a compute pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub(crate) shader: Shader,
    pub(crate) constants: SpecializationConstants,
}

impl Program {
    pub(crate) fn source(&self) -> &'static ComputeShader {
        self.shader.source(reads_colours(self.constants.destination, self.constants.has_transparency != 0))
    }
}

/// Whether a rasteriser needs its shapes' colours or opacities for this destination.
pub(super) fn reads_colours(destination: u32, has_transparency: bool) -> bool {
    destination == shaders::TO_TAIL || destination == shaders::TO_SHADOW_MAP && has_transparency
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    /// As many as the head of the [`Resource::Queue`] says.
    IndirectFromQueue,
}

/// The push constants that differ from pass to pass. [`shaders::Push`] says what each means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Arguments {
    pub(crate) draw: u32,
    pub(crate) is_batched: bool,
    pub(crate) first: u32,
    pub(crate) end: u32,
    pub(crate) piece: Piece,
}

/// The views that a pass draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub(crate) first_view: u32,
    pub(crate) view_count: u32,
    pub(crate) is_repeat: bool,
    pub(crate) part: u32,
}

impl Default for Piece {
    fn default() -> Self {
        Self { first_view: 0, view_count: 1, is_repeat: false, part: 0 }
    }
}

impl Arguments {
    /// `addresses` are the push constants that all of a frame's passes share.
    pub(crate) fn push(self, addresses: shaders::Push) -> shaders::Push {
        shaders::Push {
            draw: self.draw,
            is_batched: self.is_batched.into(),
            first: self.first,
            end: self.end,
            first_view: self.piece.first_view,
            view_count: self.piece.view_count,
            is_repeat: self.piece.is_repeat.into(),
            part: self.piece.part,
            ..addresses
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dispatch {
    pub(crate) program: Program,
    pub(crate) workgroups: Workgroups,
    pub(crate) arguments: Arguments,
}

/// A draw for the graphics pipeline: anything but additive points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SolidDraw {
    /// Its place among all the frame's draws.
    pub(crate) index: u32,
    pub(crate) constants: SpecializationConstants,
    pub(crate) max_shapes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    Compute(Dispatch),
    /// The hardware rasteriser, which fills the visibility buffer with these draws.
    Hardware(Vec<SolidDraw>, Arguments),
}

impl Pass {
    pub(crate) fn name(&self) -> &'static CStr {
        match self {
            Self::Compute(dispatch) => dispatch.program.shader.name(),
            Self::Hardware(..) => c"hardware rasteriser",
        }
    }

    pub(super) fn arguments_mut(&mut self) -> &mut Arguments {
        match self {
            Self::Compute(Dispatch { arguments, .. }) | Self::Hardware(_, arguments) => arguments,
        }
    }

    pub(crate) fn uses(&self) -> Uses {
        use Resource::{Bounds, Visibility, Workload};
        match self {
            // Its upper levels are made from the lower ones.
            Self::Compute(Dispatch { program, arguments, .. })
                if matches!(program.shader, Shader::Pyramid | Shader::Mipmap) && arguments.end > 0 =>
            {
                Uses { reads: &[], accumulates: &[], writes: &[Resource::Pyramids] }
            }
            // It clears a strip.
            Self::Compute(Dispatch { program: Program { shader: Shader::Distances, constants }, .. })
                if constants.has_strips != 0 =>
            {
                Uses { reads: &[Bounds], accumulates: &[], writes: &[Visibility, Resource::Occlusion] }
            }
            Self::Compute(dispatch) => dispatch.program.shader.uses(),
            Self::Hardware(..) => {
                Uses { reads: &[Bounds, Workload], accumulates: &[], writes: &[Visibility] }
            }
        }
    }
}
