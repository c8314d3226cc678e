//! Finds the files that an OBJ file names, and makes textures of its materials' maps.

use std::{
    collections::HashMap,
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use cugraft_error::{Result, printable};

use super::library::{MapSpec, MaterialSpec};
use crate::{
    input::{Input, Opener, io_error},
    input_files::InputFiles,
    memory,
    picture::{Picture, PictureExt},
};

/// Opens a file by any of its `names`, from any of the `folders`. A name is often a path on its author's machine,
/// so its last part is tried too. The error is that of the first try.
pub(super) fn find(open: Opener, folders: &[&Path], names: &[String]) -> io::Result<Input> {
    let names = Vec::from_iter(names.iter().map(|name| name.trim_matches('"').replace('\\', "/")));
    let last_parts = names.iter().filter_map(|name| name.rsplit('/').next());
    let mut tried = Vec::new();
    let mut first_error = None;
    for name in names.iter().map(String::as_str).chain(last_parts) {
        for path in folders.iter().map(|folder| folder.join(name)) {
            if tried.contains(&path) {
                continue;
            }
            match open(&path) {
                Ok(input) => return Ok(input),
                Err(error) => _ = first_error.get_or_insert(error),
            }
            tried.push(path);
        }
    }
    Err(first_error.unwrap_or(io::ErrorKind::NotFound.into()))
}

pub(super) struct Maps<'a> {
    open: Opener<'a>,
    /// That of the OBJ file.
    folder: &'a Path,
    /// By folder and name. It has `None` for one that cannot be read.
    pictures: HashMap<(PathBuf, String), Option<Picture>>,
    /// A sentence about each of those.
    pub(super) failures: Vec<String>,
}

impl<'a> Maps<'a> {
    pub(super) fn new(open: Opener<'a>, folder: &'a Path) -> Self {
        Self { open, folder, pictures: HashMap::new(), failures: Vec::new() }
    }

    /// The picture of a map, if there is one and it can be read.
    pub(super) fn picture(&mut self, map: Option<&MapSpec>) -> Option<Picture> {
        let map = map?;
        let picture = self.pictures.entry((map.folder.clone(), map.names[0].clone())).or_insert_with(|| {
            let input = find(self.open, &[&map.folder, self.folder], &map.names).map_err(io_error);
            let picture = input.and_then(|input| Picture::decode(BufReader::new(&input.file)));
            let name = printable(&map.names[0]);
            picture.map_err(|error| self.failures.push(format!("{name} ({})", error.message()))).ok()
        });
        picture.clone()
    }
}

/// What tells a material's texture from another's.
pub(super) fn texture_key(material: &MaterialSpec) -> [Option<(PathBuf, String)>; 2] {
    let key = |map: &MapSpec| (map.folder.clone(), map.names[0].clone());
    [&material.colour_map, &material.opacity_map].map(|map| map.as_ref().map(key))
}

/// The colours of one picture, or white, with the opacity of another: its alpha, or its brightness if it has none.
/// A `map_d` that is the very picture of the colours counts only for its alpha.
pub(super) fn with_opacity(colours: Option<&Picture>, opacity: Option<&Picture>) -> Result<Option<Picture>> {
    let Some(first) = colours.or(opacity) else { return Ok(None) };
    if colours == opacity || opacity.is_none() && first.is_opaque() {
        return Ok(Some(first.clone()));
    }
    let size = [Picture::width, Picture::height].map(|side| opacity.map_or(0, side).max(side(first)));
    let texel = |picture: &Picture, index: usize| {
        let [width, height] = size.map(|side| side as usize);
        let column = index % width * picture.width() as usize / width;
        let row = index / width * picture.height() as usize / height;
        picture.bgra().as_chunks::<4>().0[row * picture.width() as usize + column]
    };
    let [green_channel, alpha_channel] = [1, 3];
    let channel = if opacity.is_some_and(Picture::is_opaque) { green_channel } else { alpha_channel };
    let count = size[0] as usize * size[1] as usize;
    let texels = (0..count).map(|index| {
        let [blue, green, red, _] = colours.map_or([255; 4], |picture| texel(picture, index));
        [blue, green, red, opacity.map_or(255, |picture| texel(picture, index)[channel])]
    });
    let bgra = memory::collect(count, texels)?.into_flattened();
    Ok(Some(Picture::from_bgra(size, bgra, InputFiles::default()).with_alpha(true)))
}
