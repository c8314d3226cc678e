//! The sky, which lights the geometry and is seen behind it.

/// A sky, and the light that it gives.
///
/// [`Studio`](Self::Studio) and [`Daylight`](Self::Daylight) are neutral: their white lamps move with the
/// camera, and colours keep their hue. The others have coloured light and a film-like tone curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sky {
    /// Clouds over a haze, seen from a great height, in a warm light.
    Evening = 0,
    /// A low sun on a level horizon.
    Sunset = 1,
    /// A dark backdrop, and neutral light.
    #[default]
    Studio = 2,
    /// Stars.
    Space = 3,
    /// The backdrop of [`Evening`](Self::Evening), and neutral light.
    Daylight = 4,
    /// The backdrop of [`Studio`](Self::Studio), with a warm lamp and a cool one.
    Stage = 5,
}

impl Sky {
    /// Each, by its name in scene files and Python.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 6] = [
        ("evening", Self::Evening),
        ("sunset", Self::Sunset),
        ("studio", Self::Studio),
        ("space", Self::Space),
        ("daylight", Self::Daylight),
        ("stage", Self::Stage),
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
    /// Whether saved pictures leave the background out. It is then white, for where they cannot.
    pub is_background_transparent: bool,
    /// Whether the main light casts shadows. With `None` it does where there is a ground.
    pub shadows: Option<bool>,
    /// Whether creases and hollows are darkened.
    pub has_occlusion: bool,
    /// Whether there is a floor under the geometry, which shows nothing but how it is darkened.
    pub has_ground: bool,
}

impl Lighting {
    /// Whether the main light casts shadows.
    pub fn has_shadows(&self) -> bool {
        self.shadows.unwrap_or(self.has_ground)
    }

    /// Whether the background is nearer to white than to black, as the eye judges it.
    pub fn has_light_background(&self) -> bool {
        self.background.is_some_and(|[red, green, blue]| 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2)
    }
}

/// The glow round bright light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bloom {
    /// The share of that light which is spread and added.
    pub strength: f32,
    /// Only light above this glows.
    pub threshold: f32,
}
