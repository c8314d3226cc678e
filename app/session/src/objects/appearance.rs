//! The numbers and switches that say how an object's arrays are drawn.

use std::{ops::RangeInclusive, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{OpacityCurve, Per, VolumeMode};

use super::{
    colours::{ColourMap, check_srgb},
    form::Form,
    layout::{BufferRole, Layout},
    names::{ObjectKind, Spelling},
};
use crate::numbers::{MAX_MAGNITUDE, check_number};

/// A number, or a short vector of them, that can be a slider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Level,
    /// In sRGB.
    Colour,
    Range,
    Radius,
    PointSize,
    LineWidth,
    Roughness,
    Metallic,
    Glow,
    Opacity,
    Scale,
    Density,
    SliceX,
    SliceY,
    SliceZ,
}

impl Setting {
    pub(super) const ALL: [Self; 15] = [
        Self::Level,
        Self::Colour,
        Self::Range,
        Self::Radius,
        Self::PointSize,
        Self::LineWidth,
        Self::Roughness,
        Self::Metallic,
        Self::Glow,
        Self::Opacity,
        Self::Scale,
        Self::Density,
        Self::SliceX,
        Self::SliceY,
        Self::SliceZ,
    ];

    pub(super) const SLICES: [Self; 3] = [Self::SliceX, Self::SliceY, Self::SliceZ];

    pub(super) fn name(self, spelling: Spelling) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Colour => spelling.pick("colour", "color"),
            Self::Range => "range",
            Self::Radius => "radius",
            Self::PointSize => "point_size",
            Self::LineWidth => "line_width",
            Self::Roughness => "roughness",
            Self::Metallic => "metallic",
            Self::Glow => "glow",
            Self::Opacity => "opacity",
            Self::Scale => "scale",
            Self::Density => "density",
            Self::SliceX => "slice_x",
            Self::SliceY => "slice_y",
            Self::SliceZ => "slice_z",
        }
    }

    /// How many numbers it has.
    pub(super) fn parts(self) -> usize {
        match self {
            Self::Colour => 3,
            Self::Range => 2,
            _ => 1,
        }
    }

    /// `None` where any finite number will do.
    pub(super) fn limits(self) -> Option<RangeInclusive<f64>> {
        match self {
            Self::Level => None,
            Self::Range | Self::Scale => Some(-MAX_MAGNITUDE..=MAX_MAGNITUDE),
            Self::SliceX | Self::SliceY | Self::SliceZ => Some(0.0..=1.0),
            Self::Radius | Self::Density => Some(0.0..=MAX_MAGNITUDE),
            Self::PointSize | Self::LineWidth => Some(0.0..=1080.0),
            Self::Colour | Self::Roughness | Self::Metallic | Self::Glow | Self::Opacity => Some(0.0..=1.0),
        }
    }

    fn suits(self, kind: ObjectKind) -> bool {
        match self {
            Self::Level => kind == ObjectKind::Isosurface,
            Self::Range | Self::Opacity => true,
            Self::Scale => matches!(kind, ObjectKind::Arrows | ObjectKind::Splats),
            Self::Density | Self::SliceX | Self::SliceY | Self::SliceZ => kind == ObjectKind::Volume,
            Self::Radius => matches!(kind, ObjectKind::Points | ObjectKind::Lines | ObjectKind::Arrows),
            Self::PointSize => kind == ObjectKind::Points,
            Self::LineWidth => kind == ObjectKind::Lines,
            Self::Colour => kind != ObjectKind::Image,
            Self::Roughness | Self::Metallic | Self::Glow => {
                !matches!(kind, ObjectKind::Image | ObjectKind::Volume | ObjectKind::Splats)
            }
        }
    }
}

/// The settings that have been given. The parts that a setting lacks are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Numbers([Option<[f64; 3]>; Setting::ALL.len()]);

impl Numbers {
    pub(super) fn vector(&self, setting: Setting) -> Option<[f64; 3]> {
        self.0[setting as usize]
    }

    pub(super) fn get(&self, setting: Setting) -> Option<f64> {
        self.vector(setting).map(|[first, ..]| first)
    }

    /// For a setting whose limits are those of a float.
    pub(super) fn float(&self, setting: Setting) -> Option<f32> {
        self.get(setting).map(|value| value as f32)
    }

    pub(super) fn set_vector(&mut self, setting: Setting, parts: [f64; 3]) {
        self.0[setting as usize] = Some(parts);
    }

    pub(super) fn set(&mut self, setting: Setting, value: f64) {
        self.set_vector(setting, [value, 0.0, 0.0]);
    }

