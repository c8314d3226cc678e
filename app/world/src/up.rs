//! Which way is up.

use glam::Vec3;

/// The world's axis that points up. The number of each is the quarter turns about x that bring it to +y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Up {
    /// +y.
    #[default]
    Y = 0,
    /// +z.
    Z = 1,
    /// -y.
    NegativeY = 2,
    /// -z.
    NegativeZ = 3,
}

impl Up {
    /// Each, by its name in scene files and Python.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 4] =
        [("y", Self::Y), ("z", Self::Z), ("-y", Self::NegativeY), ("-z", Self::NegativeZ)];
}

/// Conversions between the world's axes and the renderer's, in which y is up.
///
/// They are in a trait because [`Up`] is public API and they are not.
pub trait UpConversions {
    /// 1 or -1: the side of the plane z = 0 from which x runs to the right.
    fn facing(self) -> f32;

    /// From the world's axes to the renderer's.
    fn upright(self, vector: Vec3) -> Vec3;

    /// From the renderer's axes to the world's.
    fn as_given(&self, vector: Vec3) -> Vec3;
}

impl UpConversions for Up {
    fn facing(self) -> f32 {
        if matches!(self, Self::Y | Self::Z) { 1.0 } else { -1.0 }
    }

    fn upright(self, vector: Vec3) -> Vec3 {
        quarter_turns(vector, self as u32)
    }

    fn as_given(&self, vector: Vec3) -> Vec3 {
        quarter_turns(vector, (4 - *self as u32) % 4)
    }
}

fn quarter_turns(vector: Vec3, turns: u32) -> Vec3 {
    (0..turns).fold(vector, |it, _| Vec3::new(it.x, it.z, -it.y))
}
