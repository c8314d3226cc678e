//! What each part of a draw needs to find its buffers and its numbers.

use std::ops::RangeInclusive;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::Family;
use cugraft_world::Count;

use crate::{
    buffers::{Buffers, SceneBuffer},
    expression::Number,
    location::Name,
    scope::Scope,
    world::bindings::{Bindings, ObjectProperty},
};

pub(super) struct DrawContext<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) buffers: &'a Buffers,
    pub(super) bindings: &'a mut Bindings,
    /// The draw's index, which is its object's too.
    pub(super) index: usize,
}

impl<'a> DrawContext<'a> {
    /// The buffer that the draw has as its `role`, which must hold one of `types`.
    pub(super) fn buffer(&self, name: &Name, role: &str, types: &[&str]) -> Result<&'a SceneBuffer> {
        let buffer = self.buffers.get(name)?;
        let element = &buffer.element;
        if element.family == Family::Other || !types.contains(&element.to_string().as_str()) {
            let message = format!("buffer `{}` holds {element}, which cannot be a draw's {role}", name.value);
            let help = format!("use one of {}", types.join(", "));
            return Err(Error::scene(message).at(&name.location).with_help(help));
        }
        Ok(buffer)
    }

    /// Fails unless a buffer has an element for each of the draw's `needed` `things`.
    pub(super) fn check_length(&self, name: &Name, needed: u64, things: &str) -> Result<()> {
        let held = self.buffers.get(name)?.count;
        if held < needed {
            let message = format!("the draw has {needed} {things}, but buffer `{}` holds {held}", name.value);
            return Err(Error::scene(message).at(&name.location));
        }
        Ok(())
    }

    /// A fixed number of `things`, or a buffer in which a kernel writes it. There is room for `capacity`.
    pub(super) fn count(&self, count: &Number, capacity: u32, things: &str) -> Result<Count> {
        if let Some(buffer) = self.buffers.named_by(&count.value) {
            let buffer = self.buffers.count(&count.location.with(buffer.name.value.clone()))?;
            return Ok(Count { max: capacity, on_device: Some(buffer.handle) });
        }
        let fixed = self.scope.count(count, 0, "a draw's count")?;
        if fixed > capacity {
            let message = format!("the draw has {fixed} {things}, but its buffers hold {capacity}");
            return Err(Error::scene(message).at(&count.location));
        }
        Ok(Count::fixed(fixed))
    }

    /// Binds one of the object's properties to `number`, and returns its value until the first frame.
    pub(super) fn bind(
        &mut self,
        property: ObjectProperty,
        number: Option<&Number>,
        default: f32,
        range: RangeInclusive<f64>,
    ) -> Result<f32> {
        Ok(self.bind_double(property, number, default.into(), range)? as f32)
    }

    /// As [`Self::bind`], for a property that is a double.
    pub(super) fn bind_double(
        &mut self,
        property: ObjectProperty,
        number: Option<&Number>,
        default: f64,
        range: RangeInclusive<f64>,
    ) -> Result<f64> {
        let Some(number) = number else { return Ok(default) };
        Ok(self.bindings.bind_object(self.index, property, self.scope.bounded(number, range)?))
    }
}
