//! Gives a part the colours, the texture and the finish of its glTF material.

use cugraft_error::Result;
use cugraft_world::{
    Material,
    colour::{to_linear, to_srgb},
};
use glam::{Affine2, Vec2, Vec4};
use gltf::json::{self, material::AlphaMode, mesh::Semantic, texture::Info};

use super::{
    document::{Omissions, UNLIT, valid},
    primitive::Vertices,
    textures::{Alpha, Textures},
};
use crate::{model::Part, picture::Picture};

/// The share of what is behind it that shows through glass. With all of it, the glass could not be seen.
const GLASS_TRANSPARENCY: f32 = 0.7;

/// What cugraft shows of a material.
struct Look<'a> {
    /// Linear, with an alpha.
    factor: [f32; 4],
    texture: Option<&'a Info>,
    /// It has no colour yet.
    finish: Material,
    alpha_mode: AlphaMode,
    cutoff: f32,
}

impl<'a> Look<'a> {
    fn of(written: &'a json::Material, omissions: &mut Omissions) -> Result<Self> {
        let pbr = &written.pbr_metallic_roughness;
        let extensions = written.extensions.as_ref();
        // A metallic map's factor is mostly 1, whatever the surface is.
        let metallic = if pbr.metallic_roughness_texture.is_some() { 0.0 } else { pbr.metallic_factor.0 };
        let mut look = Self {
            factor: pbr.base_color_factor.0,
            texture: pbr.base_color_texture.as_ref(),
            finish: Material {
                metallic: unit(metallic),
                roughness: unit(pbr.roughness_factor.0),
                is_lit: !extensions.is_some_and(|it| it.others.contains_key(UNLIT)),
                ..Material::default()
            },
            alpha_mode: valid("alphaMode", written.alpha_mode)?,
            cutoff: written.alpha_cutoff.unwrap_or_default().0,
        };
        // A metal's diffuse colour is black, so any base colour beside it is the better one.
        let has_base_colour = look.texture.is_some() || look.factor != [1.0; 4];
        let glossy = extensions.and_then(|it| it.pbr_specular_glossiness.as_ref());
        if let Some(glossy) = glossy.filter(|_| !has_base_colour) {
            look.factor = glossy.diffuse_factor.0;
            look.texture = glossy.diffuse_texture.as_ref();
            look.finish.metallic = 0.0;
            if glossy.specular_glossiness_texture.is_none() {
                look.finish.roughness = unit(1.0 - glossy.glossiness_factor.0);
            }
        }
        let glass = extensions.and_then(|it| it.transmission.as_ref());
        if let Some(glass) = glass.filter(|glass| glass.transmission_texture.is_none()) {
            let share = unit(glass.transmission_factor.0) * (1.0 - look.finish.metallic);
            look.finish.opacity = 1.0 - GLASS_TRANSPARENCY * share;
        }
        let emission = written.emissive_factor.0;
        let mut omits_emission = emission != [0.0; 3] && look.finish.is_lit;
        // Scans often have their photographs as the emission of a black surface.
        if omits_emission && look.factor[..3] == [0.0; 3] && look.alpha_mode == AlphaMode::Opaque {
            look.factor[..3].copy_from_slice(&emission);
            look.texture = written.emissive_texture.as_ref();
            look.finish.is_lit = false;
            omits_emission = false;
        }
        look.factor = look.factor.map(unit);
        let others = [
            (omits_emission, "emission"),
            (written.normal_texture.is_some(), "normal maps"),
            (written.occlusion_texture.is_some(), "occlusion maps"),
            (pbr.metallic_roughness_texture.is_some(), "metallic and roughness maps"),
        ];
        omissions.extend(others.into_iter().filter(|it| it.0).map(|it| it.1.into()));
        Ok(look)
    }
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

/// The part has its primitives, and gets the rest of how it looks.
pub(super) fn paint(
    part: &mut Part,
    vertices: &Vertices,
    textures: &mut Textures,
    omissions: &mut Omissions,
) -> Result<()> {
    let document = vertices.resources.document;
    let as_floats = |row: [f64; 4]| Vec4::from(row.map(|it| it as f32));
    let mut colours = vertices.attribute(Semantic::Colors(0), as_floats)?.unwrap_or_default();
    let Some(index) = vertices.primitive.material else {
        // With no colour at all it would follow height, which beside materials looks like a texture.
        part.material.colour = (!document.root.materials.is_empty()).then_some([1.0; 3]);
        part.mesh.colours = colours.into_iter().map(|colour| to_bytes(colour.with_w(1.0))).collect();
        return Ok(());
    };
    let look = Look::of(document.get("material", index)?, omissions)?;
    let [red, green, blue, mut opacity] = look.factor;
    // An alpha that all the vertices share is one more factor.
    if let Some(shared) = colours.first().map(|it| it.w).filter(|&w| colours.iter().all(|it| it.w == w)) {
        opacity *= unit(shared);
        colours.iter_mut().for_each(|colour| colour.w = 1.0);
    }
    let alpha = match look.alpha_mode {
        AlphaMode::Opaque => Alpha::Opaque,
        AlphaMode::Mask => Alpha::cut_at(look.cutoff, opacity),
        AlphaMode::Blend => Alpha::Blend,
    };
    if look.alpha_mode == AlphaMode::Mask && colours.iter().any(|colour| colour.w < 1.0) {
        omissions.insert("the sharp edges of masks from vertices' alphas".into());
    }
    part.material = Material { colour: Some([red, green, blue]), ..look.finish };
    part.material.opacity *= if alpha == Alpha::Blend { opacity } else { f32::from(alpha.of(255)) / 255.0 };
    part.mesh.colours = colours.iter().map(|&colour| with_alpha(to_bytes(colour), alpha)).collect();
    if let Some(info) = look.texture {
        match coordinates(vertices, info)? {
            Some(uv) => apply_texture(part, textures, info, uv, alpha)?,
            None => _ = omissions.insert("textures on meshes with no coordinates for them".into()),
        }
    }
    part.material.uses_alpha |= part.mesh.colours.iter().any(|colour| colour.to_le_bytes()[3] < 255);
    Ok(())
}

/// The vertices' places in a texture, across and then down.
fn coordinates(vertices: &Vertices, info: &Info) -> Result<Option<Vec<[f32; 2]>>> {
    let transform = info.extensions.as_ref().and_then(|it| it.texture_transform.as_ref());
    let set = transform.and_then(|it| it.tex_coord).unwrap_or(info.tex_coord);
    let matrix = transform.map_or(Affine2::IDENTITY, |it| {
        Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into())
    });
    let place = |row: [f64; 2]| matrix.transform_point2(Vec2::from(row.map(|it| it as f32))).into();
    vertices.attribute(Semantic::TexCoords(set), place)
}

