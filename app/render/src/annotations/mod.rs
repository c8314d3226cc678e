//! A picture's annotations: its legends, axes, title and labels. They scale with the picture.
//!
//! The host sets the texts that it knows, once. The numbers, and where everything stands, follow from bounds and
//! ranges that only the device has, so passes work those out. `shaders/glsl/annotations` has them.

mod contents;
mod legend_layout;
mod legends;
mod margins;
mod metrics;
mod scale;
mod sheet;
mod typesetter;

use cugraft_error::Result;
use cugraft_world::World;

pub use legends::{AgreedRanges, legends_area};
pub(crate) use margins::Margins;
pub(crate) use sheet::MarkCounts;

use crate::{description::Description, space::LocalSpace};
use contents::Contents;
use legends::Legends;
use sheet::Sheet;
use typesetter::Typesetter;

/// What the passes read of the latest frame's annotations.
#[derive(Default)]
pub(crate) struct Annotations {
    /// `None` if that frame has none.
    sheet: Option<Sheet>,
    /// It loads its fonts only once a picture has text.
    typesetter: Option<Typesetter>,
}

impl Annotations {
    /// `size` is the picture's.
    pub(crate) fn update(
        &mut self,
        world: &World,
        description: &Description,
        space: &LocalSpace,
        size: [u32; 2],
        agreed: Option<AgreedRanges>,
    ) -> Result<()> {
        let kept = self.sheet.take();
        let legends = Legends::of(world);
        let Some(contents) = Contents::of(world, description, &legends, size) else { return Ok(()) };
        let mut sheet = match kept {
            Some(sheet) if sheet.contents == contents => sheet,
            _ => {
                let em = contents.em();
                self.typesetter.take_if(|typesetter| !typesetter.suits(em));
                Sheet::new(contents, self.typesetter.get_or_insert_with(|| Typesetter::new(em)))?
            }
        };
        sheet.set_scales(&legends.ranges(description, agreed), space.coordinates());
        self.sheet = Some(sheet);
        Ok(())
    }

    pub(crate) fn counts(&self) -> Option<MarkCounts> {
        self.sheet.as_ref().map(|sheet| sheet.counts)
    }

    /// As [`cugraft_shaders::Frame::annotations`] and [`cugraft_shaders::Frame::glyphs`].
    pub(crate) fn table(&self) -> [&[u8]; 2] {
        let Some((sheet, typesetter)) = self.sheet.as_ref().zip(self.typesetter.as_ref()) else {
            return [&[]; 2];
        };
        [bytemuck::cast_slice(&sheet.words), typesetter.texels().as_flattened()]
    }
}
