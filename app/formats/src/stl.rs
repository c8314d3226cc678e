//! Reads STL, as text or as binary. `stl_io` drops every solid of a text file after its first, and takes a binary file
//! whose title starts with `solid` for text.
//!
//! Corners at the same place become one vertex. Normals are passed over: the order of a face's corners gives its own.

use std::{
    collections::HashMap,
    io::{BufReader, Read, Seek, SeekFrom},
};

use cugraft_error::{Error, ErrorExt, Result};
use encoding_rs::UTF_8;

use crate::{
    input::{Input, io_error},
    lines::{Lines, real},
    memory,
    mesh::{
        Mesh,
        columns::{Columns, VertexBuilder, in_passes},
        precision::{Loss, Pass},
    },
};

/// A title of 80 bytes, and the number of triangles.
const HEADER_BYTES: u64 = 84;
/// A normal, three corners, and two bytes that tools use in different ways.
const TRIANGLE_BYTES: u64 = 50;
/// Text has no zero byte in so much of its start, and a binary file always has.
const SAMPLE_BYTES: u64 = 1024;

pub(crate) fn read(input: &Input) -> Result<Mesh> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len();
    let start = input.sample(0, SAMPLE_BYTES)?;
    let triangles = start.get(80..84).map(|it| u64::from(bytemuck::pod_read_unaligned::<u32>(it).to_le()));
    let columns = Columns { position: [0, 1, 2], ..Columns::default() };
    // Some tools end the file with a line break. Any other surplus may have shifted the triangles.
    if let Some(triangles) = triangles
        && let end = HEADER_BYTES + triangles * TRIANGLE_BYTES
        && end <= file_bytes
        && matches!(&input.sample(end, 3)?[..], b"" | b"\n" | b"\r\n")
    {
        return in_passes(|pass| read_binary(input, triangles, Welder::new(&columns, pass)?));
    }
    if !UTF_8.decode(&start).0.trim_end_matches('\0').contains('\0') {
        return in_passes(|pass| read_text(input, Welder::new(&columns, pass)?));
    }
    let triangles = triangles.ok_or_else(|| Error::file("it ends within its header"))?;
    Err(Error::file(format!(
        "its header says {triangles} triangles, which take {} bytes, and it has {file_bytes}",
        HEADER_BYTES + triangles * TRIANGLE_BYTES
    )))
}

struct Welder<'a> {
    vertices: VertexBuilder<'a>,
    /// By the bits of a position.
    indices: HashMap<[u64; 3], u32>,
    triangles: Vec<[u32; 3]>,
}

impl<'a> Welder<'a> {
    fn new(columns: &'a Columns, pass: Pass) -> Result<Self> {
        Ok(Self {
            vertices: VertexBuilder::new(columns, pass, 0)?,
            indices: HashMap::new(),
            triangles: Vec::new(),
        })
    }

    fn vertex(&mut self, position: [(f64, Loss); 3]) -> Result<u32> {
        let too_large = || Error::out_of_memory("it does not fit in memory");
        self.indices.try_reserve(1).map_err(|_| too_large())?;
        let next = u32::try_from(self.indices.len()).map_err(|_| too_large())?;
        // Adding 0 turns -0 into 0.
        let index = *self.indices.entry(position.map(|(value, _)| (value + 0.0).to_bits())).or_insert(next);
        if index == next {
            self.vertices.add(&position)?;
        }
        Ok(index)
    }

    fn finish(self) -> Result<Option<Mesh>> {
        Ok(self.vertices.finish()?.map(|mesh| Mesh { triangles: self.triangles, ..mesh }))
    }
}

fn read_binary(input: &Input, triangles: u64, mut welder: Welder) -> Result<Option<Mesh>> {
    let mut file = BufReader::new(&input.file);
    file.seek(SeekFrom::Start(HEADER_BYTES)).map_err(io_error)?;
    memory::reserve(&mut welder.triangles, triangles as usize)?;
    let mut record = [0; TRIANGLE_BYTES as usize];
    for _ in 0..triangles {
        file.read_exact(&mut record).map_err(io_error)?;
        let corners: [[[u8; 4]; 3]; 3] = bytemuck::pod_read_unaligned(&record[12..48]);
        let [first, second, third] =
            corners.map(|it| welder.vertex(it.map(|bytes| (f32::from_le_bytes(bytes).into(), Loss::None))));
        welder.triangles.push([first?, second?, third?]);
    }
    welder.finish()
}

fn read_text(input: &Input, mut welder: Welder) -> Result<Option<Mesh>> {
    let mut lines = Lines::new(input)?;
    let mut corners = Vec::new();
    let mut is_in_solid = false;
    while lines.advance()? && !welder.vertices.is_futile() {
        // Files that were joined end to end have a byte-order mark where each starts.
        let mut words = lines.line().trim_matches(['\u{feff}', '\0', '\x1a']).split_whitespace();
        let Some(key) = words.next() else { continue };
        let wrong = |what: &str| lines.error(format!("line {} {what}", lines.number), lines.line());
        let is = |keyword: &str| key.eq_ignore_ascii_case(keyword);
        if is("vertex") {
            let number = |word| real(word).map(|value| (value, Loss::of_text(value, word)));
            let ([Some(x), Some(y), Some(z)], None) =
                ([(); 3].map(|()| words.next().and_then(number)), words.next())
            else {
                return Err(wrong("is not a vertex of three numbers"));
            };
            memory::push(&mut corners, welder.vertex([x, y, z])?)?;
        } else if is("endloop") {
            let triangle = corners[..].try_into().map_err(|_| wrong("ends a facet that is no triangle"))?;
            memory::push(&mut welder.triangles, triangle)?;
            corners.clear();
        } else if !corners.is_empty() {
            return Err(wrong("is not a `vertex` or `endloop`"));
        } else if is("endsolid") || is("end") {
            is_in_solid = false;
        } else if is("solid") || is("facet") || is("outer") || is("endfacet") || is("color") {
            is_in_solid = true;
        } else {
            return Err(wrong("does not start with one of STL's keywords"));
        }
    }
    if (is_in_solid || !corners.is_empty()) && !welder.vertices.is_futile() {
        return Err(Error::file("it ends early, with no `endsolid`"));
    }
    welder.finish()
}
