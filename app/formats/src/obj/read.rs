//! Reads Wavefront OBJ. The usual libraries renumber vertices and drop those of no face, and a kernel
//! needs them as written.
//!
//! A face may come before its vertices, and is cut into triangles as it is read. So the file is read once for
//! the vertices, once for the normals if it has any, and once for the faces.

use std::{ops::ControlFlow, str::SplitAsciiWhitespace};

use cugraft_error::{Error, Result};
use glam::Vec3;

use crate::{
    input::Input,
    lines::{Lines, is_microsoft_special, not_text, real},
    memory,
    mesh::{
        Mesh,
        colours::{Colours, is_finite},
        precision::{Loss, Pass, Precision},
    },
    spool::{CHUNK_BYTES, Spool},
};

/// The cosine of 45°. A vertex whose corners' normals differ by more is on a hard edge, which their mean
/// would smear.
const CREASE: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// The cosine of 172°. Normals that differ by more are a doubled face's, and not those of a sharp edge.
const OPPOSITE: f32 = -0.99;
/// Doubled faces give a vertex normals on both sides. Their mean is turned this way, whichever came first.
const PREFERRED_SIDE: Vec3 = Vec3::new(0.31, 0.83, 0.47);

pub(crate) fn read(input: &Input) -> Result<Mesh> {
    let (mut mesh, counts) = read_vertices(input, Pass::Floats)?;
    let mut normals = Normals::read(input, counts.normals, mesh.positions.len())?;
    if counts.elements > 0 {
        read_elements(input, &mut mesh, &mut normals)?;
    }
    // A cloud of points pairs its normals with its vertices by their order.
    if mesh.triangles.is_empty() && counts.normals == mesh.positions.len() {
        mesh.normals = Vec::new();
        normals.get(0)?;
        mesh.normals = normals.window;
        mesh.flaws.normals = mesh.normals.iter().filter(|it| !is_finite(it)).count() as u64;
    }
    for normal in &mut mesh.normals {
        *normal = Vec3::from(*normal).normalize_or_zero().into();
    }
    Ok(mesh)
}

/// A line, with any that continue it, and without its comment.
struct Statement<'a> {
    /// At the last of its lines.
    lines: &'a Lines<'a>,
    key: &'a str,
    words: SplitAsciiWhitespace<'a>,
}

impl Statement<'_> {
    fn is_not(&self, what: &str, word: &str) -> Error {
        self.lines.error(format!("line {} is not {what}", self.lines.number), word)
    }

    fn coordinate(&mut self) -> Result<(f64, Loss)> {
        let word = self.words.next();
        let number = word.and_then(|word| real(word).map(|value| (value, Loss::of_text(value, word))));
        number.ok_or_else(|| self.is_not("three numbers", word.unwrap_or(self.lines.line())))
    }

    /// The next three numbers, with NaN for a word that is missing or no number.
    fn optional_vector(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.words.next().and_then(real).unwrap_or(f32::NAN))
    }
}

fn for_each_statement(input: &Input, mut take: impl FnMut(Statement) -> Result<()>) -> Result<()> {
    for_statements(input, |statement| take(statement).map(ControlFlow::Continue))
}

/// Goes on until `take` breaks off.
fn for_statements(input: &Input, mut take: impl FnMut(Statement) -> Result<ControlFlow<()>>) -> Result<()> {
    let mut lines = Lines::new(input)?;
    let mut joined = String::new();
    loop {
        let is_more = lines.advance()?;
        let mut text = without_comment(lines.line()).trim_ascii_end();
        if text.ends_with('\\') || !joined.is_empty() {
            memory::grow_text(&mut joined, text.len() + 1)?;
            joined += text.strip_suffix('\\').unwrap_or(text);
            joined.push(' ');
            if text.ends_with('\\') {
                continue;
            }
            text = &joined;
        }
        // Files that were joined end to end have a byte-order mark where each starts.
        let mut words = text.trim_start_matches(['\u{feff}', '\u{a0}']).split_ascii_whitespace();
        let flow = words.next().map(|key| take(Statement { lines: &lines, key, words })).transpose()?;
        if !is_more || flow.is_some_and(|flow| flow.is_break()) {
            return Ok(());
        }
        joined.clear();
    }
}

