//! A glTF file's JSON, and which of its features can be shown.

use std::collections::BTreeSet;

use cugraft_error::{Error, ErrorExt, Result, printable};
use glam::{DMat4, DQuat, DVec3, DVec4};
use gltf::json::{Index, Root, root::Get, validation::Checked};
use serde_json::Value;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const UNLIT: &str = "KHR_materials_unlit";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";

/// The extensions that are read, or that say nothing about the picture.
const UNDERSTOOD: [&str; 7] = [
    INSTANCING,
    UNLIT,
    VISIBILITY,
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// Extensions that store data in another way, and what messages call that. A file that does not require one has
/// the plain data too.
const ENCODINGS: [(&str, &str); 7] = [
    ("KHR_draco_mesh_compression", "Draco compression"),
    ("EXT_meshopt_compression", "meshopt compression"),
    ("KHR_meshopt_compression", "meshopt compression"),
    ("KHR_texture_basisu", "KTX2 textures"),
    ("EXT_texture_webp", "WebP textures"),
    ("EXT_texture_avif", "AVIF textures"),
    ("MSFT_texture_dds", "DDS textures"),
];

/// What a file has that costs only looks, and is not shown.
pub(super) type Omissions = BTreeSet<String>;

pub(super) struct Document {
    pub(super) root: Root,
    /// Each node's transform to its parent. `root` has those as floats, which lose a place on a map.
    pub(super) transforms: Vec<DMat4>,
}

impl Document {
    pub(super) fn parse(text: &[u8], omissions: &mut Omissions) -> Result<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut json: Value = serde_json::from_slice(text)
            .map_err(|cause| Error::file("it is neither GLB nor whole JSON").caused_by(cause))?;
        check_version(&json)?;
        check_extensions(&json, omissions)?;
        if json["animations"].as_array().is_some_and(|all| !all.is_empty()) {
            omissions.insert("animation".into());
        }
        let nodes = json["nodes"].as_array().into_iter().flatten().enumerate();
        let transforms = nodes.map(|(index, node)| {
            transform(node).ok_or_else(|| Error::file(format!("node {index} has no valid transform")))
        });
        let transforms = transforms.collect::<Result<_>>()?;
        remove_unread(&mut json);
        let root = serde_json::from_value(json)
            .map_err(|cause| Error::file("its JSON is not that of glTF 2.0").caused_by(cause))?;
        Ok(Self { root, transforms })
    }

    /// `what` is the kind of thing, for a message.
    pub(super) fn get<T>(&self, what: &str, index: Index<T>) -> Result<&T>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| Error::file(format!("there is no {what} {}", index.value())))
    }
}

/// `what` is the property, for a message.
pub(super) fn valid<T>(what: &str, checked: Checked<T>) -> Result<T> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(Error::file(format!("its `{what}` is not one of glTF's"))),
    }
}

/// The error for data that is there only as one of these extensions has it, if any is an encoding.
pub(super) fn unsupported_encoding<'a>(mut extensions: impl Iterator<Item = &'a str>) -> Option<Error> {
    let (name, words) = extensions.find_map(|name| ENCODINGS.iter().find(|it| it.0 == name))?;
    let error = Error::file(format!("it needs {words} ({name}), which cugraft does not read"));
    Some(error.with_help("export it with no compression, and with PNG or JPEG textures"))
}

pub(super) fn other_version(version: &str) -> Error {
    Error::file(format!("it is glTF {}, and cugraft reads glTF 2.0", printable(version)))
}

fn check_version(json: &Value) -> Result<()> {
    match &json["asset"]["version"] {
        Value::String(version) if version.split('.').next() == Some("2") => Ok(()),
        Value::String(version) => Err(other_version(version)),
        Value::Null => Err(Error::file("it has no `asset.version`, so it is not glTF 2.0")),
        other => Err(other_version(&other.to_string())),
    }
}

fn check_extensions(json: &Value, omissions: &mut Omissions) -> Result<()> {
    let names = |key: &str| {
        let all = json[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        all.filter(|name| !UNDERSTOOD.contains(name))
    };
    if let Some(error) = unsupported_encoding(names("extensionsRequired")) {
        return Err(error);
    }
    let is_only_looks = |name: &str| {
        name.starts_with("KHR_materials_") || ["KHR_lights_punctual", "KHR_animation_pointer"].contains(&name)
    };
    if let Some(name) = names("extensionsRequired").find(|name| !is_only_looks(name)) {
        let name = printable(name);
        return Err(Error::file(format!("it needs the extension {name}, which cugraft does not read")));
    }
    let used = names("extensionsUsed").filter(|name| ENCODINGS.iter().all(|it| it.0 != *name));
    omissions.extend(used.map(|name| match name {
        "KHR_materials_pbrSpecularGlossiness" => "specular colours".into(),
        "KHR_materials_transmission" => "refraction".into(),
        "KHR_lights_punctual" => "lights".into(),
        "KHR_animation_pointer" => "animation".into(),
        _ => printable(name.strip_prefix("KHR_materials_").unwrap_or(name)).to_string(),
    }));
    Ok(())
}

/// The `gltf` crate refuses some valid forms of these: extras that are no objects, animations with no node, and
/// scenes with no nodes.
fn remove_unread(json: &mut Value) {
    fn remove_extras(json: &mut Value) {
        match json {
            Value::Object(members) => {
                members.remove("extras");
                members.values_mut().for_each(remove_extras);
            }
            Value::Array(items) => items.iter_mut().for_each(remove_extras),
            _ => {}
        }
    }
    remove_extras(json);
    let Value::Object(root) = json else { return };
    root.retain(|key, _| !["animations", "cameras"].contains(&key.as_str()));
    let scenes = root.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
    for scene in scenes.filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
}

fn transform(node: &Value) -> Option<DMat4> {
    fn numbers<const N: usize>(json: &Value, default: [f64; N]) -> Option<[f64; N]> {
        if json.is_null() {
            return Some(default);
        }
        Option::<Vec<_>>::from_iter(json.as_array()?.iter().map(Value::as_f64))?.try_into().ok()
    }
    let matrix = DMat4::from_cols_array(&numbers(&node["matrix"], DMat4::IDENTITY.to_cols_array())?);
    if matrix != DMat4::IDENTITY {
        return matrix.row(3).abs_diff_eq(DVec4::W, 1e-4).then_some(matrix);
    }
    compose(
        numbers(&node["translation"], [0.0; 3])?,
        numbers(&node["rotation"], [0.0, 0.0, 0.0, 1.0])?,
        numbers(&node["scale"], [1.0; 3])?,
    )
}

/// `None` if the quaternion is zero.
pub(super) fn compose(translation: [f64; 3], rotation: [f64; 4], scale: [f64; 3]) -> Option<DMat4> {
    let rotation = DQuat::from_vec4(DVec4::from(rotation).try_normalize()?);
    Some(DMat4::from_scale_rotation_translation(DVec3::from(scale), rotation, DVec3::from(translation)))
}