    pub(super) fn overridden_by(&self, newer: &Self) -> Self {
        Self(std::array::from_fn(|index| newer.0[index].or(self.0[index])))
    }

    pub(super) fn given(&self) -> impl Iterator<Item = (Setting, [f64; 3])> {
        Setting::ALL.into_iter().filter_map(|setting| Some((setting, self.vector(setting)?)))
    }
}

/// What has been given. `None` stands for the default.
#[derive(Clone, Debug, Default)]
pub(super) struct Appearance {
    pub(super) numbers: Numbers,
    pub(super) map: Option<ColourMap>,
    pub(super) legend: Option<String>,
    pub(super) labels: Option<Arc<[String]>>,
    pub(super) is_additive: Option<bool>,
    pub(super) is_smooth: Option<bool>,
    pub(super) is_lit: Option<bool>,
    pub(super) uses_alpha: Option<bool>,
    pub(super) culls_backs: Option<bool>,
    pub(super) mode: Option<VolumeMode>,
    /// The error says what is wrong with the points that were given.
    pub(super) curve: Option<std::result::Result<OpacityCurve, String>>,
    /// The lowest and the highest corner.
    pub(super) bounds: Option<[Vec<f64>; 2]>,
    pub(super) has_sliders: Option<bool>,
    pub(super) spelling: Option<Spelling>,
}

impl Appearance {
    pub(super) fn overridden_by(&self, newer: &Self) -> Self {
        Self {
            numbers: self.numbers.overridden_by(&newer.numbers),
            map: newer.map.as_ref().or(self.map.as_ref()).cloned(),
            legend: newer.legend.as_ref().or(self.legend.as_ref()).cloned(),
            labels: newer.labels.as_ref().or(self.labels.as_ref()).cloned(),
            is_additive: newer.is_additive.or(self.is_additive),
            is_smooth: newer.is_smooth.or(self.is_smooth),
            is_lit: newer.is_lit.or(self.is_lit),
            uses_alpha: newer.uses_alpha.or(self.uses_alpha),
            culls_backs: newer.culls_backs.or(self.culls_backs),
            mode: newer.mode.or(self.mode),
            curve: newer.curve.as_ref().or(self.curve.as_ref()).cloned(),
            bounds: newer.bounds.as_ref().or(self.bounds.as_ref()).cloned(),
            has_sliders: newer.has_sliders.or(self.has_sliders),
            spelling: newer.spelling.or(self.spelling),
        }
    }

    pub(super) fn spelling(&self) -> Spelling {
        self.spelling.unwrap_or_default()
    }

    /// The two corners of its `bounds`, with a z of 0 for an image.
    pub(super) fn corners(&self) -> Option<[[f64; 3]; 2]> {
        let padded = |corner: &Vec<f64>| std::array::from_fn(|axis| corner.get(axis).copied().unwrap_or(0.0));
        self.bounds.as_ref().map(|corners| corners.each_ref().map(padded))
    }

    /// A volume that is given slices and no mode shows those.
    pub(super) fn volume_mode(&self) -> VolumeMode {
        let has_slices = Setting::SLICES.into_iter().any(|it| self.numbers.get(it).is_some());
        self.mode.unwrap_or(if has_slices { VolumeMode::Slices } else { VolumeMode::Emission })
    }

    /// Whether points are spheres, or lines tubes.
    pub(super) fn is_round(&self, layout: &Layout) -> bool {
        self.numbers.get(Setting::Radius).is_some() || layout.has(BufferRole::Radii)
    }

    /// Whether a colour map gives its colours. One colour for all takes the place of its heights'.
    pub(super) fn has_scalars(&self, layout: &Layout) -> bool {
        layout.has(layout.scalar_role())
            && !(layout.shows_heights() && self.numbers.vector(Setting::Colour).is_some())
    }

    /// Fails on anything that is out of range, or would be ignored.
    pub(super) fn check(&self, layout: &Layout) -> Result<()> {
        self.check_numbers(layout.form)?;
        self.check_switches(layout)?;
        self.check_bounds(layout.form)?;
        self.check_labels(layout)?;
        self.check_volume(layout)?;
        self.check_colouring(layout)
    }

