//! What surrounds a scene's post steps, and bloom.

use cugraft_error::{Error, ErrorExt, Result};

use super::{Argument, Call, Keys, Lowering, Place, Task, threads};
use crate::scene::file::{Buffer, SceneFile, Size};

/// Adds `picture` and its sizes, if the scene is post-processed, and returns the place that says that it is.
/// Additive draws need that too, because their light must be summed before the tone curve.
pub(in crate::blueprint) fn declare_picture(
    file: &mut SceneFile,
    [width, height]: [u32; 2],
) -> Result<Option<Place>> {
    let additive = file.draws.iter().find(|draw| draw.additive).map(|draw| &draw.primitive.place);
    let Some(place) = file.post.first().map(|step| &step.place).or(additive).cloned() else {
        return Ok(None);
    };
    let names = file.sizes.iter().map(|it| &it.0).chain(file.params.iter().map(|it| &it.0));
    if let Some(taken) = names.chain(file.buffers.iter().map(|it| &it.0)).find(|name| name.value == "picture")
    {
        return Err(
            Error::scene("`picture` is the name of the buffer that post steps work on").at(&taken.place)
        );
    }
    let size =
        |name: &str, value: u32| (place.with(name.to_owned()), Size::fixed(u64::from(value).at(&place)));
    file.sizes.splice(..0, [size("picture.width", width), size("picture.height", height)]);
    let count = (u64::from(width) * u64::from(height)).at(&place);
    file.buffers.push((place.with("picture".into()), Buffer::of(place.with("float4".into()), count)));
    Ok(Some(place))
}

/// Puts `tasks` between the unpacking of `#rendered` into `picture` and the packing of that into `#processed`.
pub(in crate::blueprint) fn around_post(
    lowering: &mut Lowering,
    tasks: Vec<Task>,
    [width, height]: [u32; 2],
    place: &Place,
) -> Result<Vec<Task>> {
    let picture = lowering.buffer(&place.with("picture".into()))?;
    let (rendered, _) = lowering.hidden("rendered", "ushort4", picture.count, place);
    let (processed, _) = lowering.hidden("processed", "uchar4", picture.count, place);
    let (mut call, [width, height]) = (Call::new(lowering, "picture", place), [width, height].map(u64::from));
    call.launch("picture::unpack", threads([picture.count]), &[&picture, &rendered, &picture.count])?;
    call.tasks.extend(tasks);
    call.launch("picture::develop", threads([width, height]), &[&processed, &picture, &width, &height])?;
    Ok(call.tasks)
}

pub(super) fn bloom(call: &mut Call, keys: Keys) -> Result<()> {
    let (Some([width, height]), Ok(picture)) =
        (call.lowering.picture, call.lowering.buffer(&call.place.with("picture".into())))
    else {
        return Err(call.error("works on the picture, so it belongs in [[post]]"));
    };
    let (strength, threshold) =
        (call.real(keys.number("strength")?, 0.1)?, call.real(keys.number("threshold")?, 0.0)?);
    let mut levels = vec![(picture.clone(), u64::from(width), u64::from(height))];
    // Down to a fixed share of the height, so that the glow is as wide at any resolution.
    while let Some((larger, width, height)) =
        levels.last().cloned().filter(|level| level.2 > 12 || levels.len() < 3)
    {
        let (x, y) = (width.div_ceil(2), height.div_ceil(2));
        let level = call.scratch(&picture, &format!("bloom {}", levels.len()), "float4", x * y);
        let threshold = if levels.len() == 1 { threshold.clone() } else { 0.at(call.place) };
        call.launch("bloom::shrink", threads([x, y]), &[&level, &larger, &width, &height, &threshold])?;
        levels.push((level, x, y));
    }
    for index in (1..levels.len() - 1).rev() {
        let ((level, width, height), (smaller, ..)) = (&levels[index], &levels[index + 1]);
        let below = (levels.len() - 1 - index) as u64;
        call.launch("bloom::spread", threads([*width, *height]), &[level, smaller, width, height, &below])?;
    }
    let (width, height) = (levels[0].1, levels[0].2);
    call.launch("bloom::add", threads([width, height]), &[&picture, &levels[1].0, &width, &height, &strength])
}
