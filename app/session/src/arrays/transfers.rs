//! What a session keeps for copying arrays in and out.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_formats::Number;
use cugraft_interop::{Argument, Ring};

use super::{colours::ColourConverter, convert::Converter, pool::Pool, source::Source};
use crate::context::Context;

#[derive(Default)]
pub(crate) struct Transfers {
    converter: Option<Converter>,
    /// Compiled when first needed.
    colour_converter: Option<ColourConverter>,
    /// The host memory that arrays are copied to.
    pub(crate) on_host: Arc<Pool>,
}

impl Transfers {
    pub(crate) fn converter(&mut self, context: &Context) -> &Converter {
        self.converter.get_or_insert_with(|| Converter::new(context))
    }

    pub(crate) fn colour_converter(
        &mut self,
        context: &Context,
        ring: &Ring,
    ) -> Result<&mut ColourConverter> {
        Ok(match &mut self.colour_converter {
            Some(converter) => converter,
            empty => empty.insert(ColourConverter::new(context, ring)?),
        })
    }

    /// What a graph must keep, if it has recorded a copy.
    pub(crate) fn resources(&self) -> impl Send + use<> {
        (
            self.converter.as_ref().map(Converter::resources),
            self.colour_converter.as_ref().map(ColourConverter::resources),
        )
    }

    /// # Safety
    ///
    /// As for [`Converter::copy`].
    pub(crate) unsafe fn convert(
        &mut self,
        context: &Context,
        ring: &mut Ring,
        from: &Source,
        to: Argument,
        number: Number,
    ) -> Result<()> {
        let converter = self.converter(context);
        let staged = converter.stage(ring, from)?;
        // SAFETY: the caller's promise.
        unsafe { converter.copy(ring, &staged, to, number) }
    }
}