    fn check_numbers(&self, form: Form) -> Result<()> {
        for (setting, parts) in self.numbers.given() {
            let name = setting.name(self.spelling());
            if form == Form::Field && !setting.suits(form.kind()) && setting.suits(Form::Volume.kind()) {
                return Err(form.refuse(name).with_help("it is drawn as an isosurface; make it a volume"));
            }
            if !setting.suits(form.kind()) {
                return Err(form.refuse(name));
            }
            if setting == Setting::Colour {
                check_srgb(name, parts.map(|part| part as f32))?;
            }
            parts[..setting.parts()]
                .iter()
                .try_for_each(|&part| check_number(name, part, setting.limits()))?;
        }
        Ok(())
    }

    fn check_switches(&self, layout: &Layout) -> Result<()> {
        let form = layout.form;
        let is_additive = self.is_additive == Some(true);
        if is_additive && form != Form::Points {
            return Err(form.refuse("additive"));
        }
        if self.is_lit == Some(true) && matches!(form, Form::Image | Form::Splats) {
            return Err(form.refuse("lit"));
        }
        let may_be_smooth = matches!(form, Form::Triangles | Form::Quads | Form::Image | Form::Volume);
        if self.is_smooth == Some(true) && !may_be_smooth {
            return Err(form.refuse("smooth"));
        }
        if self.culls_backs == Some(true) && !matches!(form, Form::Triangles | Form::Quads) {
            return Err(form.refuse("cull"));
        }
        let has_own_alpha = form == Form::Volume && layout.colour_role() == BufferRole::Main;
        if self.uses_alpha == Some(true) && matches!(form, Form::Volume | Form::Splats) && !has_own_alpha {
            return Err(form.refuse("alpha"));
        }
        let mut columns = BufferRole::ALL.into_iter().filter_map(|role| layout.columns[role]);
        if self.uses_alpha == Some(true)
            && !columns.any(|column| column.holds_colours() && column.words() == 4)
        {
            return Err(Error::input("`alpha` needs an array of colours with four numbers each")
                .with_help("`opacity` takes one number for all"));
        }
        Ok(())
    }

    /// With a `mode`, a volume may keep the settings of the others, so that an update can switch between them.
    fn check_volume(&self, layout: &Layout) -> Result<()> {
        let given = [("mode", self.mode.is_some()), ("opacity_curve", self.curve.is_some())];
        if let Some((name, _)) =
            given.into_iter().find(|&(_, is_given)| is_given && layout.form != Form::Volume)
        {
            return Err(layout.form.refuse(name));
        }
        if let Some(Err(fault)) = &self.curve {
            return Err(Error::input(format!("`opacity_curve` {fault}")));
        }
        if layout.form != Form::Volume {
            return Ok(());
        }
        let of_emission =
            [("density", self.numbers.get(Setting::Density).is_some()), ("lit", self.is_lit == Some(true))];
        let shows_slices = self.mode.is_none() && self.volume_mode() == VolumeMode::Slices;
        if let Some((name, _)) = of_emission.into_iter().find(|&(_, is_given)| is_given && shows_slices) {
            return Err(Error::input(format!("`{name}` does not go with slices"))
                .with_help("give a `mode` to choose between them, or draw two volumes to see both"));
        }
        let spelling = self.spelling();
        let colours = layout.columns[BufferRole::Colours].map(|column| column.attribute.name(spelling));
        if let Some(name) = colours.filter(|_| layout.colour_role() == BufferRole::Main) {
            return Err(Error::input(format!("`{name}` does not go with a volume of colours")));
        }
        let colour = self.numbers.vector(Setting::Colour).map(|_| Setting::Colour.name(spelling));
        let of_map =
            [(spelling.pick("colour_map", "cmap"), self.map.is_some()), ("legend", self.legend.is_some())];
        match of_map.into_iter().find(|&(_, is_given)| is_given).zip(colours.or(colour)) {
            Some(((name, _), rival)) => {
                Err(Error::input(format!("a volume has `{rival}` or `{name}`, not both"))
                    .with_help("to change from one to the other, replace the object"))
            }
            None => Ok(()),
        }
    }

    /// Labels that were for other points would be believed.
    fn check_labels(&self, layout: &Layout) -> Result<()> {
        let Some(labels) = &self.labels else { return Ok(()) };
        if !matches!(layout.form, Form::Points | Form::Arrows) {
            return Err(layout.form.refuse("labels").with_help("give them to points of their own"));
        }
        let (texts, rows) = (labels.len(), layout.extent(Per::Vertex).rows);
        if texts != rows {
            return Err(Error::input(format!("`labels` has a length of {texts}, and `vertices` of {rows}"))
                .with_help("give one for each point; an empty one is not shown"));
        }
        Ok(())
    }

