//! Finds where a glTF file's nodes put its meshes.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};
use glam::DMat4;
use gltf::json::{self, Index, Node, Skin};
use serde_json::Value;

use super::{
    accessor::Accessor,
    document::{Document, INSTANCING, Omissions, VISIBILITY, compose},
    resources::Resources,
};
use crate::memory;

/// A mesh in one shape, and all the places where the scene has it.
pub(super) struct Placement<'a> {
    /// That of its only node, or else the mesh's.
    pub(super) name: String,
    pub(super) mesh: Index<json::Mesh>,
    pub(super) skin: Option<Index<Skin>>,
    pub(super) morph_weights: &'a [f32],
    /// Row by row.
    pub(super) poses: Vec<[[f64; 4]; 4]>,
}

pub(super) struct Hierarchy {
    /// For each node, whether or not the scene has it. A joint need not be shown.
    pub(super) world_from_node: Vec<DMat4>,
    /// Whether the default scene shows each node.
    is_shown: Vec<bool>,
}

impl Hierarchy {
    pub(super) fn new(document: &Document, omissions: &mut Omissions) -> Result<Self> {
        let nodes = &document.root.nodes;
        let mut has_parent = vec![false; nodes.len()];
        for &child in nodes.iter().flat_map(children) {
            document.get("node", child)?;
            if std::mem::replace(&mut has_parent[child.value()], true) {
                return Err(Error::file(format!("node {} is a child twice", child.value())));
            }
        }
        let mut is_in_scene = scene_roots(document, &has_parent, omissions)?;
        let mut is_visible =
            Vec::from_iter(nodes.iter().map(|it| extension(it, VISIBILITY)["visible"] != false));
        let mut world_from_node = document.transforms.clone();
        let mut pending = Vec::from_iter((0..nodes.len()).filter(|&node| !has_parent[node]));
        let mut reached = 0;
        while let Some(parent) = pending.pop() {
            reached += 1;
            for child in children(&nodes[parent]).iter().map(Index::value) {
                world_from_node[child] = world_from_node[parent] * world_from_node[child];
                is_in_scene[child] |= is_in_scene[parent];
                is_visible[child] &= is_visible[parent];
                pending.push(child);
            }
        }
        if reached < nodes.len() {
            return Err(Error::file("a node is its own ancestor"));
        }
        let is_shown = is_in_scene.into_iter().zip(is_visible).map(|(a, b)| a && b).collect();
        Ok(Self { world_from_node, is_shown })
    }

    /// In the order of each one's first node.
    pub(super) fn placements<'a>(&self, resources: &Resources<'a>) -> Result<Vec<Placement<'a>>> {
        let document = resources.document;
        let mut placements: Vec<Placement> = Vec::new();
        let mut places = HashMap::new();
        for (index, node) in document.root.nodes.iter().enumerate().filter(|(index, _)| self.is_shown[*index])
        {
            let Some(mesh) = node.mesh else { continue };
            let written = document.get("mesh", mesh)?;
            let morph_weights = node.weights.as_deref().or(written.weights.as_deref()).unwrap_or_default();
            let bits = Vec::from_iter(morph_weights.iter().map(|weight| weight.to_bits()));
            let shape = (mesh.value(), node.skin.map(|skin| skin.value()), bits);
            let place = *places.entry(shape).or_insert(placements.len());
            let mesh_name = || given(&written.name).unwrap_or_else(|| format!("mesh {}", mesh.value()));
            if let Some(earlier) = placements.get_mut(place) {
                earlier.name = mesh_name();
            } else {
                let name = given(&node.name).unwrap_or_else(mesh_name);
                placements.push(Placement { name, mesh, skin: node.skin, morph_weights, poses: Vec::new() });
            }
            add_poses(resources, node, self.world_from_node[index], &mut placements[place].poses)
                .map_err(|error| error.context(format!("node {index}")))?;
        }
        placements.retain(|placement| !placement.poses.is_empty());
        Ok(placements)
    }
}

fn given(name: &Option<String>) -> Option<String> {
    name.clone().filter(|name| !name.trim().is_empty())
}

fn children(node: &Node) -> &[Index<Node>] {
    node.children.as_deref().unwrap_or_default()
}

/// Null if the node lacks it.
fn extension<'a>(node: &'a Node, name: &str) -> &'a Value {
    node.extensions.as_ref().and_then(|it| it.others.get(name)).unwrap_or(&Value::Null)
}

/// Whether each node is listed by the default scene, or else by the first. With no scene, all roots count.
fn scene_roots(document: &Document, has_parent: &[bool], omissions: &mut Omissions) -> Result<Vec<bool>> {
    let root = &document.root;
    if root.scenes.is_empty() {
        return Ok(has_parent.iter().map(|it| !it).collect());
    }
    if root.scenes.len() > 1 {
        omissions.insert("scenes other than the default".into());
    }
    let mut is_root = vec![false; has_parent.len()];
    for &node in &document.get("scene", root.scene.unwrap_or(Index::new(0)))?.nodes {
        document.get("node", node)?;
        is_root[node.value()] = true;
    }
    Ok(is_root)
}

/// Adds the node's pose, or that of each of its instances.
fn add_poses(
    resources: &Resources,
    node: &Node,
    world_from_node: DMat4,
    poses: &mut Vec<[[f64; 4]; 4]>,
) -> Result<()> {
    let attributes = &extension(node, INSTANCING)["attributes"];
    let attribute = |name: &str, lanes: usize| -> Result<Option<Accessor>> {
        let Some(index) = attributes.get(name) else { return Ok(None) };
        let index = serde_json::from_value(index.clone())
            .map_err(|_| Error::file(format!("its instances' {name} is no accessor")))?;
        Accessor::new(resources, index, name, &[lanes]).map(Some)
    };
    let all = [attribute("TRANSLATION", 3)?, attribute("ROTATION", 4)?, attribute("SCALE", 3)?];
    let first = all.iter().flatten().next();
    let count = first.map_or(1, |accessor| accessor.count);
    if all.iter().flatten().any(|accessor| accessor.count != count) {
        return Err(Error::file("its instances' attributes differ in length"));
    }
    if node.skin.is_some() {
        if first.is_some() {
            return Err(Error::file("it has both a skin and instances, which cugraft does not read"));
        }
        // The joints alone place a skinned mesh.
        *poses = vec![DMat4::IDENTITY.to_cols_array_2d()];
        return Ok(());
    }
    memory::grow(poses, count)?;
    let [translations, rotations, scales] = &all;
    for instance in 0..count {
        let node_from_instance = compose(
            translations.as_ref().map_or([0.0; 3], |it| it.row(instance)),
            rotations.as_ref().map_or([0.0, 0.0, 0.0, 1.0], |it| it.row(instance)),
            scales.as_ref().map_or([1.0; 3], |it| it.row(instance)),
        );
        let no_rotation = || Error::file(format!("its instance {instance} has no valid rotation"));
        poses.push(
            (world_from_node * node_from_instance.ok_or_else(no_rotation)?).transpose().to_cols_array_2d(),
        );
    }
    Ok(())
}
