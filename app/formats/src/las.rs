//! Reads lidar points from LAS and LAZ files.

use std::{
    io::{BufReader, Seek},
    panic::{self, AssertUnwindSafe},
};

use cugraft_error::{Error, ErrorExt, Result};
use las::{Point, Reader, Transform, Vector, raw};

use crate::{
    input::{Input, io_error},
    mesh::{
        Mesh,
        columns::{Columns, VertexBuilder, in_passes},
        precision::{Loss, Pass},
    },
    stored::Stored,
};

const CHUNK_BYTES: u64 = 1 << 20;
/// Where an extended record's header has the length of its data.
const RECORD_LENGTH_OFFSET: u64 = 20;
/// A row starts with the position and the colour, and has these after them.
const PROPERTIES: [&str; 5] =
    ["intensity", "classification", "return_number", "number_of_returns", "gps_time"];
const FIRST_PROPERTY: usize = 6;

/// `is_wanted` says which of the points' properties are kept, by their names.
pub(crate) fn read(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Mesh> {
    // The decompressor trusts its input.
    let read = || in_passes(|pass| read_points(input, is_wanted, pass));
    panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(damaged()))
}

fn damaged() -> Error {
    Error::file("it is damaged, or it ends early")
}

fn las_error(cause: las::Error) -> Error {
    damaged().caused_by(cause)
}

fn read_points(input: &Input, is_wanted: &dyn Fn(&str) -> bool, pass: Pass) -> Result<Option<Mesh>> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len();
    let raw = read_header(input, file_bytes)?;
    let mut file = input.file.try_clone().map_err(io_error)?;
    file.rewind().map_err(io_error)?;
    let mut reader = Reader::new(BufReader::new(file)).map_err(las_error)?;
    let header = reader.header().clone();
    let (format, count) = (header.point_format(), header.number_of_points());
    let record_bytes = u64::from(format.len());
    let mut surplus = 0;
    if !format.is_compressed {
        let ends = [raw.evlr.map(|it| it.start_of_first_evlr), raw.start_of_waveform_data_packet_record];
        let end = ends.into_iter().flatten().filter(|&it| it > 0).fold(file_bytes, u64::min);
        let stored = end.saturating_sub(raw.offset_to_point_data.into()) / record_bytes;
        if stored < count || count == 0 && stored > 0 {
            return Err(Error::file(format!("its header says {count} points, and it has {stored}")));
        }
        surplus = stored - count;
    }
    let is_kept = |&(_, name): &(usize, &str)| is_wanted(name) && (name != "gps_time" || format.has_gps_time);
    let columns = Columns {
        position: [0, 1, 2],
        normal: None,
        colour: format.has_color.then_some([3, 4, 5]),
        colour_type: Stored::named("uint16"),
        named: (FIRST_PROPERTY..)
            .zip(PROPERTIES)
            .filter(is_kept)
            .map(|(at, name)| (at, name.into()))
            .collect(),
    };
    // A header cannot claim much memory that the file could not fill.
    let mut vertices = VertexBuilder::new(&columns, pass, count.min(file_bytes) as usize)?;
    vertices.mesh.flaws.uncounted_points = surplus;
    let (bounds, steps) =
        (header.bounds(), to_array(*header.transforms()).map(|it: Transform| it.scale.abs()));
    let [low, high] = [bounds.min, bounds.max].map(to_array);
    let mut has_colour = false;
    while !vertices.is_futile() {
        let chunk = reader.read_points(CHUNK_BYTES.div_ceil(record_bytes)).map_err(las_error)?;
        if chunk.is_empty() {
            break;
        }
        // A `Point` has class 12 changed to 1.
        for (point, class) in chunk.points().zip(chunk.classification()) {
            let row = row_of(&point.map_err(las_error)?, class);
            let is_inside =
                |axis: usize| (low[axis] - steps[axis]..=high[axis] + steps[axis]).contains(&row[axis]);
            vertices.mesh.flaws.stray_points += u64::from(!(0..3).all(is_inside));
            has_colour |= row[3..FIRST_PROPERTY] != [0.0; 3];
            vertices.add(&row.map(|value| (value, Loss::of(value))))?;
        }
    }
    // Many files have room for colours, and only zeros there.
    Ok(vertices.finish()?.map(|mesh| if has_colour { mesh } else { Mesh { colours: Vec::new(), ..mesh } }))
}

fn to_array<T>(Vector { x, y, z }: Vector<T>) -> [T; 3] {
    [x, y, z]
}

fn row_of(point: &Point, class: u8) -> [f64; FIRST_PROPERTY + PROPERTIES.len()] {
    let colour = point.color.unwrap_or_default();
    [
        point.x,
        point.y,
        point.z,
        colour.red.into(),
        colour.green.into(),
        colour.blue.into(),
        point.intensity.into(),
        class.into(),
        point.return_number.into(),
        point.number_of_returns.into(),
        point.gps_time.unwrap_or(f64::NAN),
    ]
}

/// It checks the lengths that the library would allocate without a look.
fn read_header(input: &Input, file_bytes: u64) -> Result<raw::Header> {
    let start = input.sample(0, u16::MAX.into())?;
    if !start.starts_with(b"LASF") {
        return Err(Error::file("it does not start with `LASF`, so it has no lidar points"));
    }
    let header = raw::Header::read_from(&start[..]).map_err(las_error)?;
    let scales = [header.x_scale_factor, header.y_scale_factor, header.z_scale_factor];
    if !scales.iter().all(|it| it.is_normal()) {
        return Err(Error::file(format!("its header scales the coordinates by {scales:?}")));
    }
    // The eight bytes there, or the largest number if the file ends first.
    let number_at = |offset: u64| -> Result<u64> {
        Ok(input.sample(offset.min(file_bytes), 8)?.try_into().map_or(u64::MAX, u64::from_le_bytes))
    };
    if let Some(records) = header.evlr
        && number_at(records.start_of_first_evlr.saturating_add(RECORD_LENGTH_OFFSET))? > file_bytes
    {
        return Err(damaged());
    }
    if las::point::Format::new(header.point_data_record_format).is_ok_and(|it| it.is_compressed) {
        // A file that was written to a stream has its chunk table's place at its end.
        let table = match number_at(header.offset_to_point_data.into())? {
            place if place as i64 <= header.offset_to_point_data.into() => {
                number_at(file_bytes.saturating_sub(8))?
            }
            place => place,
        };
        // The table starts with its version, and then has the number of chunks.
        if table < file_bytes && number_at(table)? >> 32 > file_bytes {
            return Err(damaged());
        }
    }
    Ok(header)
}
