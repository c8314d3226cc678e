//! The copies of a draw, and the buffers that can hold their poses.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Family, Field, Type};
use cugraft_world::{BufferView, Count, Instances};

use super::context::DrawContext;
use crate::{
    file::InstancesSpec,
    location::Name,
    rows::{POSE_FORMATS, check_position_is_first, numbers_in},
};

/// Shaders number a buffer's words in 32 bits.
const MAX_POSE_WORDS: u64 = u32::MAX as u64;

/// The instances, as yet without their colours.
pub(super) fn instances(written: &InstancesSpec, context: &DrawContext) -> Result<Instances> {
    let name = &written.poses;
    if let Some((buffer, path)) = &written.pose_member {
        check_member(written, &context.buffers.get(buffer)?.element, path)?;
    }
    let buffer = context.buffers.get(name)?;
    let words = pose_words(name, &buffer.element, written.pose_format.as_ref())?;
    let all_words = buffer.count * u64::from(buffer.element.bytes / 4);
    if !all_words.is_multiple_of(words.into()) {
        let message = format!("a pose has {words} floats, but buffer `{}` holds {all_words}", name.value);
        return Err(Error::scene(message).at(&name.location));
    }
    if all_words > MAX_POSE_WORDS {
        return Err(
            Error::scene(format!("a draw's poses have at most {MAX_POSE_WORDS} floats")).at(&name.location)
        );
    }
    let capacity = all_words as u32 / words;
    let count = match &written.count {
        Some(count) => context.count(count, capacity, "instances")?,
        None => Count::fixed(capacity),
    };
    Ok(Instances {
        poses: BufferView { buffer: buffer.handle, words },
        count,
        colours: None,
        ids: None,
        worlds: None,
    })
}

/// The floats from one pose to the next, in buffer `name` of `element`.
fn pose_words(name: &Name, element: &Type, format: Option<&Name>) -> Result<u32> {
    let error = |problem: &str| {
        Error::scene(format!("buffer `{}` holds {element}, {problem}", name.value)).at(&name.location)
    };
    let is_float = element.family == Family::Floating && element.lane_bytes() == 4;
    let is_position = is_float && element.lanes >= 3;
    let Some(format) = format else {
        let help = "give `pose_format` as \"position\", \"position_quaternion\" or \"matrix\"";
        let unclear = || error("which does not say what a pose is").with_help(help);
        return is_position.then_some(element.lanes).ok_or_else(unclear);
    };
    let words = format.one_of("pose format", &POSE_FORMATS)?;
    let is_matrix_row = is_float && element.lanes == 4 && words == 16;
    if is_position && words == 3 {
        return Ok(element.lanes);
    }
    if is_float && element.lanes == 1 || is_matrix_row {
        return Ok(words);
    }
    let fields = element.fields.as_deref().filter(|_| element.family == Family::Other).unwrap_or_default();
    let is_packed = element.bytes == 4 * words
        && fields.iter().all(|field| field.family == Family::Floating && field.lane_bytes == 4)
        && fields.iter().map(numbers_in).sum::<u64>() >= words.into();
    if !is_packed {
        let help = "use a `float` buffer, or a struct of just those floats; `float4` brings padding, \
                    and `float q[4]` does not";
        return Err(
            error(&format!("and a `{}` is {words} floats with no gaps", format.value)).with_help(help)
        );
    }
    if words == 7 {
        check_position_is_first(fields).map_err(error)?;
    }
    Ok(words)
}

/// Only a position is taken from a struct's member. The rest of a longer one would be lost.
fn check_member(written: &InstancesSpec, element: &Type, path: &str) -> Result<()> {
    let is_inside = |field: &&Field| {
        field.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let numbers: u64 =
        element.fields.as_deref().unwrap_or_default().iter().filter(is_inside).map(numbers_in).sum();
    if numbers > 4 || written.pose_format.as_ref().is_some_and(|format| format.value != "position") {
        return Err(Error::scene("a struct's member can give only the instances' positions")
            .at(&written.poses.location)
            .with_help("keep whole poses in a buffer of their own"));
    }
    Ok(())
}