    fn check_bounds(&self, form: Form) -> Result<()> {
        let Some([low, high]) = &self.bounds else { return Ok(()) };
        let axes = match form {
            Form::Field | Form::Volume => 3,
            Form::Image | Form::Heights => 2,
            _ => return Err(form.refuse("bounds")),
        };
        if low.len() != axes || high.len() != axes {
            return Err(Error::input(format!("`bounds` must have two corners of {axes} numbers each")));
        }
        low.iter()
            .chain(high)
            .try_for_each(|&it| check_number("bounds", it, Some(-MAX_MAGNITUDE..=MAX_MAGNITUDE)))?;
        if !form.has_field() {
            let has_area = low.iter().zip(high).all(|(first, last)| first != last);
            return has_area
                .then_some(())
                .ok_or_else(|| Error::input("the corners of `bounds` must differ along each axis"));
        }
        if low.iter().zip(high).any(|(low, high)| low >= high) {
            return Err(Error::input("`bounds` must have the lowest corner first, and then the highest"));
        }
        Ok(())
    }

    fn check_colouring(&self, layout: &Layout) -> Result<()> {
        let spelling = self.spelling();
        let colour = Setting::Colour.name(spelling);
        let map = spelling.pick("colour_map", "cmap");
        let has_range = self.numbers.vector(Setting::Range).is_some();
        if !self.has_scalars(layout) {
            let given = [(map, self.map.is_some()), ("range", has_range), ("legend", self.legend.is_some())];
            let Some((name, _)) = given.into_iter().find(|&(_, is_given)| is_given) else { return Ok(()) };
            return Err(match layout.form {
                Form::Field => Error::input(format!(
                    "`{name}` does not go with a field, which has one value all over its surface"
                ))
                .with_help(format!(
                    "`{colour}` gives the surface a colour, and `scalars` takes a second field"
                )),
                Form::Volume => Error::input(format!("`{name}` does not go with a volume of colours")),
                Form::Image => Error::input(format!("`{name}` does not go with an image of colours")),
                Form::Heights => {
                    Error::input(format!("`{name}` does not go with heights that are given colours"))
                }
                _ => Error::input(format!("`{name}` needs `scalars`")),
            });
        }
        if let Some(scalars) = layout.columns[BufferRole::Scalars].filter(|_| layout.has_scalar_cells()) {
            let name = scalars.attribute.name(spelling);
            return Err(Error::input(format!("`{name}` does not go with an image of scalars")));
        }
        Ok(())
    }

    /// Fails on two things that exclude each other.
    pub(super) fn check_conflicts(&self, layout: &Layout) -> Result<()> {
        let has_point_size = self.numbers.get(Setting::PointSize).is_some();
        if self.is_round(layout) && (has_point_size || self.is_additive == Some(true)) {
            let name = if has_point_size { "point_size" } else { "additive" };
            return Err(Error::input(format!("`{name}` does not go with spheres")));
        }
        if self.is_round(layout) && self.numbers.get(Setting::LineWidth).is_some() {
            return Err(Error::input("lines take a `line_width` in pixels or a `radius` in space, not both"));
        }
        if layout.has(BufferRole::Texture) != layout.has(BufferRole::Uv) {
            return Err(Error::input("a mesh takes both `uv` and `texture`, or neither"));
        }
        let rival = layout.columns[BufferRole::Colours].or(layout.columns[BufferRole::Scalars]);
        if let Some(rival) = rival.filter(|_| layout.has(BufferRole::Harmonics)) {
            let name = rival.attribute.name(self.spelling());
            return Err(Error::input(format!("splats have harmonics or plain `{name}`, not both")));
        }
        let Some(scalars) = layout.columns[BufferRole::Scalars] else { return Ok(()) };
        if layout.has(BufferRole::Texture) {
            return Err(Error::input("a `texture` does not go with scalars, whose colours it would change"));
        }
        let spelling = self.spelling();
        if self.numbers.vector(Setting::Colour).is_some() {
            return Err(Error::input(format!(
                "`{}` does not go with scalars, whose colours come from `{}`",
                Setting::Colour.name(spelling),
                spelling.pick("colour_map", "cmap")
            )));
        }
        let is_for_instances = scalars.per == Some(Per::Instance);
        let rival = if is_for_instances { BufferRole::InstanceColours } else { BufferRole::Colours };
        let Some(colours) = layout.columns[rival] else { return Ok(()) };
        let [colours, scalars] = [colours, scalars].map(|column| column.attribute.name(spelling));
        Err(Error::input(format!("an object has `{colours}` or `{scalars}`, not both")))
    }
}
