//! The names of a scene's buffers. Those that cugraft adds have a `#` or a space, so no scene can write them.

use cugraft_error::{Error, ErrorExt};

use crate::location::Name;

/// The buffer that has a `double` for each plot.
pub(crate) const PLOTTED: &str = "plotted values";

/// How the name of a buffer with a sample of another's rows starts.
pub(crate) const SAMPLE: &str = "#sample of ";

pub(crate) fn sample_of(buffer: &str) -> String {
    format!("{SAMPLE}{buffer}")
}

pub(crate) fn can_be_typed(name: &str) -> bool {
    !name.contains(['#', ' '])
}

pub(crate) fn no_such_buffer<'a>(name: &str, known: impl Iterator<Item = &'a Name>) -> Error {
    let known = known.map(|known| known.value.as_str()).filter(|known| can_be_typed(known));
    Error::scene(format!("the scene has no buffer `{name}`")).suggesting(name, known)
}
