//! The buffer that post steps work on, and its sizes.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    expression::whole_number,
    file::{BufferSpec, SceneFile, SizeSpec, StepKind, StepSpec, UseSpec},
    location::Location,
    lowering::check_keys,
};

/// Adds `picture`, if the scene is post-processed, and returns the place that says that it is. A scene with bloom
/// or additive draws has the picture's sizes in any case.
pub(super) fn declare(file: &mut SceneFile, [width, height]: [u32; 2]) -> Result<Option<Location>> {
    let additive = file.draws.iter().find(|draw| draw.additive).map(|draw| &draw.primitive.location);
    let Some(location) = file.post.first().map(|step| &step.location).or(additive).cloned() else {
        return Ok(None);
    };
    let names = file.sizes.iter().map(|it| &it.0).chain(file.params.iter().map(|it| &it.0));
    if let Some(taken) = names.chain(file.buffers.iter().map(|it| &it.0)).find(|name| name.value == "picture")
    {
        return Err(
            Error::scene("`picture` is the name of the buffer that post steps work on").at(&taken.location)
        );
    }
    let size = |name: &str, value: u32| {
        (location.with(name.to_owned()), SizeSpec::fixed(whole_number(value.into(), &location)))
    };
    file.sizes.splice(..0, [size("picture.width", width), size("picture.height", height)]);
    file.bloom = lone_bloom(&file.post).cloned();
    if file.bloom.is_some() || file.post.is_empty() {
        file.post.clear();
        return Ok(None);
    }
    let count = whole_number(u64::from(width) * u64::from(height), &location);
    file.buffers
        .push((location.with("picture".into()), BufferSpec::of(location.with("float4".into()), count)));
    Ok(Some(location))
}

/// One with a mistake in its keys is left to the post steps, which report that.
fn lone_bloom(post: &[StepSpec]) -> Option<&UseSpec> {
    let [StepSpec { once: false, work: StepKind::Use(step), .. }] = post else { return None };
    let are_keys_sound = check_keys(step).is_ok() && step.keys.iter().all(|(_, values)| values.len() == 1);
    (step.name.value == "bloom" && are_keys_sound).then_some(step)
}
