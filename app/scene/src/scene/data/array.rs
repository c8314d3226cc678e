//! Reads NumPy's `.npy` files and raw ones into what a buffer starts as, a chunk at a time.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use super::{
    Contents, kind, memory, npy,
    number::Stored,
    records::Items,
    store::{CHUNK, Store},
};
use crate::scene::{
    expression::{Inputs, Wanted},
    file::{DataFile, Name},
    numeric::Numeric,
};

/// Where a file's values are, and what they are.
pub(super) struct Array {
    pub(super) offset: u64,
    pub(super) bytes: u64,
    pub(super) items: Items,
    /// `None` for a raw file. A complex number is a last axis of two.
    pub(super) shape: Option<Vec<u64>>,
    /// If the first axis runs fastest: each axis's length, without that of a complex number.
    pub(super) fortran_shape: Option<Vec<u64>>,
}

/// The file as values of type `element`, and their shape where that can be known.
pub(super) fn read(
    file: &File,
    source: &DataFile,
    element: &str,
) -> Result<(Contents, Option<Vec<u64>>), String> {
    let own =
        Numeric::named(element).map(|it| (it.dtype, it.lanes)).or((element == "bool").then_some(("b1", 1)));
    let own = own.and_then(|(dtype, lanes)| Some((Stored::named(dtype)?, lanes)));
    let array = describe(file, source, own.map(|it| it.0))?;
    if array.bytes == 0 {
        return Err("it has no values".into());
    }
    let Some((own, lanes)) = own else {
        // The layout of any other type is known only once the kernels are compiled.
        let shape = match (&array.items, &array.shape) {
            (Items::Numbers(_), Some(shape)) => {
                shape.split_last().map(|it| it.1.to_vec()).filter(|it| !it.is_empty())
            }
            _ => array.shape.clone(),
        };
        let store = array.copy(file, None)?;
        return Ok((Contents::new(store, array.items), shape));
    };
    let Items::Numbers(stored) = array.items else {
        return Err(format!("it holds records, and the buffer holds {element}"));
    };
    let shape = match array.shape.as_deref().unwrap_or(&[array.bytes / stored.bytes as u64]) {
        shape if lanes == 1 => shape.to_vec(),
        [all] | [all, 1] if all % lanes == 0 => vec![all / lanes],
        [rows @ .., last] if *last == lanes => rows.to_vec(),
        shape => return Err(format!("its shape is {shape:?}, and {element} takes rows of {lanes} numbers")),
    };
    let store = array.copy(file, Some([stored, own]).filter(|_| stored != own))?;
    Ok((Contents::new(store, Items::Bytes), Some(shape)))
}

fn describe(file: &File, source: &DataFile, own: Option<Stored>) -> Result<Array, String> {
    let extension =
        Path::new(&source.path.value).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let file_bytes = file.metadata().map_err(|cause| cause.to_string())?.len();
    let start = sample(file, 0)?;
    if !(npy::is_npy(&start) || ["npy", "npz"].contains(&&*extension)) {
        return raw(file, file_bytes, &extension, source, own);
    }
    if source.stored.is_some() || source.skip.is_some() {
        return Err("`stored` and `skip` are for raw files".into());
    }
    npy::describe(&start, file_bytes)
}

