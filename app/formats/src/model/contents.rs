//! A file's mesh, its parts and their textures.

use std::{
    collections::{HashMap, HashSet},
    mem, slice,
};

use cugraft_error::{Error, ErrorExt, Result, printable};
use cugraft_world::{Material, World};

use super::{
    join::{Materials, join},
    part::Part,
};
use crate::{
    mesh::{Mesh, flaws::Flaws},
    picture::Picture,
    splats::SplatFile,
};

/// Each part is an object, with buffers and a mipmap of its own. Past this many parts, or this many texels in
/// further copies of textures, parts that look alike are joined.
const MAX_SEPARATE_PARTS: usize = 1000;
const MAX_REPEATED_TEXELS: u64 = 16 << 20;
/// A part whose instances have more vertices than this keeps them even then.
const MAX_JOINED_VERTICES: usize = 1 << 16;

/// What a mesh file holds.
#[derive(Default)]
pub struct Model {
    /// All of it in the file's order, where the format has one.
    whole: Option<Mesh>,
    /// Empty where one mesh with its colours shows all that the file has.
    pub parts: Vec<Part>,
    /// The pictures on those parts.
    pub textures: Vec<Picture>,
    /// The Gaussian splats whose centres are its mesh's vertices, if the file has them.
    pub splats: Option<SplatFile>,
    flaws: Flaws,
}

impl From<Mesh> for Model {
    fn from(mut mesh: Mesh) -> Self {
        Self { flaws: mem::take(&mut mesh.flaws), whole: Some(mesh), ..Self::default() }
    }
}

impl Model {
    /// A model that has nothing but parts.
    pub(crate) fn of_parts(parts: Vec<Part>, textures: Vec<Picture>, flaws: Flaws) -> Result<Self> {
        Self { flaws, ..Self::default() }.with_parts(parts, textures)
    }

    pub(crate) fn with_splats(self, splats: Option<SplatFile>) -> Self {
        Self { splats, ..self }
    }

    /// A part with one pose has that applied to its vertices, and each gets a name of its own.
    pub(crate) fn with_parts(self, mut parts: Vec<Part>, textures: Vec<Picture>) -> Result<Self> {
        if parts.len() > MAX_SEPARATE_PARTS || repeated_texels(&parts, &textures) > MAX_REPEATED_TEXELS {
            parts = join_alike(parts)?;
        }
        if parts.len() > World::MAX_OBJECTS {
            let limit = World::MAX_OBJECTS;
            return Err(Error::file(format!("it has {} parts, and the limit is {limit}", parts.len())));
        }
        for part in parts.iter_mut().filter(|part| part.poses.len() == 1) {
            *part = join(slice::from_ref(part), Materials::Shared)?;
        }
        make_names_unique(&mut parts);
        Ok(Self { parts, textures, ..self })
    }

    /// A sentence for each kind of flaw that its file had. They call the file `path`.
    pub fn notes(&self, path: &str) -> Vec<String> {
        self.flaws.notes(&printable(path))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.whole.as_ref().is_none_or(|mesh| mesh.positions.is_empty())
    }

    /// Whether any part has poses.
    pub fn has_instances(&self) -> bool {
        self.parts.iter().any(|part| !part.poses.is_empty())
    }

    /// Whether it has textures or transparency, which [`Self::take_mesh`] leaves out.
    pub fn has_more_than_colours(&self) -> bool {
        self.parts.iter().any(|part| part.texture.is_some() || part.material.is_transparent())
    }

    /// Gives each instance vertices of its own, so that no part has poses.
    pub fn expand_instances(&mut self) -> Result<()> {
        for part in self.parts.iter_mut().filter(|part| !part.poses.is_empty()) {
            *part = join(slice::from_ref(part), Materials::Shared)?;
        }
        Ok(())
    }

    /// All of it as one mesh, with its materials' colours. The parts stay.
    pub fn take_mesh(&mut self) -> Result<Mesh> {
        match self.whole.take() {
            Some(mesh) => Ok(mesh),
            None if self.parts.is_empty() => Ok(Mesh::default()),
            None => Ok(join(&self.parts, Materials::ToVertexColours)?.mesh),
        }
    }

    /// Its parts, or its mesh as the only one. A lone part is called `name`, and others `name/` and their own.
    pub fn take_named_parts(&mut self, name: &str) -> Result<Vec<Part>> {
        if self.parts.is_empty() {
            return Ok(vec![Part { name: name.into(), mesh: self.take_mesh()?, ..Part::default() }]);
        }
        let names = Vec::from_iter(self.part_names(name));
        let parts = mem::take(&mut self.parts).into_iter().zip(names);
        Ok(parts.map(|(part, name)| Part { name, ..part }).collect())
    }

    /// What [`Self::take_named_parts`] calls each part.
    pub fn part_names(&self, name: &str) -> impl Iterator<Item = String> {
        let is_alone = self.parts.len() == 1;
        self.parts
            .iter()
            .map(move |part| if is_alone { name.into() } else { format!("{name}/{}", part.name) })
    }
}

fn repeated_texels(parts: &[Part], textures: &[Picture]) -> u64 {
    let mut seen = HashSet::new();
    let repeats = parts.iter().filter_map(|part| part.texture).filter(|&texture| !seen.insert(texture));
    repeats.map(|texture| u64::from(textures[texture].width()) * u64::from(textures[texture].height())).sum()
}

fn join_alike(parts: Vec<Part>) -> Result<Vec<Part>> {
    let mut groups: Vec<Vec<Part>> = Vec::new();
    let mut places = HashMap::new();
    for part in parts {
        let Material { colour, roughness, metallic, opacity, is_lit, uses_alpha, culls_backs, .. } =
            part.material;
        let look = (
            [part.mesh.triangles.is_empty(), part.mesh.lines.is_empty(), is_lit, uses_alpha, culls_backs],
            [roughness, metallic, opacity].map(f32::to_bits),
            colour.map(|colour| colour.map(f32::to_bits)),
            part.texture,
        );
        let stays_apart = part.poses.len() > 1 && part.placed_vertices() > MAX_JOINED_VERTICES;
        let place = if stays_apart { groups.len() } else { *places.entry(look).or_insert(groups.len()) };
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(part);
    }
    let joined = groups.into_iter().map(|mut group| match group.len() {
        1 => Ok(group.remove(0)),
        count => {
            let part = join(&group, Materials::Shared)?;
            Ok(Part { name: format!("{} and {} more", part.name, count - 1), ..part })
        }
    });
    joined.collect()
}

fn make_names_unique(parts: &mut [Part]) {
    let mut taken = HashSet::new();
    let mut last_numbers = HashMap::new();
    for part in parts {
        let stem = part.name.replace(char::is_control, " ").trim().to_owned();
        let number = last_numbers.entry(stem.clone()).or_insert(1);
        part.name.clone_from(&stem);
        while !taken.insert(part.name.clone()) {
            *number += 1;
            part.name = format!("{stem} {number}");
        }
    }
}
