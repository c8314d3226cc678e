//! Reads the files that a scene's buffers, meshes and volumes start from, and declares the sizes and buffers that they
//! bring.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{
    ArrayFile, Input, RawOptions, Stored, VectorType, is_volume_file, read_array, read_model, read_volume,
};

use crate::{
    contents::Contents,
    expression::{Inputs, Number, ResultType, Value, whole_number},
    file::{DataFile, SceneFile},
    location::Name,
    models::{self, size},
    numeric::Numeric,
    precise::FileDoubles,
    volumes,
};

/// The way to a scene's files.
#[derive(Clone, Copy)]
pub(crate) struct Files<'a> {
    /// Where a path is that the scene file has.
    pub(crate) locate: &'a dyn Fn(&str) -> PathBuf,
    pub(crate) open: &'a dyn Fn(&Path) -> io::Result<Input>,
}

/// Of a mesh's further properties, only those that the scene names become buffers.
pub(crate) fn load(file: &mut SceneFile, files: Files) -> Result<()> {
    let mut sizes = Vec::new();
    let drawn: HashSet<_> = file.draws.iter().flat_map(|draw| draw.names_used()).flat_map(prefixes).collect();
    for (name, buffer) in &mut file.buffers {
        let Some(source) = &buffer.file else { continue };
        // Doubles are for drawing and for exports. What only kernels use has no need of them.
        let keeps_doubles = file.steps.is_empty() || drawn.contains(name.value.as_str());
        let ArrayFile { spool, items, shape, doubles, misfit } = read(&source.path, files, |input| {
            read_array(input, raw_options(source)?, vector_type(&buffer.element.value), keeps_doubles)
        })?;
        let contents = buffer.contents.insert(Contents::new(spool, items));
        contents.keeps_doubles = keeps_doubles;
        contents.doubles = doubles.map(FileDoubles::new);
        contents.misfit = misfit;
        let Some(shape) = shape else { continue };
        let count = shape.iter().product();
        buffer.count.get_or_insert_with(|| whole_number(count, &source.path.location));
        sizes.push(size(name, "count", count));
        let sides = ["width", "height", "depth"].into_iter().zip(shape.into_iter().rev());
        sizes.extend(sides.map(|(side, length)| size(name, side, length)));
    }
    volumes::check_names(file)?;
    for (name, path) in file.volumes.clone() {
        let mut volume = read(&path, files, |input| read_volume(input, &path.value))?;
        file.notes.append(&mut volume.notes);
        volumes::declare(file, &name, &volume, &mut sizes)?;
    }
    for (name, path) in file.meshes.clone() {
        if is_volume_file(Path::new(&path.value)) {
            return Err(Error::scene(format!("{} is not a mesh", path.value))
                .at(&path.location)
                .with_help("a volume's file goes in [volumes], and any other array's in [buffers]"));
        }
        read(&path, files, |input| {
            let is_wanted = |property: &str| file.mentions.has(&name.part(property).value);
            let model = read_model(input, files.open, &is_wanted)?;
            file.notes.extend(model.notes(&path.value));
            models::declare(file, &name, model, &mut sizes)
        })?;
    }
    file.sizes.splice(..0, sizes);
    Ok(())
}

/// Whether a volume's file is NIfTI, which has lengths, and z up.
pub(crate) fn is_nifti(path: &Path) -> bool {
    is_volume_file(path) && !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"))
}

/// A name, and each start of it that ends before a dot.
fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(end, _)| name[..end].trim()).chain([name])
}

/// Gives `reader` the file at `path`, and says in any error which file that is and where the scene names it.
fn read<T>(path: &Name, files: Files, reader: impl FnOnce(&Input) -> Result<T>) -> Result<T> {
    let doing = format!("cannot read {}", path.value);
    let input = (files.open)(&(files.locate)(&path.value)).map_err(|cause| {
        let error = Error::file(&doing).caused_by(cause);
        error.at(&path.location).with_help("the path is relative to the scene file")
    })?;
    reader(&input).map_err(|error| error.context(doing).also_at(&path.location))
}

fn raw_options(source: &DataFile) -> Result<RawOptions> {
    let stored = |name: &Name| {
        let unknown =
            || Error::scene(format!("`{}` is not a type such as float64, uint8 or >i2", name.value));
        Stored::named(&name.value).ok_or_else(|| unknown().at(&name.location))
    };
    let skip = |number: &Number| {
        let value = number.value.evaluate(&Inputs::NONE, ResultType::Whole).and_then(Value::whole);
        let wrong = || Error::scene("`skip` must be a plain number from 0 to its size").at(&number.location);
        value.ok().and_then(|value| u64::try_from(value).ok()).ok_or_else(wrong)
    };
    Ok(RawOptions {
        stored: source.stored.as_ref().map(stored).transpose()?,
        skip: source.skip.as_ref().map(skip).transpose()?,
    })
}

/// `None` for a type whose layout is known only once the kernels are compiled.
fn vector_type(name: &str) -> Option<VectorType<'_>> {
    let (dtype, lanes) = match Numeric::named(name) {
        Some(numeric) => (numeric.dtype, numeric.lanes),
        None if name == "bool" => ("b1", 1),
        None => return None,
    };
    Some(VectorType { name, stored: Stored::named(dtype)?, lanes })
}
