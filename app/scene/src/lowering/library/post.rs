//! What surrounds a scene's post steps, and bloom.

use cugraft_error::Result;

use super::{call::Call, keys::Keys};
use crate::{
    location::Location,
    lowering::{
        state::Lowering,
        task::{LaunchShape, Task},
    },
};

/// Puts `tasks` between the unpacking of `#rendered` into `picture` and the packing of that into
/// `#processed`.
pub(in crate::lowering) fn around_post(
    lowering: &mut Lowering,
    tasks: Vec<Task>,
    [width, height]: [u32; 2],
    location: &Location,
) -> Result<Vec<Task>> {
    let picture = lowering.buffer(&location.with("picture".into()))?;
    let (rendered, _) = lowering.hidden("rendered", "ushort4", picture.count, location);
    let (processed, _) = lowering.hidden("processed", "uchar4", picture.count, location);
    let mut call = Call::new(lowering, "picture", location);
    let [width, height] = [width, height].map(u64::from);
    call.launch(
        "picture::unpack",
        LaunchShape::of_threads([picture.count]),
        &[&picture, &rendered, &picture.count],
    )?;
    call.tasks.extend(tasks);
    call.launch(
        "picture::develop",
        LaunchShape::of_threads([width, height]),
        &[&processed, &picture, &rendered, &width, &height],
    )?;
    Ok(call.tasks)
}

pub(super) fn bloom(call: &mut Call, keys: Keys) -> Result<()> {
    let (Some([width, height]), Ok(picture)) =
        (call.lowering.picture, call.lowering.buffer(&call.location.with("picture".into())))
    else {
        return Err(call.error("works on the picture, so it belongs in [[post]]"));
    };
    let strength = call.real(keys.number("strength")?, 0.1)?;
    let threshold = call.real(keys.number("threshold")?, 0.0)?;
    let (rendered, _) = call.lowering.hidden("rendered", "ushort4", picture.count, call.location);
    let mut levels = vec![(picture.clone(), u64::from(width), u64::from(height))];
    // Down to a fixed share of the height, so that the glow is as wide at any resolution.
    while let Some((larger, width, height)) =
        levels.last().cloned().filter(|level| level.2 > 12 || levels.len() < 3)
    {
        let x = width.div_ceil(2);
        let y = height.div_ceil(2);
        let level = call.scratch(&picture, &format!("bloom {}", levels.len()), "float4", x * y);
        let shape = LaunchShape::of_threads([x, y]);
        if levels.len() == 1 {
            call.launch("bloom::extract", shape, &[&level, &larger, &rendered, &width, &height, &threshold])?;
        } else {
            call.launch("bloom::shrink", shape, &[&level, &larger, &width, &height])?;
        }
        levels.push((level, x, y));
    }
    for index in (1..levels.len() - 1).rev() {
        let (level, width, height) = &levels[index];
        let (smaller, ..) = &levels[index + 1];
        let below = (levels.len() - 1 - index) as u64;
        call.launch(
            "bloom::spread",
            LaunchShape::of_threads([*width, *height]),
            &[level, smaller, width, height, &below],
        )?;
    }
    let width = levels[0].1;
    let height = levels[0].2;
    call.launch(
        "bloom::add",
        LaunchShape::of_threads([width, height]),
        &[&picture, &levels[1].0, &width, &height, &strength],
    )
}
