//! All that a program has said about an object, or about a change to one, before any of it is checked.

use super::{appearance::Appearance, names::Attribute};
use crate::arrays::Source;

/// How many rows are drawn.
#[derive(Clone, Debug)]
pub(super) enum CountArgument<'a> {
    Number(usize),
    Array(Source<'a>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Arguments<'a> {
    /// Each attribute at most once, and no counts.
    pub(super) arrays: Vec<(Attribute, Source<'a>)>,
    pub(super) count: Option<CountArgument<'a>>,
    pub(super) instance_count: Option<CountArgument<'a>>,
    /// With `None`, for the vertices, the faces and the poses alike.
    pub(super) capacities: Vec<(Option<Attribute>, usize)>,
    pub(super) appearance: Appearance,
}

impl<'a> Arguments<'a> {
    pub(super) fn array(&self, attribute: Attribute) -> Option<&Source<'a>> {
        self.arrays.iter().find(|(known, _)| *known == attribute).map(|(_, source)| source)
    }

    /// Whether any of its arrays holds colours, or may.
    pub(super) fn has_colours(&self) -> bool {
        use Attribute::*;
        let is_colour =
            |it| matches!(it, Colours | VertexColours | FaceColours | InstanceColours | Image | Field);
        self.arrays.iter().any(|&(attribute, _)| is_colour(attribute))
    }

    pub(super) fn set_array(&mut self, attribute: Attribute, source: Source<'a>) {
        match attribute {
            Attribute::Count => self.count = Some(CountArgument::Array(source)),
            Attribute::InstanceCount => self.instance_count = Some(CountArgument::Array(source)),
            _ => {
                self.arrays.retain(|(known, _)| *known != attribute);
                self.arrays.push((attribute, source));
            }
        }
    }

    /// Any colours or scalars for vertices or faces in `newer` take the place of all of its own.
    pub(super) fn override_with(&mut self, newer: Self) {
        use Attribute::*;
        let paints = |(attribute, _): &(Attribute, Source)| {
            matches!(
                attribute,
                Colours | Scalars | VertexColours | VertexScalars | FaceColours | FaceScalars | Harmonics
            )
        };
        if newer.arrays.iter().any(paints) {
            self.arrays.retain(|array| !paints(array));
        }
        for (attribute, source) in newer.arrays {
            self.set_array(attribute, source);
        }
        self.count = newer.count.or(self.count.take());
        self.instance_count = newer.instance_count.or(self.instance_count.take());
        self.capacities.extend(newer.capacities);
        self.appearance = self.appearance.overridden_by(&newer.appearance);
    }
}
