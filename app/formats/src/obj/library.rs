//! Reads the materials of an MTL file.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use cugraft_error::Result;

use super::statements::{Statement, for_each_statement};
use crate::{input::Input, lines::real};

/// The sRGB of a material with no `Kd`, and of a face with no material.
pub(super) const DEFAULT_COLOUR: [f32; 3] = [0.8; 3];

/// A material as its file has it.
#[derive(Clone, Default)]
pub(super) struct MaterialSpec {
    /// `Kd`, in sRGB from 0 to 1.
    colour: Option<[f32; 3]>,
    /// `d`, or else what `Tr` leaves.
    pub(super) opacity: Option<f32>,
    /// `map_Kd`.
    pub(super) colour_map: Option<MapSpec>,
    /// `map_d`.
    pub(super) opacity_map: Option<MapSpec>,
}

impl MaterialSpec {
    /// Its `Kd`, where that means anything. Exporters give a textured material any grey from black to white, so
    /// only a hue tints a texture.
    pub(super) fn tint(&self) -> Option<[f32; 3]> {
        self.colour.filter(|&[red, green, blue]| self.colour_map.is_none() || red != green || green != blue)
    }
}

/// A picture, and how coordinates find their place in it.
#[derive(Clone)]
pub(super) struct MapSpec {
    /// Its name with any comment, and without.
    pub(super) names: [String; 2],
    /// That of its MTL file.
    pub(super) folder: PathBuf,
    pub(super) scale: [f32; 2],
    pub(super) offset: [f32; 2],
    pub(super) is_clamped: bool,
}

/// Adds the file's materials to `known`. Of two with one name, the first counts.
pub(super) fn read(input: &Input, known: &mut HashMap<String, MaterialSpec>) -> Result<()> {
    let mut found: Vec<([String; 2], MaterialSpec)> = Vec::new();
    for_each_statement(input, |statement| {
        let key = statement.key.to_ascii_lowercase();
        if key == "newmtl" {
            found.push((statement.names(), MaterialSpec::default()));
        }
        let Some((_, material)) = found.last_mut() else { return Ok(()) };
        let number = || numbers(&statement).next().map(|it| it.clamp(0.0, 1.0));
        match &*key {
            "kd" => material.colour = colour(&statement),
            "d" => material.opacity = number().or(material.opacity),
            // MeshLab writes `Tr 1` for an opaque material.
            "tr" => {
                material.opacity = material.opacity.or(number().filter(|&it| it < 1.0).map(|it| 1.0 - it))
            }
            "map_kd" => material.colour_map = map(&statement, input.folder()),
            "map_d" => material.opacity_map = map(&statement, input.folder()),
            _ => {}
        }
        Ok(())
    })?;
    // A name with a `#` in it comes before the same name cut off there.
    for spelling in 0..2 {
        for (names, material) in &found {
            known.entry(names[spelling].clone()).or_insert_with(|| material.clone());
        }
    }
    Ok(())
}

fn numbers(statement: &Statement) -> impl Iterator<Item = f32> {
    let words = statement.words.clone().skip_while(|&word| word == "-halo");
    words.map_while(|word| real::<f32>(&word.replace(',', ".")).filter(|it| it.is_finite()))
}

/// One number is a grey. Whole numbers that pass 2 run to 255.
fn colour(statement: &Statement) -> Option<[f32; 3]> {
    let rgb = match Vec::from_iter(numbers(statement).take(3))[..] {
        [grey] => [grey; 3],
        [red, green, blue] => [red, green, blue],
        _ => return None,
    };
    let are_bytes = rgb.iter().any(|&it| it > 2.0) && rgb.iter().all(|it| it.fract() == 0.0);
    Some(rgb.map(|it| (if are_bytes { it / 255.0 } else { it }).clamp(0.0, 1.0)))
}

/// Options come first, and the rest of the line is the file's name.
fn map(statement: &Statement, folder: &Path) -> Option<MapSpec> {
    let mut map = MapSpec {
        names: statement.names(),
        folder: folder.into(),
        scale: [1.0; 2],
        offset: [0.0; 2],
        is_clamped: false,
    };
    let words = Vec::from_iter(statement.words.clone());
    let mut taken = 0;
    // The last word belongs to the name, even if it is a number.
    while let [option, values @ .., _] = &words[taken..] {
        let numbers = Vec::from_iter(values.iter().take(3).map_while(|word| real::<f32>(word)));
        let set = |pair: &mut [f32; 2]| pair.iter_mut().zip(&numbers).for_each(|(to, from)| *to = *from);
        match *option {
            "-s" => set(&mut map.scale),
            "-o" => set(&mut map.offset),
            "-clamp" => map.is_clamped = values.first() == Some(&"on"),
            _ => {}
        }
        taken += 1 + match *option {
            "-s" | "-o" | "-t" => numbers.len(),
            "-mm" => numbers.len().min(2),
            "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-clamp" | "-colorspace" | "-imfchan"
            | "-texres" | "-type" => values.len().min(1),
            _ => break,
        };
    }
    for name in &mut map.names {
        let after_word = |text: &'_ str| text.trim_start().find(char::is_whitespace);
        for _ in 0..taken {
            *name = after_word(name).map_or("", |end| name.trim_start()[end..].trim_start()).to_owned();
        }
    }
    (!map.names[0].is_empty()).then_some(map)
}
