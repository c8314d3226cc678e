//! Reads SuperSplat's compressed PLY. Each splat is four words of bit fields, which are fractions of the
//! ranges that its chunk gives.

use std::{array, f32::consts::SQRT_2};

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    body::Body,
    header::Element,
    rows::{for_each_row, skip},
    splats::further_harmonics,
};
use crate::{
    memory,
    mesh::Mesh,
    model::Model,
    splats::{MAX_COEFFICIENTS, Splat, SplatBuilder, harmonic_of},
};

const SPLATS_PER_CHUNK: usize = 256;
const WORDS: [&str; 4] = ["packed_position", "packed_rotation", "packed_scale", "packed_color"];

/// The least of three values, and then the greatest.
type Range = [f32; 6];

struct Chunk {
    position: Range,
    log_scale: Range,
    colour: Range,
}

pub(super) fn is_packed(vertices: &Element) -> bool {
    vertices.place(WORDS[0]).is_some()
}

pub(super) fn read<'a>(mut body: impl Body<'a>, elements: &[&Element], file_bytes: usize) -> Result<Model> {
    let (chunks, vertices, harmonics) = match *elements {
        [chunks, vertices] => (chunks, vertices, None),
        [chunks, vertices, harmonics] if harmonics.name == "sh" => (chunks, vertices, Some(harmonics)),
        _ => return Err(unknown_layout()),
    };
    let count = vertices.count;
    let is_bytes = |element: &Element| element.properties.iter().all(|it| it.stored.bytes == 1);
    if chunks.count != count.div_ceil(SPLATS_PER_CHUNK)
        || harmonics.is_some_and(|it| it.count != count || !is_bytes(it))
    {
        return Err(unknown_layout());
    }
    let words = vertices.find(&[WORDS]).ok_or_else(unknown_layout)?;
    let mut centres = Mesh::default();
    let further = harmonics.map_or(Vec::new(), |it| further_harmonics(it, &mut centres.flaws.remarks));
    let coefficients = 1 + further.len();
    // Each value takes a byte at least, so a header cannot claim memory that the file could not fill.
    let expected = count.min(file_bytes / (WORDS.len() + 3 * further.len()));
    let mut builder = SplatBuilder::new(coefficients, expected)?;
    memory::reserve(&mut centres.positions, expected)?;

    let chunks = read_chunks(&mut body, chunks)?;
    let mut colour = [[0.0; 3]; MAX_COEFFICIENTS];
    for_each_row_of_values(&mut body, vertices, |row| {
        let chunk = &chunks[centres.positions.len() / SPLATS_PER_CHUNK];
        let [position, rotation, scale, rgba] = words.map(|place| row[place] as i64 as u32);
        let [rgb @ .., opacity] = fractions(rgba, [8; 4]);
        colour[0] = within(chunk.colour, rgb).map(harmonic_of);
        centres.add_position(within(chunk.position, fractions(position, [11, 10, 11])).map(f64::from))?;
        builder.add(Splat {
            quaternion: quaternion(rotation),
            scale: within(chunk.log_scale, fractions(scale, [11, 10, 11])).map(f32::exp),
            opacity,
            harmonics: &colour[..coefficients],
        })
    })?;
    if let Some(element) = harmonics {
        let mut splats = builder.splats.harmonics.chunks_exact_mut(coefficients);
        for_each_row_of_values(&mut body, element, |row| {
            let own = splats.next().expect("the elements have the same count");
            for (harmonic, places) in own[1..].iter_mut().zip(&further) {
                *harmonic = places.map(|place| coefficient(row[place] as u8));
            }
            Ok(())
        })?;
    }
    body.finish(&mut centres.flaws)?;
    let splats = builder.finish(&mut centres)?;
    Ok(Model::from(centres).with_splats(Some(splats)))
}

fn unknown_layout() -> Error {
    Error::file("it is a compressed PLY file of Gaussian splats, with elements unlike those of SuperSplat")
        .with_help("export it as a plain PLY file")
}

fn read_chunks<'a>(body: &mut impl Body<'a>, element: &Element) -> Result<Vec<Chunk>> {
    let find = |axes: [&str; 3]| {
        let names: [_; 6] = array::from_fn(|it| format!("{}_{}", ["min", "max"][it / 3], axes[it % 3]));
        element.find(&[names.each_ref().map(String::as_str)])
    };
    let position = find(["x", "y", "z"]).ok_or_else(unknown_layout)?;
    let log_scale = find(["scale_x", "scale_y", "scale_z"]).ok_or_else(unknown_layout)?;
    // Older files have no range for colours.
    let colour = find(["r", "g", "b"]);
    let mut chunks = Vec::new();
    for_each_row_of_values(body, element, |row| {
        let range = |places: [usize; 6]| places.map(|place| row[place] as f32);
        let colour = colour.map_or([0.0, 0.0, 0.0, 1.0, 1.0, 1.0], range);
        memory::push(&mut chunks, Chunk { position: range(position), log_scale: range(log_scale), colour })
    })?;
    Ok(chunks)
}

/// Gives `take` each row, with a value for each property that is no list.
fn for_each_row_of_values<'a>(
    body: &mut impl Body<'a>,
    element: &Element,
    mut take: impl FnMut(&[f64]) -> Result<()>,
) -> Result<()> {
    let mut row = vec![0.0; element.properties.len()];
    for_each_row(body, element, |body| {
        for (property, value) in element.properties.iter().zip(&mut row) {
            match property.length {
                None => *value = body.required(property.stored)?,
                Some(_) => skip(body, std::slice::from_ref(property))?,
            }
        }
        take(&row)
    })
}

/// A word's lowest fields of these widths, the highest of them first, each from 0 to 1.
fn fractions<const N: usize>(word: u32, widths: [u32; N]) -> [f32; N] {
    let mut shift: u32 = widths.iter().sum();
    widths.map(|width| {
        shift -= width;
        let full = (1 << width) - 1;
        (word >> shift & full) as f32 / full as f32
    })
}

fn within(range: Range, fractions: [f32; 3]) -> [f32; 3] {
    array::from_fn(|axis| range[axis] * (1.0 - fractions[axis]) + range[axis + 3] * fractions[axis])
}

/// The top two bits say which component is the largest. That one is left out, and is positive.
fn quaternion(word: u32) -> [f32; 4] {
    let [a, b, c] = fractions(word, [10; 3]).map(|fraction| (fraction - 0.5) * SQRT_2);
    let mut quaternion = [(1.0 - a * a - b * b - c * c).max(0.0).sqrt(), a, b, c];
    quaternion[..=(word >> 30) as usize].rotate_left(1);
    quaternion
}

/// A byte is one of 256 equal steps from -4 to 4. It stands for its step's middle, or for the range's end.
fn coefficient(byte: u8) -> f32 {
    match byte {
        0 => -4.0,
        255 => 4.0,
        _ => (f32::from(byte) + 0.5) / 32.0 - 4.0,
    }
}
