//! Reads PLY, as text or as binary of either byte order. Unknown elements are passed over.

use super::{
    mesh::{Mesh, channel},
    number::Stored,
};

struct Element<'a> {
    name: &'a str,
    count: usize,
    properties: Vec<Property<'a>>,
}

struct Property<'a> {
    name: &'a str,
    stored: Stored,
    /// For a list, the type of its length.
    length: Option<Stored>,
    /// Every row's, one after another, and for a list where each row's end.
    values: Vec<f64>,
    ends: Vec<usize>,
}

pub(super) fn read(file: &[u8]) -> Result<Mesh, String> {
    let (mut elements, is_text, mut body) = header(file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file))?;
    for Element { name, count, properties } in elements.iter_mut().filter(|it| !it.properties.is_empty()) {
        for row in 0..*count {
            let mut next = |stored| {
                number(&mut body, stored, is_text)
                    .map_err(|cause| format!("in {name} {} of {count}, {cause}", row + 1))
            };
            for property in &mut *properties {
                for _ in 0..property.length.map_or(Ok(1.0), &mut next)? as usize {
                    property.values.push(next(property.stored)?);
                }
                property.ends.extend(property.length.map(|_| property.values.len()));
            }
        }
    }
    if !body.trim_ascii().is_empty() {
        return Err(format!("it has {} bytes more than its header describes", body.len()));
    }
    mesh(&elements)
}

/// The elements, whether the body is text, and the body.
fn header(file: &[u8]) -> Result<(Vec<Element<'_>>, bool, &[u8]), String> {
    if !file.starts_with(b"ply") {
        return Err("it does not start with `ply`".into());
    }
    let (mut elements, mut order, mut rest) = (Vec::<Element>::new(), None, file);
    // A binary body may start with a line feed, so the first line says how lines end.
    let ending = if file.get(3) == Some(&b'\r') && file.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
    loop {
        let end = rest.iter().position(|&byte| byte == ending).ok_or("its header has no `end_header`")?;
        let line = rest[..end].utf8_chunks().next().map_or("", |it| it.valid()).trim();
        rest = &rest[end + 1..];
        let wrong = || format!("its header has the line `{line:.80}`, which cannot be read");
        let stored = |name: &str| Stored::named(&format!("{}{name}", order.unwrap_or(""))).ok_or_else(wrong);
        let (length, stored, name) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["end_header"] => {
                return Ok((elements, order.ok_or("its header has no `format`")?.is_empty(), rest));
            }
            ["format", format, ..] => {
                let known = [("ascii", ""), ("binary_little_endian", "<"), ("binary_big_endian", ">")];
                order = Some(known.iter().find(|it| it.0 == format).ok_or_else(wrong)?.1);
                continue;
            }
            ["element", name, count] => {
                elements.push(Element {
                    name,
                    count: count.parse().map_err(|_| wrong())?,
                    properties: Vec::new(),
                });
                continue;
            }
            ["property", "list", length, kind, name] => (Some(stored(length)?), stored(kind)?, name),
            ["property", kind, name] => (None, stored(kind)?, name),
            ["element" | "property", ..] => return Err(wrong()),
            _ => continue,
        };
        let property = Property { name, stored, length, values: Vec::new(), ends: Vec::new() };
        elements.last_mut().ok_or_else(wrong)?.properties.push(property);
    }
}

fn number(body: &mut &[u8], stored: Stored, is_text: bool) -> Result<f64, String> {
    const ENDS: &str = "the file ends";
    if !is_text {
        return Ok(stored.read(body.split_off(..stored.bytes).ok_or(ENDS)?).real());
    }
    *body = body.trim_ascii_start();
    let length = body.iter().position(u8::is_ascii_whitespace).unwrap_or(body.len());
    let word = String::from_utf8_lossy(body.split_off(..length).filter(|it| !it.is_empty()).ok_or(ENDS)?);
    word.parse().map_err(|_| format!("`{word:.40}` is not a number"))
}

fn mesh(elements: &[Element]) -> Result<Mesh, String> {
    let all = |element: &'static str| {
        elements.iter().find(|it| it.name == element).into_iter().flat_map(|it| &it.properties)
    };
    let find = |element, name: &str| all(element).find(|it| it.name == name && it.length.is_none());
    let three = |[a, b, c]: [&str; 3]| Some([find("vertex", a)?, find("vertex", b)?, find("vertex", c)?]);
    let rows = |parts: [&Property; 3]| {
        (0..parts[0].values.len()).map(|row| parts.map(|it| it.values[row] as f32)).collect::<Vec<_>>()
    };
    let mut mesh = Mesh {
        positions: three(["x", "y", "z"]).map(rows).ok_or("it has no `vertex` element with x, y and z")?,
        normals: three(["nx", "ny", "nz"])
            .or_else(|| three(["normal_x", "normal_y", "normal_z"]))
            .map(rows)
            .unwrap_or_default(),
        others: all("vertex")
            .filter(|it| it.length.is_none())
            .map(|it| (it.name.into(), it.values.iter().map(|&it| it as f32).collect()))
            .collect(),
        ..Mesh::default()
    };
    let colours =
        [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
    if let Some(parts) = colours.into_iter().find_map(three) {
        let brightest = parts.iter().flat_map(|it| &it.values).copied().fold(0.0, f64::max);
        let full = if brightest > 255.0 {
            65535.0
        } else if brightest > 1.001 || parts[0].stored.is_whole() {
            255.0
        } else {
            1.0
        };
        let bytes =
            |rgb: [f32; 3]| [rgb[0].into(), rgb[1].into(), rgb[2].into(), full].map(|it| channel(it, full));
        mesh.colours = rows(parts).into_iter().map(bytes).collect();
    }
    let vertices = mesh.positions.len();
    let vertex = |&index: &f64| match index >= 0.0 && index < vertices as f64 && index.fract() == 0.0 {
        true => Ok(index as u32),
        false => Err(format!("it has the index {index}, and {vertices} vertices")),
    };
    let lists = |element| all(element).find(|it| it.length.is_some() && it.name.starts_with("vertex_ind"));
    if let Some(Property { values, ends, .. }) = lists("face") {
        let corners: Vec<_> = values.iter().map(vertex).collect::<Result<_, _>>()?;
        [0].iter().chain(ends).zip(ends).for_each(|(&start, &end)| mesh.add_face(&corners[start..end]));
    } else if elements.iter().any(|it| it.count > 0 && ["face", "tristrips"].contains(&it.name)) {
        return Err("its faces are not a `face` element with a list `vertex_indices`".into());
    }
    if let Some((first, second)) = find("edge", "vertex1").zip(find("edge", "vertex2")) {
        mesh.lines = first
            .values
            .iter()
            .zip(&second.values)
            .map(|(a, b)| Ok([vertex(a)?, vertex(b)?]))
            .collect::<Result<_, String>>()?;
    }
    Ok(mesh)
}
