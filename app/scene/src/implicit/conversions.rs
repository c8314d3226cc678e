//! The buffers and the steps that turn a buffer's members or doubles into the floats that are drawn.

use std::collections::HashMap;

use crate::{
    file::{BufferSpec, Conversion, SceneFile, StepKind, StepSpec},
    location::Name,
};

/// Each buffer's index in the file, by its name.
pub(super) type Indices = HashMap<String, usize>;

/// The buffer that a name starts with, and the fields that follow.
pub(super) fn split(
    file: &SceneFile,
    indices: &Indices,
    name: &Name,
) -> Option<(Name, Vec<String>, BufferSpec)> {
    let parts: Vec<_> = name.value.split('.').map(|it| it.trim().to_owned()).collect();
    (1..=parts.len()).rev().find_map(|length| {
        let own = parts[..length].join(".");
        let (_, buffer) = &file.buffers[*indices.get(&own)?];
        Some((name.location.with(own), parts[length..].to_vec(), buffer.clone()))
    })
}

/// Adds a buffer of `kind` that each frame fills, with the count of `like`. It says whether there was none.
pub(super) fn add_floats(
    file: &mut SceneFile,
    indices: &mut Indices,
    name: &Name,
    kind: &str,
    like: BufferSpec,
) -> bool {
    let is_new = !indices.contains_key(&name.value);
    if is_new {
        indices.insert(name.value.clone(), file.buffers.len());
        let element = name.location.with(kind.into());
        file.buffers.push((
            name.clone(),
            BufferSpec {
                element,
                rewritten: true,
                file: None,
                points_to: Vec::new(),
                contents: None,
                ..like
            },
        ));
    }
    is_new
}

pub(super) fn convert(file: &mut SceneFile, conversion: Conversion) {
    file.steps.push(StepSpec {
        once: false,
        location: conversion.to.location.clone(),
        work: StepKind::Convert(conversion.into()),
    });
}