/// Only triangles take a texture, so points and lines get its colours at their vertices.
fn apply_texture(
    part: &mut Part,
    textures: &mut Textures,
    info: &Info,
    mut uv: Vec<[f32; 2]>,
    alpha: Alpha,
) -> Result<()> {
    let texture = textures.adapt(info.index, &mut uv, alpha)?;
    if part.mesh.triangles.is_empty() {
        let colours = &mut part.mesh.colours;
        colours.resize(uv.len(), u32::MAX);
        for (colour, place) in colours.iter_mut().zip(uv) {
            let texel = nearest_texel(&textures.pictures[texture.index], place);
            *colour = to_bytes(to_floats(colour.to_le_bytes()) * to_floats(texel));
        }
        return Ok(());
    }
    uv.iter_mut().for_each(|[_, v]| *v = 1.0 - *v);
    part.uv = uv;
    part.texture = Some(texture.index);
    part.material.uses_alpha = texture.has_alpha;
    Ok(())
}

fn nearest_texel(picture: &Picture, [u, v]: [f32; 2]) -> [u8; 4] {
    let texel = |place: f32, side: u32| {
        let inside = if (0.0..=1.0).contains(&place) { place } else { place.rem_euclid(1.0) };
        ((inside * side as f32) as usize).min(side as usize - 1)
    };
    let index = texel(v, picture.height()) * picture.width() as usize + texel(u, picture.width());
    let [blue, green, red, alpha] = picture.bgra().as_chunks().0[index];
    [red, green, blue, alpha]
}

/// From linear light and an alpha to sRGB.
fn to_bytes(colour: Vec4) -> u32 {
    let [red, green, blue] = colour.truncate().to_array().map(to_srgb);
    u32::from_le_bytes([red, green, blue, (255.0 * colour.w).round() as u8])
}

fn to_floats(bytes: [u8; 4]) -> Vec4 {
    let [red, green, blue, alpha] = bytes.map(|byte| f32::from(byte) / 255.0);
    Vec4::new(to_linear(red), to_linear(green), to_linear(blue), alpha)
}

fn with_alpha(colour: u32, alpha: Alpha) -> u32 {
    let [red, green, blue, own] = colour.to_le_bytes();
    u32::from_le_bytes([red, green, blue, alpha.of(own)])
}
