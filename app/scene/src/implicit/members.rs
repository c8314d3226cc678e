//! Lets draws and plots take what the renderer cannot read as it is: a struct's member, a vector's component,
//! doubles. Each gets a buffer of its own, and a step at the end of the frame that fills it.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    buffer_names::{PLOTTED, no_such_buffer},
    expression::{Expression, Value, parse_expression_at},
    file::{BufferSpec, Conversion, SceneFile, StepKind, StepSpec},
    location::Name,
    numeric::Numeric,
};

/// Each buffer's index in the file, by its name.
type Indices = HashMap<String, usize>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Vector,
    Colour,
    Scalar,
    Pose,
}

pub(super) fn declare(file: &mut SceneFile) -> Result<()> {
    let mut indices: Indices = file.buffers.iter().map(|(name, _)| name.value.clone()).zip(0..).collect();
    declare_for_draws(file, &mut indices);
    declare_for_plots(file, &indices)
}

fn declare_for_draws(file: &mut SceneFile, indices: &mut Indices) {
    let mut draws = std::mem::take(&mut file.draws);
    for draw in &mut draws {
        if let Some(instances) = &mut draw.instances {
            let member = split(file, indices, &instances.poses).filter(|(_, path, _)| !path.is_empty());
            instances.pose_member = member.map(|(buffer, path, _)| (buffer, path.join(".")));
            if instances.pose_member.is_some() || instances.pose_format.is_none() {
                make_drawable(file, indices, &mut instances.poses, Role::Pose);
            }
        }
        let instance_colours = draw.instances.as_mut().and_then(|instances| instances.colours.as_mut());
        for (name, role) in [
            (draw.positions.as_mut(), Role::Vector),
            (draw.normals.as_mut(), Role::Vector),
            (draw.colours.as_mut().map(|colours| &mut colours.buffer), Role::Colour),
            (instance_colours.map(|colours| &mut colours.buffer), Role::Colour),
            (draw.radii.as_mut(), Role::Scalar),
            (draw.scalars.as_mut().map(|scalars| &mut scalars.values.buffer), Role::Scalar),
        ] {
            if let Some(name) = name {
                make_drawable(file, indices, name, role);
            }
        }
    }
    file.draws = draws;
}

fn declare_for_plots(file: &mut SceneFile, indices: &Indices) -> Result<()> {
    let plots = file.plots.clone();
    if let Some((name, _)) = plots.iter().find(|(name, _)| ["frame", "time"].contains(&name.value.as_str())) {
        let message =
            format!("a plot cannot be called `{}`, which is a column of every CSV file", name.value);
        return Err(Error::scene(message).at(&name.location));
    }
    for (index, (_, Name { value: text, location })) in (0..).zip(&plots) {
        let (name, element) =
            match text.split_once('[').and_then(|(name, rest)| Some((name, rest.rsplit_once(']')?))) {
                Some((name, (element, path))) => {
                    (format!("{name}{path}"), parse_expression_at(element, location)?)
                }
                None => (text.clone(), Expression::Constant(Value::Whole(0))),
            };
        let name = location.with(name);
        let (from, path, _) = split(file, indices, &name).ok_or_else(|| {
            no_such_buffer(
                name.value.split('.').next().unwrap_or_default(),
                file.buffers.iter().map(|it| &it.0),
            )
            .at(location)
        })?;
        convert(
            file,
            Conversion {
                from,
                path,
                to: location.with(PLOTTED.into()),
                only: Some((location.with(element), index)),
            },
        );
    }
    if let Some((Name { location, .. }, _)) = plots.first() {
        let count = location.with(Expression::Constant(Value::Whole(plots.len() as i64)));
        file.buffers.push((
            location.with(PLOTTED.into()),
            BufferSpec { rewritten: true, ..BufferSpec::of(location.with("double".into()), count) },
        ));
    }
    Ok(())
}

/// The buffer that a name starts with, and the fields that follow.
fn split(file: &SceneFile, indices: &Indices, name: &Name) -> Option<(Name, Vec<String>, BufferSpec)> {
    let parts: Vec<_> = name.value.split('.').map(|it| it.trim().to_owned()).collect();
    (1..=parts.len()).rev().find_map(|length| {
        let own = parts[..length].join(".");
        let (_, buffer) = &file.buffers[*indices.get(&own)?];
        Some((name.location.with(own), parts[length..].to_vec(), buffer.clone()))
    })
}

/// Anything that needs no conversion, or can have none, is left for the draw to judge.
fn make_drawable(file: &mut SceneFile, indices: &mut Indices, name: &mut Name, role: Role) {
    let Some((from, path, buffer)) = split(file, indices, name) else { return };
    let kind = match (Numeric::named(&buffer.element.value).filter(|_| path.is_empty()), role) {
        (Some(Numeric { lanes: 1, dtype, .. }), Role::Scalar) if dtype != "f4" => "float",
        (Some(Numeric { lanes: 2, dtype: "f8", .. }), Role::Vector) => "float2",
        (Some(Numeric { lanes: 3.., dtype: "f8", .. }), Role::Vector | Role::Colour | Role::Pose) => "float3",
        (None, Role::Scalar) => "float",
        (None, Role::Vector) => "float3",
        (None, Role::Colour | Role::Pose) if !path.is_empty() => "float3",
        _ => return,
    };
    name.value += &format!(" as {kind}");
    if !indices.contains_key(&name.value) {
        indices.insert(name.value.clone(), file.buffers.len());
        let element = name.location.with(kind.into());
        file.buffers.push((
            name.clone(),
            BufferSpec { element, rewritten: true, file: None, contents: None, ..buffer },
        ));
        convert(file, Conversion { from, path, to: name.clone(), only: None });
    }
}

fn convert(file: &mut SceneFile, conversion: Conversion) {
    file.steps.push(StepSpec {
        once: false,
        location: conversion.to.location.clone(),
        work: StepKind::Convert(conversion.into()),
    });
}
