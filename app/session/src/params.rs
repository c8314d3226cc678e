//! A session's sliders: the scene's parameters, and then the numbers of the objects and the camera.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::ParamKind;

use crate::{
    frames::FrameLoop,
    objects::{Slider, SliderMoves},
};

/// One of a session's sliders, as it stands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// A vector's or a colour's parts are `name.x`, `name.y` and so on.
    pub name: String,
    /// The name of the vector or the colour that it is a part of, or else its own.
    pub whole: String,
    /// What the next frame will have.
    pub value: f64,
    /// If there are any, the value is an index into them.
    pub choices: Vec<String>,
    /// Whether it is a part of a colour, in linear light.
    pub is_colour: bool,
}

pub(crate) fn list(frames: &FrameLoop) -> Vec<Param> {
    let sliders = frames.objects.sliders();
    describe_all(of_scene(frames), &sliders)
}

/// The parts of one number, vector or colour.
pub(crate) fn parts_of(frames: &FrameLoop, whole: &str) -> Vec<Param> {
    let sliders = frames.objects.sliders_of(whole);
    let of_scene = of_scene(frames).filter(|(param, _)| param.whole_name() == whole);
    describe_all(of_scene, &sliders)
}

fn of_scene(frames: &FrameLoop) -> impl Iterator<Item = (&cugraft_scene::Param, &f64)> {
    frames.simulation.iter().flat_map(|it| it.blueprint.params.iter().zip(&it.params))
}

fn describe_all<'a>(
    of_scene: impl Iterator<Item = (&'a cugraft_scene::Param, &'a f64)>,
    sliders: &'a [Slider],
) -> Vec<Param> {
    let describe = |(param, &value): (&cugraft_scene::Param, &f64)| Param {
        name: param.name.clone(),
        whole: param.whole_name().to_owned(),
        value,
        choices: param.choices.clone(),
        is_colour: param.kind == ParamKind::Colour,
    };
    of_scene.chain(sliders.iter().map(|slider| (&slider.param, &slider.value))).map(describe).collect()
}

/// Moves all of the sliders, or none.
pub(crate) fn set(frames: &mut FrameLoop, values: &[(&str, f64)]) -> Result<()> {
    let of_scene = frames.simulation.as_ref().map_or(&[][..], |simulation| &simulation.blueprint.params);
    let mut scene_moves = Vec::new();
    let mut moves = SliderMoves::default();
    for &(name, value) in values {
        if let Some(index) = of_scene.iter().position(|param| param.name == name) {
            of_scene[index].check(value)?;
            scene_moves.push((index, value));
        } else if !frames.objects.add_move(&mut moves, name, value) {
            let owner = if frames.simulation.is_some() { "scene" } else { "session" };
            let known = list(frames);
            return Err(Error::not_found(format!("the {owner} has no parameter `{name}`"))
                .suggesting(name, known.iter().map(|param| param.name.as_str())));
        }
    }
    frames.objects.move_sliders(&mut frames.world, moves)?;
    if let Some(simulation) = &mut frames.simulation {
        scene_moves.into_iter().for_each(|(index, value)| simulation.params[index] = value);
    }
    Ok(())
}
