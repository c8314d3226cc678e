//! An object's keywords, with its arrays borrowed from other libraries.

use cugraft::{Attribute, Number, Source, Spelling, VolumeMode};
use pyo3::{prelude::*, pybacked::PyBackedStr, types::PyDict};

use crate::{
    colour_map::ColourMap,
    error::{Exception, Result},
    input::Input,
};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Properties {
    /// All but the borrowed arrays.
    owned: cugraft::Properties<'static>,
    arrays: Vec<(Attribute, Py<Input>)>,
}

#[pymethods]
impl Properties {
    /// Each dictionary goes by keywords. `zeros` has the shapes of the arrays that start blank.
    #[new]
    fn new(
        arrays: &Bound<PyDict>,
        zeros: &Bound<PyDict>,
        look: &Bound<PyDict>,
        has_sliders: bool,
    ) -> PyResult<Self> {
        let mut owned = cugraft::Properties::new().spelling(Spelling::Python).sliders(has_sliders);
        for (keyword, shape) in zeros {
            let attribute = attribute(&keyword.extract::<PyBackedStr>()?)?;
            owned = owned.array(attribute, blank(attribute, &shape.extract::<Vec<usize>>()?)?);
        }
        for (keyword, value) in look {
            owned = with_keyword(owned, &keyword.extract::<PyBackedStr>()?, &value)?;
        }
        let arrays = arrays.iter().map(|(keyword, array)| {
            Ok((attribute(&keyword.extract::<PyBackedStr>()?)?, array.cast_into::<Input>()?.unbind()))
        });
        Ok(Self { owned, arrays: arrays.collect::<PyResult<_>>()? })
    }

    /// The keyword and the CUDA device of each array that is on one.
    #[getter]
    fn devices(&self) -> Vec<(&'static str, usize)> {
        let named = |(attribute, array): &(Attribute, Py<Input>)| {
            Some((attribute.name(Spelling::Python), array.get().device?))
        };
        self.arrays.iter().filter_map(named).collect()
    }
}

impl Properties {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arrays.iter().map(|(_, array)| array.get())
    }

    /// Whether it gives vertices or poses.
    pub(crate) fn has_positions(&self) -> bool {
        self.arrays.iter().any(|(attribute, _)| matches!(attribute, Attribute::Vertices | Attribute::Poses))
    }

    pub(crate) fn for_library(&self, reading: Reading) -> cugraft::Properties<'_> {
        self.arrays.iter().fold(self.owned.clone(), |all, (attribute, array)| {
            let source = array.get().source();
            // SAFETY: as `Reading::InPlace` says.
            let source = if reading == Reading::InPlace { unsafe { source.in_place() } } else { source };
            all.array(*attribute, source)
        })
    }
}

/// How an object reads its arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Copy,
    /// For an object that one frame draws. Its arrays are kept, and their streams held up, until that has finished.
    InPlace,
}

pub(crate) fn attribute(keyword: &str) -> Result<Attribute> {
    let found = Attribute::ALL.iter().find(|attribute| attribute.name(Spelling::Python) == keyword);
    found.copied().ok_or_else(|| Exception::value(format!("`{keyword}` is not one of an object's arrays")))
}

/// Zeros, but poses start as the identity.
fn blank(attribute: Attribute, shape: &[usize]) -> Result<Source<'static>> {
    static MATRIX: [u8; 16] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
    static WITH_QUATERNION: [u8; 7] = [0, 0, 0, 0, 0, 0, 1];
    let (identity, axes) = match (attribute, shape) {
        (Attribute::Poses, &[rows, 4, 4]) => (MATRIX.as_ptr(), vec![(rows, 0), (4, 4), (4, 1)]),
        (Attribute::Poses, &[worlds, rows, 4, 4]) => {
            (MATRIX.as_ptr(), vec![(worlds, 0), (rows, 0), (4, 4), (4, 1)])
        }
        (Attribute::Poses, &[worlds, rows, 7]) => {
            (WITH_QUATERNION.as_ptr(), vec![(worlds, 0), (rows, 0), (7, 1)])
        }
        (Attribute::Poses, [4, 4]) => (MATRIX.as_ptr(), vec![(4, 4), (4, 1)]),
        (Attribute::Poses, &[rows, 7]) => (WITH_QUATERNION.as_ptr(), vec![(rows, 0), (7, 1)]),
        (Attribute::Poses, [7]) => (WITH_QUATERNION.as_ptr(), vec![(7, 1)]),
        _ => return Ok(Source::zeros(shape)),
    };
    // SAFETY: every row is the same static.
    unsafe { Source::from_raw(identity as u64, None, Number::U8, &axes) }.map_err(Exception::of_arguments)
}

fn with_keyword(
    properties: cugraft::Properties<'static>,
    keyword: &str,
    value: &Bound<PyAny>,
) -> PyResult<cugraft::Properties<'static>> {
    Ok(match keyword {
        "color" => properties.colour(value.extract()?),
        "cmap" => properties.colour_map(value.cast::<ColourMap>()?.get().0.clone()),
        "range" => {
            let [first, last] = value.extract::<[f64; 2]>()?;
            properties.range(first, last)
        }
        "legend" => properties.legend(value.extract::<String>()?),
        "labels" => properties.labels(value.extract::<Vec<String>>()?),
        "radius" => properties.radius(value.extract::<f64>()?),
        "point_size" => properties.point_size(value.extract::<f64>()?),
        "line_width" => properties.line_width(value.extract::<f64>()?),
        "additive" => properties.additive(value.extract()?),
        "smooth" => properties.smooth(value.extract()?),
        "roughness" => properties.roughness(value.extract::<f64>()?),
        "metallic" => properties.metallic(value.extract::<f64>()?),
        "glow" => properties.glow(value.extract::<f64>()?),
        "cull" => properties.cull(value.extract()?),
        "lit" => properties.lit(value.extract()?),
        "opacity" => properties.opacity(value.extract::<f64>()?),
        "alpha" => properties.alpha(value.extract()?),
        "scale" => properties.scale(value.extract::<f64>()?),
        "level" => properties.level(value.extract::<f64>()?),
        "density" => properties.density(value.extract::<f64>()?),
        "slice_x" => properties.slice_x(value.extract::<f64>()?),
        "slice_y" => properties.slice_y(value.extract::<f64>()?),
        "slice_z" => properties.slice_z(value.extract::<f64>()?),
        "opacity_curve" => properties.opacity_curve(&value.extract::<Vec<[f32; 2]>>()?),
        "mode" => {
            let name = value.extract::<PyBackedStr>()?;
            let found = VolumeMode::NAMED.into_iter().find(|(known, _)| *known == &*name);
            properties
                .mode(found.ok_or_else(|| Exception::value(format!("`{name}` is not a volume's mode")))?.1)
        }
        "bounds" => {
            let [low, high] = value.extract::<[Vec<f64>; 2]>()?;
            properties.bounds(&low, &high)
        }
        "capacity" => properties.capacity(value.extract()?),
        "count" => properties.count(value.extract()?),
        "instance_count" => properties.instance_count(value.extract()?),
        _ => return Err(Exception::value(format!("`{keyword}` is not one of an object's keywords")).into()),
    })
}

/// The sRGB, from 0 to 1, of a colour as CSS writes it.
#[pyfunction]
pub(crate) fn parse_colour(text: &str) -> Result<[f64; 3]> {
    let srgb = cugraft::parse_colour(text).map_err(Exception::of_arguments)?;
    // A channel is a number of 255ths, which a double holds more closely.
    Ok(srgb.map(|channel| f64::from((255.0 * channel).round()) / 255.0))
}