/// The `#` in a number such as `1.#QNAN` starts no comment.
fn without_comment(line: &str) -> &str {
    let is_in_number = |at: usize| line.get(at.saturating_sub(2)..).is_some_and(is_microsoft_special);
    let start = line.match_indices('#').map(|(at, _)| at).find(|&at| !is_in_number(at));
    &line[..start.unwrap_or(line.len())]
}

#[derive(Default)]
struct Counts {
    normals: usize,
    /// Faces and lines.
    elements: u64,
}

/// A mesh of the vertices alone.
fn read_vertices(input: &Input, pass: Pass) -> Result<(Mesh, Counts)> {
    let mut mesh = Mesh::default();
    let mut precision = Precision::new(pass, 0)?;
    let mut counts = Counts::default();
    let mut colours = Colours::default();
    for_statements(input, |mut statement| {
        match statement.key {
            "v" => {
                let position = [statement.coordinate()?, statement.coordinate()?, statement.coordinate()?];
                // One further number is a weight.
                if statement.words.clone().nth(1).is_some() {
                    let rgb = statement.optional_vector();
                    mesh.flaws.colours += u64::from(!is_finite(&rgb));
                    colours.set(mesh.positions.len(), rgb)?;
                }
                precision.add(position)?;
                mesh.add_position(position.map(|(value, _)| value))?;
            }
            "vn" => counts.normals += 1,
            "f" | "l" => counts.elements += 1,
            "curv" | "surf" => mesh.flaws.free_forms += 1,
            key if key.contains('\0') && !key.trim_matches('\0').is_empty() => {
                return Err(not_text());
            }
            key if is_misspelt(key) => return Err(statement.is_not("a keyword, a space and its values", key)),
            _ => {}
        }
        let is_futile = pass == Pass::Floats && precision.has_lost_digits();
        Ok(if is_futile { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    if pass == Pass::Floats && precision.needs_doubles() {
        drop((mesh, colours));
        return read_vertices(input, Pass::Doubles);
    }
    mesh.precise_positions = precision.into_doubles();
    mesh.colours = colours.finish(mesh.positions.len(), None, "colours", &mut mesh.flaws)?;
    Ok((mesh, counts))
}

/// Whether it is a vertex's or a face's keyword run into a value. To pass over that line would shift every
/// later index.
fn is_misspelt(key: &str) -> bool {
    let is_joint = |c: char| c.is_ascii_digit() || ",;-.".contains(c) || c.is_whitespace();
    key.strip_prefix(['v', 'f']).is_some_and(|rest| rest.starts_with(is_joint))
}

/// The `vn` lines. There may be one for each corner, which is far more than the mesh keeps, so they are read
/// through a window.
struct Normals {
    spool: Spool,
    count: usize,
    /// Those from `first` on. It takes them all, unless they outnumber the vertices.
    window: Vec<[f32; 3]>,
    first: usize,
    window_length: usize,
}

impl Normals {
    const BYTES: usize = size_of::<[f32; 3]>();
    const SHORT_WINDOW: usize = 64;

    fn read(input: &Input, count: usize, vertices: usize) -> Result<Self> {
        let mut spool = Spool::new((count * Self::BYTES) as u64)?;
        let mut chunk = Vec::new();
        let mut stored = 0;
        let mut take = |mut statement: Statement| {
            if statement.key != "vn" || stored == count {
                return Ok(());
            }
            chunk.push(statement.optional_vector());
            if chunk.len() * Self::BYTES >= CHUNK_BYTES || stored + chunk.len() == count {
                spool.write(stored * Self::BYTES, bytemuck::cast_slice(&chunk))?;
                stored += chunk.len();
                chunk.clear();
            }
            Ok(())
        };
        if count > 0 {
            for_each_statement(input, &mut take)?;
        }
        let window_length = if count <= vertices { count } else { Self::SHORT_WINDOW };
        Ok(Self { spool, count, window: Vec::new(), first: 0, window_length })
    }

    /// `None` if the file has no such normal, or it is not finite.
    fn get(&mut self, index: usize) -> Result<Option<Vec3>> {
        if index >= self.count {
            return Ok(None);
        }
        if !(self.first..self.first + self.window.len()).contains(&index) {
            self.first = index - index % self.window_length;
            self.window = memory::filled([0.0; 3], self.window_length.min(self.count - self.first))?;
            self.spool.read(self.first * Self::BYTES, bytemuck::cast_slice_mut(&mut self.window))?;
        }
        Ok(Some(Vec3::from(self.window[index - self.first])).filter(|it| it.is_finite()))
    }
}

/// Reads the faces and lines, and leaves the sum of its corners' normals for each vertex.
fn read_elements(input: &Input, mesh: &mut Mesh, normals: &mut Normals) -> Result<()> {
    let vertices = mesh.positions.len();
    mesh.normals = memory::filled([0.0; 3], if normals.count > 0 { vertices } else { 0 })?;
    let [mut vertices_so_far, mut normals_so_far] = [0; 2];
    let mut corners = Vec::new();
    // For each vertex, once any has corners whose normals are on opposite sides.
    let mut is_two_sided = Vec::new();
    for_each_statement(input, |statement| {
        vertices_so_far += usize::from(statement.key == "v");
        normals_so_far += usize::from(statement.key == "vn");
        if !matches!(statement.key, "f" | "l") {
            return Ok(());
        }
        corners.clear();
        // A corner is `v`, `v/t`, `v//n` or `v/t/n`.
        for word in statement.words.clone() {
            let mut parts = word.as_bytes().split(|&byte| byte == b'/');
            let vertex = parts.next().and_then(|it| index(it, vertices_so_far));
            let vertex = vertex.ok_or_else(|| {
                statement.is_not("a list of vertices, counted from 1 or back from -1", word)
            })?;
            if vertex >= vertices {
                let line = statement.lines.number;
                let message = format!("line {line} has vertex {}, and the file has {vertices}", vertex + 1);
                return Err(statement.lines.error(message, word));
            }
            memory::push(&mut corners, vertex as u32)?;
            // The sums are given up at the first crease.
            let is_wanted = !mesh.normals.is_empty() || normals.count == 0;
            let Some(named) = parts.nth(1).filter(|it| is_wanted && !it.is_empty()) else { continue };
            let Some(mut normal) = normals.get(index(named, normals_so_far).unwrap_or(usize::MAX))? else {
                mesh.flaws.normals += 1;
                continue;
            };
            let sum = Vec3::from(mesh.normals[vertex]);
            if sum.dot(normal) < OPPOSITE * sum.length() * normal.length() {
                if is_two_sided.is_empty() {
                    is_two_sided = memory::filled(false, vertices)?;
                }
                is_two_sided[vertex] = true;
                normal = -normal;
            }
            mesh.normals[vertex] = (sum + normal).into();
            if sum.dot(normal) < CREASE * sum.length() * normal.length() {
                mesh.normals = Vec::new();
            }
        }
        if statement.key == "f" { mesh.add_face(&corners) } else { mesh.add_polyline(&corners) }
    })?;
    for (sum, is_two_sided) in mesh.normals.iter_mut().zip(is_two_sided) {
        if is_two_sided && Vec3::from(*sum).dot(PREFERRED_SIDE) < 0.0 {
            *sum = sum.map(|part| -part);
        }
    }
    if mesh.normals.iter().all(|sum| *sum == [0.0; 3]) {
        mesh.normals = Vec::new();
    }
    Ok(())
}

/// Counted from 0. A negative one counts back from the `so_far` that have been read.
fn index(word: &[u8], so_far: usize) -> Option<usize> {
    match str::from_utf8(word).ok()?.parse::<isize>().ok()? {
        back @ ..0 => so_far.checked_add_signed(back),
        forward => (forward as usize).checked_sub(1),
    }
}
