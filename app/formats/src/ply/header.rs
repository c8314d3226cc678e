//! A PLY file's header.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{input::Input, lines::Lines, mesh::columns::find_names, stored::Stored};

/// No tool writes so many elements and properties, and each costs memory.
const MAX_DECLARATIONS: usize = 1 << 16;
/// A property's name may have spaces. Words after so many in a line are not kept.
const MAX_WORDS: usize = 16;

pub(super) struct Header {
    pub(super) elements: Vec<Element>,
    pub(super) is_text: bool,
    /// How many lines it has.
    pub(super) lines: u64,
}

pub(super) struct Element {
    /// In lower case.
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) properties: Vec<Property>,
}

pub(super) struct Property {
    pub(super) name: String,
    pub(super) stored: Stored,
    /// For a list, the type of its length.
    pub(super) length: Option<Stored>,
}

impl Header {
    pub(super) fn read(input: &Input) -> Result<Self> {
        let mut lines = Lines::new(input)?;
        while lines.advance()? && lines.line().trim().is_empty() {}
        if !lines.line().trim_start().get(..3).is_some_and(|it| it.eq_ignore_ascii_case("ply")) {
            return Err(Error::file("it does not start with `ply`"));
        }
        let mut elements = Vec::<Element>::new();
        let mut order = None;
        let mut declarations = 0;
        while lines.advance()? {
            let line = lines.line().trim();
            let wrong_at = |part: &str| {
                lines.error(format!("its header has the line `{line:.80}`, which cannot be read"), part)
            };
            let wrong = || wrong_at(line);
            let stored =
                |name| Stored::named(&format!("{}{name}", order.unwrap_or(""))).ok_or_else(|| wrong_at(name));
            match Vec::from_iter(line.split_whitespace().take(MAX_WORDS))[..] {
                ["end_header"] => {
                    let is_text = order.ok_or_else(|| Error::file("its header has no `format`"))?.is_empty();
                    elements.retain(|it| it.count > 0);
                    return Ok(Self { elements, is_text, lines: lines.number });
                }
                ["format", format, ..] => {
                    let known = [("ascii", ""), ("binary_little_endian", "<"), ("binary_big_endian", ">")];
                    order = Some(known.iter().find(|it| it.0 == format).ok_or_else(|| wrong_at(format))?.1);
                }
                ["element", name, count] => {
                    let count = count.parse().map_err(|_| wrong_at(count))?;
                    elements.push(Element { name: name.to_lowercase(), count, properties: Vec::new() });
                }
                ["property", "list", length, kind, ref name @ ..] if !name.is_empty() => {
                    let list = Property {
                        name: name.join(" "),
                        stored: stored(kind)?,
                        length: Some(stored(length)?),
                    };
                    elements.last_mut().ok_or_else(wrong)?.properties.push(list);
                }
                ["property", kind, ref name @ ..] if !name.is_empty() => {
                    let scalar = Property { name: name.join(" "), stored: stored(kind)?, length: None };
                    elements.last_mut().ok_or_else(wrong)?.properties.push(scalar);
                }
                ["element" | "property", ..] => return Err(wrong()),
                _ => continue,
            }
            declarations += 1;
            if declarations > MAX_DECLARATIONS {
                return Err(Error::file(format!(
                    "its header has over {MAX_DECLARATIONS} elements and properties"
                )));
            }
        }
        Err(Error::file("its header has no `end_header`"))
    }

    /// The elements that take room in the body.
    pub(super) fn stored_elements(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(|it| !it.properties.is_empty())
    }
}

impl Element {
    /// The places of the first of these sets of scalar properties that it has all of.
    pub(super) fn find<const N: usize>(&self, choices: &[[&str; N]]) -> Option<[usize; N]> {
        find_names(choices, |name| self.place(name))
    }

    /// The place of a scalar property.
    pub(super) fn place(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|it| it.length.is_none() && it.name.eq_ignore_ascii_case(name))
    }

    /// The places of its red, green and blue.
    pub(super) fn colour(&self) -> Option<[usize; 3]> {
        self.find(&[
            ["red", "green", "blue"],
            ["r", "g", "b"],
            ["diffuse_red", "diffuse_green", "diffuse_blue"],
        ])
    }

    /// The place of its list of vertices.
    pub(super) fn corners(&self) -> Option<usize> {
        let is_it = |it: &Property| it.length.is_some() && it.name.to_lowercase().starts_with("vertex_ind");
        self.properties.iter().position(is_it)
    }
}
