//! The launches that keep a pointer table right.

use cugraft_error::{Error, ErrorExt, Result};

use super::call::{Argument, Call};
use crate::{
    location::Location,
    lowering::{
        declared::DeclaredBuffer,
        state::Lowering,
        task::{ArgumentWord, Launch, LaunchShape},
    },
};

/// The pointers that a kernel of `pointers.cu` takes.
const AT_ONCE: usize = 16;

/// Those that store `pointers` in `table`, and those that fail the frame if it no longer has them. The scene
/// calls the table `written`.
pub(in crate::lowering) fn store_and_verify(
    lowering: &mut Lowering,
    location: &Location,
    written: &str,
    table: &DeclaredBuffer,
    pointers: &[Option<ArgumentWord>],
) -> Result<[Vec<Launch>; 2]> {
    let changed =
        Error::scene(format!("a kernel has changed `{written}`, which `points_to` sets in each frame"))
            .at(location)
            .with_help(
                "for pointers that kernels change, give a `count` instead, and fill it in a `once` step",
            );
    let name = format!("pointers {written}");
    let mut launches = |alarm: Option<&Error>| -> Result<_> {
        let mut call = Call::new(lowering, &name, location);
        for (first, chunk) in (0u64..).step_by(AT_ONCE).zip(pointers.chunks(AT_ONCE)) {
            let nulls: u64 = chunk.iter().enumerate().map(|(bit, it)| u64::from(it.is_none()) << bit).sum();
            let mut arguments: Vec<&dyn Argument> = vec![table, &first, &nulls];
            // Every parameter needs an address, so the table's stands in for those that are not used.
            arguments.extend((0..AT_ONCE).map(|index| match chunk.get(index) {
                Some(Some(pointer)) => pointer as &dyn Argument,
                _ => table,
            }));
            let shape = LaunchShape::linear(1, chunk.len() as u32);
            match alarm {
                Some(error) => call.launch_checking(error.clone(), "pointers::verify", shape, &arguments)?,
                None => call.launch("pointers::store", shape, &arguments)?,
            }
        }
        Ok(call.into_launches())
    };
    Ok([launches(None)?, launches(Some(&changed))?])
}
