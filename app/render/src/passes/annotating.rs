//! The passes that make the marks of a picture's annotations, and paint them.

use cugraft_shaders::RASTER_THREADS;

use super::builder::Builder;

pub(super) fn make_marks(builder: &mut Builder) {
    let Some(marks) = builder.input.marks else { return };
    let programs = builder.programs;
    let passes = [
        (programs.axes(), if marks.has_axes { 3 } else { 0 }),
        (programs.legends(), marks.legends),
        (programs.labels(), marks.label_marks.div_ceil(RASTER_THREADS)),
    ];
    for (program, workgroups) in passes.into_iter().filter(|&(_, workgroups)| workgroups > 0) {
        builder.each_view(program, [workgroups, 1]);
    }
}

pub(super) fn bin_marks(builder: &mut Builder) {
    let Some(marks) = builder.input.marks else { return };
    let [across, down] = marks.tiles;
    builder.each_view(builder.programs.bin_marks(), [(across * down).div_ceil(RASTER_THREADS), marks.words]);
}

pub(super) fn paint(builder: &mut Builder) {
    if let Some(marks) = builder.input.marks {
        builder.each_view(builder.programs.paint_marks(), marks.tiles);
    }
}
