//! An object's arguments by their names, for a binding that makes an object of its own from a file's.

use super::{
    appearance::Appearance,
    arguments::Arguments,
    names::{Attribute, Spelling},
};
use crate::arrays::Source;

/// One argument's value.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Keyword<'a> {
    Array(Source<'a>),
    Number(f64),
    Numbers(Vec<f64>),
    Switch(bool),
    /// The lowest and the highest.
    Corners([Vec<f64>; 2]),
}

/// The arrays, numbers, switches and bounds, which are all that a file gives. Vertices' colours are plain ones
/// where no poses could be meant.
pub(super) fn of(arguments: Arguments, spelling: Spelling) -> Vec<(&'static str, Keyword)> {
    let has_poses = arguments.array(Attribute::Poses).is_some();
    let arrays = arguments.arrays.into_iter().map(|(attribute, source)| {
        let is_plain = attribute == Attribute::VertexColours && !has_poses;
        let attribute = if is_plain { Attribute::Colours } else { attribute };
        (attribute.name(spelling), Keyword::Array(source))
    });
    let Appearance { numbers, is_additive, is_smooth, is_lit, uses_alpha, culls_backs, bounds, .. } =
        arguments.appearance;
    let numbers = numbers.given().map(|(setting, parts)| {
        let value = match setting.parts() {
            1 => Keyword::Number(parts[0]),
            count => Keyword::Numbers(parts[..count].into()),
        };
        (setting.name(spelling), value)
    });
    let switches = [
        ("additive", is_additive),
        ("smooth", is_smooth),
        ("lit", is_lit),
        ("alpha", uses_alpha),
        ("cull", culls_backs),
    ];
    let switches = switches.into_iter().filter_map(|(name, given)| Some((name, Keyword::Switch(given?))));
    let bounds = bounds.map(|corners| ("bounds", Keyword::Corners(corners)));
    arrays.chain(numbers).chain(switches).chain(bounds).collect()
}
