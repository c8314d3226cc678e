//! The passes that take volumes and splats.

use cugraft_shaders::{self as shaders, Draw, MAX_WORKGROUPS, MEDIA_THREADS, MEDIA_TILE, VolumeDraw};

use super::{
    batching::BatchKey,
    builder::Builder,
    pass::{Arguments, Dispatch, Pass, Program, Shader, Workgroups},
};
use crate::{kinds::Kind, media::block_count};

/// The points of a light grid that a workgroup takes, along each axis.
const LIGHT_BOX: [u32; 3] = [8, 8, 4];

fn volumes<'a>(builder: &Builder<'a>) -> impl Iterator<Item = (u32, &'a Draw, &'a VolumeDraw)> + use<'a> {
    let media = &builder.input.description.media;
    let draws = builder.draws().skip(media.first_volume() as usize);
    draws.zip(&media.volumes).map(|((index, draw, _), (volume, _))| (index, draw, volume))
}

/// At least so many workgroups, in rows.
fn in_rows(workgroups: u64) -> [u32; 2] {
    let rows = workgroups.div_ceil(MAX_WORKGROUPS.into());
    [workgroups.div_ceil(rows) as u32, rows as u32]
}

fn push_for_draw(builder: &mut Builder, program: Program, draw: u32, [across, down]: [u32; 2]) {
    let arguments = Arguments { draw, piece: builder.piece, ..Arguments::default() };
    let workgroups = Workgroups::Direct([across, down, 1]);
    builder.passes.push(Pass::Compute(Dispatch { program, workgroups, arguments }));
}

/// What all the views share.
pub(super) fn scan_volumes(builder: &mut Builder) {
    let programs = builder.programs;
    for (index, _, _) in volumes(builder) {
        push_for_draw(builder, programs.probe_volume(), index, [1, 1]);
    }
    for (index, draw, volume) in volumes(builder) {
        if volume.mode != shaders::SLICES || volume.sample_words > 1 || draw.is_range_automatic != 0 {
            let threads = block_count(volume) * u64::from(shaders::BLOCK_SIDE);
            push_for_draw(
                builder,
                programs.scan_volume(),
                index,
                in_rows(threads.div_ceil(MEDIA_THREADS.into())),
            );
        }
    }
    for (index, _, volume) in volumes(builder).filter(|(_, _, volume)| volume.mode != shaders::SLICES) {
        let workgroups = in_rows(block_count(volume).div_ceil(MEDIA_THREADS.into()));
        push_for_draw(builder, programs.occupancy(), index, workgroups);
    }
}

/// It follows the shadow maps, if there are any. A piece with a lit volume has one view.
pub(super) fn light_volumes(builder: &mut Builder) {
    for (index, draw, volume) in volumes(builder).filter(|(_, draw, _)| draw.is_lit != 0) {
        let boxes =
            [0, 1, 2].map(|axis| volume.light_size[axis].div_ceil(LIGHT_BOX[axis])).into_iter().product();
        push_for_draw(builder, builder.programs.light_volume(), index, [boxes, draw.max_instances]);
    }
}

/// Projects the splats, sorts them, and lists them for each bin.
pub(super) fn sort_splats(builder: &mut Builder) {
    let media = &builder.input.description.media;
    if media.splat_count == 0 {
        return;
    }
    for (index, _, plan) in builder.draws().filter(|(_, _, plan)| plan.variant.kind == Kind::Splats) {
        let [across, rows] = in_rows(plan.shapes.div_ceil(MEDIA_THREADS.into()));
        let key = BatchKey { rows, ..BatchKey::new(Shader::ProjectSplats, Some(plan.variant)) };
        builder.batcher.request(key, index, across);
    }
    builder.flush(0);
    let [across, down] = in_rows(media.chunks().into());
    let views = builder.piece.view_count;
    for stage in 0..=shaders::SORTED_DIGITS {
        let (buckets, mover) = if stage < shaders::SORTED_DIGITS {
            (1 << u8::BITS, Shader::SortSplats)
        } else {
            (shaders::SPLAT_BINS, Shader::BinSplats)
        };
        let chunks = [across, down, views];
        for (shader, workgroups) in
            [(Shader::CountSplats, chunks), (Shader::OffsetSplats, [buckets, 1, views]), (mover, chunks)]
        {
            builder.push(builder.programs.for_sort(shader), Workgroups::Direct(workgroups), stage);
        }
    }
}

/// For the strip in hand, after its transparent layers.
pub(super) fn composite(builder: &mut Builder) {
    let input = builder.input;
    if !input.description.media.is_empty() {
        let tiles = builder.strip_size().map(|side| side.div_ceil(MEDIA_TILE));
        builder.each_view(builder.programs.composite(input.effects.has_layers), tiles);
    }
}
