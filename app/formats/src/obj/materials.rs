//! The materials that an OBJ file uses. One that cannot be found costs only its looks, and gets a note.

use std::collections::{HashMap, HashSet};

use cugraft_error::{Result, printable};
use cugraft_world::{Material, colour::to_linear};

use super::{
    library::{self, DEFAULT_COLOUR, MapSpec, MaterialSpec},
    maps::{self, Maps},
    statements::Statement,
};
use crate::{
    input::{Input, Opener, io_error},
    picture::Picture,
};

/// What the `mtllib` and `usemtl` lines say.
#[derive(Default)]
pub(super) struct Mentions {
    libraries: Vec<[String; 2]>,
    /// Each material's spellings, in the order of their first use.
    used: Vec<[String; 2]>,
    /// Their places in that list, by their first spelling.
    places: HashMap<String, usize>,
}

impl Mentions {
    pub(super) fn add(&mut self, statement: &Statement) {
        let names = statement.names();
        if statement.key == "mtllib" {
            self.libraries.push(names);
        } else if !self.places.contains_key(&names[0]) {
            self.places.insert(names[0].clone(), self.used.len());
            self.used.push(names);
        }
    }
}

/// How some faces look.
#[derive(Default)]
pub(super) struct Surface {
    pub(super) name: String,
    /// `Kd`, in sRGB from 0 to 1.
    colour: Option<[f32; 3]>,
    opacity: Option<f32>,
    /// Its place among the textures, and the map that says how it lies.
    pub(super) texture: Option<(usize, MapSpec)>,
    has_alpha: bool,
    has_colour_map: bool,
}

impl Surface {
    /// Its colour where it shows no texture, as a mesh's bytes.
    pub(super) fn bytes(&self) -> u32 {
        let [red, green, blue] = self.colour.unwrap_or(DEFAULT_COLOUR).map(|it| (255.0 * it).round() as u8);
        u32::from_le_bytes([red, green, blue, 255])
    }

    /// Whether a colour for each face cannot show it.
    pub(super) fn needs_a_part(&self) -> bool {
        self.texture.is_some() || self.opacity.is_some_and(|opacity| opacity < 1.0)
    }

    /// Whether faces with it get their colours from a picture, if they have coordinates for one.
    pub(super) fn has_colour_map(&self) -> bool {
        self.has_colour_map
    }

    pub(super) fn material(&self, is_textured: bool) -> Material {
        let default = (!(is_textured && self.has_colour_map)).then_some(DEFAULT_COLOUR);
        Material {
            colour: self.colour.or(default).map(|srgb| srgb.map(to_linear)),
            opacity: self.opacity.unwrap_or(1.0),
            uses_alpha: is_textured && self.has_alpha,
            ..Material::default()
        }
    }
}

pub(super) struct Materials {
    /// The first is for faces that name none.
    pub(super) surfaces: Vec<Surface>,
    pub(super) textures: Vec<Picture>,
    places: HashMap<String, usize>,
}

impl Materials {
    /// `None` unless a library has a material that is used, and that says how something looks.
    pub(super) fn read(
        input: &Input,
        open: Opener,
        mentions: Mentions,
        remarks: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let Mentions { mut libraries, used, places } = mentions;
        if libraries.is_empty() || used.is_empty() {
            return Ok(None);
        }
        let mut seen = HashSet::new();
        libraries.retain(|names| seen.insert(names.clone()));
        let mut known = HashMap::new();
        let failures = libraries.iter().flat_map(|names| read_libraries(input, open, names, &mut known));
        let has_all_libraries = !note(remarks, "material files were left out", failures.collect());
        let mut maps = Maps::new(open, input.folder());
        let unnamed = Surface { name: "default".into(), ..Surface::default() };
        let mut materials = Self { surfaces: vec![unnamed], textures: Vec::new(), places };
        let mut texture_places = HashMap::new();
        let mut unknown = Vec::new();
        for names in used {
            let written = names.iter().find_map(|name| known.get(name));
            let [name, _] = names;
            // These are exporters' words for no material.
            if written.is_none() && has_all_libraries && !["", "(null)", "None"].contains(&&*name) {
                unknown.push(printable(&name).to_string());
            }
            let written = written.cloned().unwrap_or_default();
            let colours = maps.picture(written.colour_map.as_ref());
            let opacity = maps.picture(written.opacity_map.as_ref());
            let key = maps::texture_key(&written);
            if !texture_places.contains_key(&key)
                && let Some(picture) = maps::with_opacity(colours.as_ref(), opacity.as_ref())?
            {
                texture_places.insert(key.clone(), (materials.textures.len(), !picture.is_opaque()));
                materials.textures.push(picture);
            }
            let texture = texture_places.get(&key);
            let colour = written.tint();
            let map = if colours.is_some() { written.colour_map } else { written.opacity_map };
            materials.surfaces.push(Surface {
                name: if name.is_empty() { "default".into() } else { name },
                colour,
                opacity: written.opacity,
                texture: texture.map(|it| it.0).zip(map),
                has_alpha: texture.is_some_and(|it| it.1),
                has_colour_map: colours.is_some(),
            });
        }
        note(remarks, "materials are in no material file", unknown);
        note(remarks, "textures were left out", maps.failures);
        let named = &mut materials.surfaces[1..];
        // Exporters disagree on which end of `d` is opaque.
        if named.iter().all(|surface| surface.opacity == Some(0.0)) {
            named.iter_mut().for_each(|surface| surface.opacity = None);
            remarks.push("every material has an opacity of 0, which was taken as 1".into());
        }
        Ok(named.iter().any(|it| it.colour.is_some() || it.needs_a_part()).then_some(materials))
    }

    /// The place among the surfaces of the one that a `usemtl` line names.
    pub(super) fn named_by(&self, statement: &Statement) -> usize {
        self.places.get(&statement.names()[0]).map_or(0, |place| place + 1)
    }
}

/// Reads the files of one `mtllib` line, which is one name with spaces or else a list. Returns a sentence about
/// each that cannot be read.
fn read_libraries(
    input: &Input,
    open: Opener,
    names: &[String; 2],
    known: &mut HashMap<String, MaterialSpec>,
) -> Vec<String> {
    let find = |names: &[String]| maps::find(open, &[input.folder()], names);
    // In a list, a backslash keeps a space in a name.
    let list = names[1].replace("\\ ", "\0");
    let words = Vec::from_iter(list.split_ascii_whitespace().map(|word| word.replace('\0', " ")));
    let is_list = !words.is_empty() && words.iter().all(|it| it.to_ascii_lowercase().ends_with(".mtl"));
    let files = match find(names) {
        Err(_) if is_list => words.chunks(1).map(|word| (&word[0], find(word))).collect(),
        found => vec![(&names[0], found)],
    };
    let failures = files.into_iter().filter_map(|(name, found)| {
        let error = found.map_err(io_error).and_then(|file| library::read(&file, known)).err()?;
        Some(format!("{} ({})", printable(name), error.message()))
    });
    failures.collect()
}

/// Adds one remark about all of `items`, and says whether there are any.
fn note(remarks: &mut Vec<String>, what: &str, items: Vec<String>) -> bool {
    let Some(first) = items.first() else { return false };
    let more = if items.len() > 1 { format!(", and {} more", items.len() - 1) } else { String::new() };
    remarks.push(format!("these {what}: {first}{more}"));
    true
}