fn sample(mut file: &File, offset: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = file
        .seek(SeekFrom::Start(offset))
        .and_then(|_| file.take(kind::SAMPLE_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| cause.to_string())
}

fn raw(
    file: &File,
    file_bytes: u64,
    extension: &str,
    source: &DataFile,
    own: Option<Stored>,
) -> Result<Array, String> {
    let named = |name: &Name| {
        Stored::named(&name.value)
            .ok_or(format!("`{}` is not a type such as float64, uint8 or >i2", name.value))
    };
    let stated = source.stored.as_ref().map(named).transpose()?;
    let skip =
        source.skip.as_ref().map_or(Ok(0), |it| it.value.evaluate(&Inputs::NONE, Wanted::Whole)?.whole());
    let offset = skip.ok().and_then(|skip| u64::try_from(skip).ok()).filter(|&skip| skip <= file_bytes);
    let offset = offset.ok_or(format!("`skip` must be a plain number from 0 to its {file_bytes} bytes"))?;
    let start = sample(file, offset)?;
    let is_described = stated.is_some() || source.skip.is_some();
    if !is_described && ["ply", "obj"].contains(&extension) {
        return Err("a buffer takes a .npy or a raw file; .ply and .obj belong in [meshes]".into());
    }
    if let Some(format) = kind::format(&start, file_bytes, extension).filter(|_| source.skip.is_none()) {
        return Err(format!(
            "it is a .{format} file, not raw numbers; save its values with numpy.save, \
             or give the size of its header as `skip`"
        ));
    }
    // Text read as bytes is its characters, which a scene can ask for.
    let is_bytes = stated.is_some_and(|it| it.bytes == 1);
    let text = kind::text(&start, stated.or(own).is_some_and(|it| it.bytes == 1))
        .or_else(|| (stated.is_none() && kind::is_text_with_zeros(&start)).then_some(kind::Text::Numbers));
    if let Some(text) = text.filter(|_| !is_bytes) {
        let what = if text == kind::Text::Numbers { "numbers as text" } else { "text" };
        return Err(format!(
            "it is {what}, not raw numbers; save them with numpy.save, \
             or give `stored = \"uint8\"` for its bytes"
        ));
    }
    if !is_described && kind::names_a_format(extension) {
        return Err(format!(
            "a .{extension} file is not raw numbers; save its values with numpy.save, \
             or give `stored` or `skip` if it does hold them"
        ));
    }
    let bytes = file_bytes - offset;
    let stored = stated.or(own);
    if let Some(stored) = stored.filter(|stored| !bytes.is_multiple_of(stored.bytes as u64)) {
        return Err(format!("its {bytes} bytes are not a whole number of {stored}"));
    }
    Ok(Array {
        offset,
        bytes,
        items: stored.map_or(Items::Bytes, Items::Numbers),
        shape: None,
        fortran_shape: None,
    })
}

impl Array {
    /// Its values in C's order. `conversion` has their type in the file, and the one to give them.
    fn copy(&self, file: &File, conversion: Option<[Stored; 2]>) -> Result<Store, String> {
        let [from, to] = conversion.map_or([1; 2], |both| both.map(|it| it.bytes));
        let bytes = self.bytes as usize / from * to;
        let Some(shape) =
            self.fortran_shape.as_ref().filter(|it| it.iter().filter(|&&side| side > 1).count() > 1)
        else {
            let mut store = Store::new(bytes as u64)?;
            self.for_each_chunk(file, from, conversion, |offset, chunk| store.write(offset, chunk))?;
            return Ok(store);
        };
        let item = bytes / shape.iter().product::<u64>() as usize;
        let mut all = memory::filled(0u8, bytes)?;
        let mut places = Transposition::new(shape);
        self.for_each_chunk(file, item / to * from, conversion, |_, chunk| {
            chunk.chunks_exact(item).for_each(|it| all[places.next() * item..][..item].copy_from_slice(it));
            Ok(())
        })?;
        Store::of(all)
    }

    /// Gives `take` each converted chunk, with its offset among them. A chunk comes from whole items of
    /// `item` bytes.
    fn for_each_chunk(
        &self,
        mut file: &File,
        item: usize,
        conversion: Option<[Stored; 2]>,
        mut take: impl FnMut(usize, &[u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        file.seek(SeekFrom::Start(self.offset)).map_err(|cause| cause.to_string())?;
        let bytes = self.bytes as usize;
        let step = CHUNK.next_multiple_of(item);
        let mut chunk = memory::filled(0, step.min(bytes))?;
        let mut converted = Vec::new();
        for offset in (0..bytes).step_by(step) {
            chunk.truncate(bytes - offset);
            file.read_exact(&mut chunk).map_err(|cause| cause.to_string())?;
            let Some([from, to]) = conversion else {
                take(offset, &chunk)?;
                continue;
            };
            converted.resize(chunk.len() / from.bytes * to.bytes, 0);
            from.convert(&chunk, to, &mut converted).map_err(|(index, value)| {
                format!("its number {} is {value}, which does not fit in {to}", offset / from.bytes + index)
            })?;
            take(offset / from.bytes * to.bytes, &converted)?;
        }
        Ok(())
    }
}

/// Counts through an array in Fortran's order, and gives each item's place in C's.
struct Transposition {
    axes: Vec<Axis>,
    place: usize,
}

struct Axis {
    length: usize,
    stride: usize,
    index: usize,
}

impl Transposition {
    fn new(shape: &[u64]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<u64>() as usize;
        let axis = |axis: usize| Axis { length: shape[axis] as usize, stride: stride(axis), index: 0 };
        Self { axes: (0..shape.len()).map(axis).collect(), place: 0 }
    }

    fn next(&mut self) -> usize {
        let place = self.place;
        for axis in &mut self.axes {
            axis.index += 1;
            self.place += axis.stride;
            if axis.index < axis.length {
                break;
            }
            axis.index = 0;
            self.place -= axis.length * axis.stride;
        }
        place
    }
}
