//! The sky, which lights the geometry and is seen behind it.

/// A sky, and the light that it gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sky {
    /// Clouds over a haze, seen from a great height.
    Evening = 0,
    /// A low sun on a level horizon.
    Sunset = 1,
    /// A dark backdrop and soft lamps.
    #[default]
    Studio = 2,
    /// Stars.
    Space = 3,
}

impl Sky {
    /// Each, by its name in scene files and Python.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 4] = [
        ("evening", Self::Evening),
        ("sunset", Self::Sunset),
        ("studio", Self::Studio),
        ("space", Self::Space),
    ];
}

/// The sky, and what it does to the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lighting {
    /// What lights the geometry.
    pub sky: Sky,
    /// The distances at which surfaces start to fade into the sky, and are gone.
    pub haze: Option<[f32; 2]>,
    /// A linear colour that is seen in the sky's place.
    pub background: Option<[f32; 3]>,
}
