//! A running scene's sliders and buffers, by name.

use super::Session;
use crate::{Error, Result, scene::param::Kind};

/// One of a scene's sliders, as it stands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// A vector's or a colour's parts are `name.x`, `name.y` and so on.
    pub name: String,
    /// What the next frame will have.
    pub value: f64,
    /// If there are any, the value is an index into them.
    pub choices: Vec<String>,
    /// Whether it is a part of a colour, in linear light.
    pub is_colour: bool,
}

impl Session {
    /// The sliders, in the scene's order.
    pub fn params(&self) -> Vec<Param> {
        let all = self.blueprint.params.iter().zip(&self.params);
        all.map(|(it, &value)| Param {
            name: it.name.clone(),
            value,
            choices: it.choices.clone(),
            is_colour: it.kind == Kind::Colour,
        })
        .collect()
    }

    /// Moves a slider, from the next frame on. Nothing is rebuilt. A vector's or a colour's parts are `name.x`, `name.y` and so on.
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<()> {
        let names = self.blueprint.params.iter().map(|param| param.name.as_str());
        let Some(index) = names.clone().position(|known| known == name) else {
            return Err(Error::new(format!("the scene has no parameter `{name}`")).suggesting(name, names));
        };
        self.blueprint.params[index].check(value).map(|()| self.params[index] = value)
    }

    /// The names of the scene's buffers.
    pub fn buffer_names(&self) -> Vec<String> {
        self.blueprint.buffers.names().map(str::to_owned).collect()
    }
}
