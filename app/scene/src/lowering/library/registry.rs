//! The reusable steps by name, and the keys that each takes.

use cugraft_error::{Error, ErrorExt, Result};

use super::{call::Call, fft, keys::Keys, post, prefix, random, sort, surface};
use crate::{
    file::UseSpec,
    location::Name,
    lowering::{state::Lowering, task::Task},
};

type Expand = fn(&mut Call, Keys) -> Result<()>;

/// Each step's name and keys.
const STEPS: [(&str, &[&str], Expand); 11] = [
    (
        "marching_cubes",
        &["field", "size", "as", "level", "low", "high", "room", "scalars"],
        surface::marching_cubes,
    ),
    ("normals", &["positions", "to", "size", "indices", "count"], surface::normals),
    ("scan", &["values", "to", "total"], prefix::scan),
    ("compact", &["values", "keep", "to", "count"], prefix::compact),
    ("reduce", &["values", "to", "op"], prefix::reduce),
    ("sort", &["keys", "values", "bits"], sort::sort),
    ("random", &["to", "low", "high", "mean", "deviation", "seed"], random::random),
    ("fft", &["values", "size", "inverse", "scale"], fft::fft),
    ("rfft", &["values", "size", "to", "scale"], fft::rfft),
    ("irfft", &["values", "size", "to", "scale"], fft::irfft),
    ("bloom", &["strength", "threshold"], post::bloom),
];

pub(in crate::lowering) fn expand(lowering: &mut Lowering, written: &UseSpec) -> Result<Vec<Task>> {
    let (name, expand) = find(written)?;
    let mut call = Call::new(lowering, name, &written.name.location);
    expand(&mut call, Keys(written))?;
    Ok(call.tasks)
}

/// Fails unless there is such a step, and it has all these keys.
pub(crate) fn check_keys(written: &UseSpec) -> Result<()> {
    find(written).map(drop)
}

fn find(written: &UseSpec) -> Result<(&'static str, Expand)> {
    let Name { value: wanted, location } = &written.name;
    let &(name, keys, expand) = STEPS.iter().find(|step| step.0 == wanted).ok_or_else(|| {
        Error::scene(format!("there is no reusable step `{wanted}`"))
            .at(location)
            .suggesting(wanted, STEPS.map(|step| step.0))
    })?;
    match written.keys.iter().find(|(key, _)| !keys.contains(&key.value.as_str())) {
        Some((key, _)) => Err(Error::scene(format!("`{name}` has no key `{}`", key.value))
            .at(&key.location)
            .suggesting(&key.value, keys.iter().copied())),
        None => Ok((name, expand)),
    }
}
