//! Lets draws take what the renderer cannot read as it is: a struct's member, a vector's component, doubles.
//! Each gets a buffer of its own, and a step at the end of the frame that fills it.

use std::collections::HashMap;

use cugraft_formats::{Number, RowLayout};

use super::conversions::{Indices, add_floats, convert, split};
use crate::{
    drawn_arrays::{ArrayRole, ArraySpec},
    expression::{Expression, Operator, Value},
    file::{BufferSpec, Conversion, DrawSpec, NarrowSpec, SceneFile, StepKind, StepSpec},
    location::Name,
    numeric::Numeric,
    rows::{CompiledTypes, Element, POSE_FORMATS},
};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    /// Positions or normals.
    Vector,
    /// A colour, or an instance's position.
    Triple,
}

struct Declarer<'a> {
    file: &'a mut SceneFile,
    indices: &'a mut Indices,
    types: &'a CompiledTypes,
    arrays: Vec<ArraySpec>,
    /// Each array's index, by its role, its name as written, and what sets it apart from others of that name.
    known: HashMap<(ArrayRole, String, String), usize>,
    narrowings: Vec<NarrowSpec>,
}

/// Returns the arrays that the draws may take an offset and a scale out of.
pub(super) fn declare(file: &mut SceneFile, indices: &mut Indices, types: &CompiledTypes) -> Vec<ArraySpec> {
    let mut draws = std::mem::take(&mut file.draws);
    let mut declarer =
        Declarer { file, indices, types, arrays: Vec::new(), known: HashMap::new(), narrowings: Vec::new() };
    for (index, draw) in draws.iter_mut().enumerate() {
        declarer.draw(index, draw);
    }
    let Declarer { mut arrays, narrowings, .. } = declarer;
    for array in arrays.iter_mut().filter(|array| array.role == ArrayRole::Scalars) {
        let has_range =
            |draw: &DrawSpec| draw.scalars.as_ref().is_some_and(|scalars| !scalars.range.is_empty());
        array.follows_range = matches!(array.draws[..], [only] if has_range(&draws[only]));
    }
    for narrowing in narrowings {
        let location = narrowing.to.location.clone();
        let narrowing = NarrowSpec { is_sampled: !arrays[narrowing.array].follows_range, ..narrowing };
        file.steps.push(StepSpec { once: false, location, work: StepKind::Narrow(narrowing.into()) });
    }
    file.draws = draws;
    arrays
}

impl Declarer<'_> {
    fn draw(&mut self, index: usize, draw: &mut DrawSpec) {
        // Poses take up their vertices' offset, so each pair is narrowed for itself.
        let pair = draw.instances.as_ref().map_or(String::new(), |instances| {
            let vertices = draw.positions.as_ref().map_or(&draw.name, |name| &name.value);
            let format =
                instances.pose_format.as_ref().map_or(String::new(), |it| format!(" as {}", it.value));
            format!(" of {vertices} at {}{format}", instances.poses.value)
        });
        let positions =
            draw.positions.as_mut().map(|name| self.array(index, name, ArrayRole::Positions, &pair, None));
        if let Some(instances) = &mut draw.instances {
            let member =
                split(self.file, self.indices, &instances.poses).filter(|(_, path, _)| !path.is_empty());
            instances.pose_member = member.map(|(buffer, path, _)| (buffer, path.join(".")));
            let format = instances.pose_format.as_ref().filter(|_| instances.pose_member.is_none());
            let known =
                |format: &Name| POSE_FORMATS.iter().find(|it| it.0 == format.value).map_or(0, |it| it.1);
            let poses = self.array(index, &mut instances.poses, ArrayRole::Poses, &pair, format.map(known));
            self.arrays[poses].partner = positions;
            positions.into_iter().for_each(|positions| self.arrays[positions].partner = Some(poses));
            if let Some(colours) = &mut instances.colours {
                self.make_drawable(&mut colours.buffer, Shape::Triple, None);
            }
        }
        let uv = draw.texture.as_mut().map(|texture| &mut texture.uv);
        for vectors in [draw.normals.as_mut(), draw.vectors.as_mut(), uv].into_iter().flatten() {
            self.make_drawable(vectors, Shape::Vector, None);
        }
        if let Some(colours) = &mut draw.colours {
            self.make_drawable(&mut colours.buffer, Shape::Triple, None);
        }
        let splats = &mut draw.splats;
        for (name, shape) in [
            (&mut splats.scales, Shape::Triple),
            (&mut splats.opacities, Shape::Scalar),
            (&mut splats.harmonics, Shape::Triple),
        ] {
            name.iter_mut().for_each(|name| self.make_drawable(name, shape, None));
        }
        if let Some(heights) = &mut draw.heights {
            self.array(index, heights, ArrayRole::Heights, "", None);
        }
        if let Some(radii) = &mut draw.radii {
            self.array(index, radii, ArrayRole::Radii, "", None);
        }
        if let Some(scalars) = &mut draw.scalars {
            self.array(index, &mut scalars.values.buffer, ArrayRole::Scalars, "", None);
        }
    }

    /// Gives `name` that of a buffer of floats, and returns the array's index. `pose_numbers` are those of a
    /// `pose_format`.
    fn array(
        &mut self,
        draw: usize,
        name: &mut Name,
        role: ArrayRole,
        pair: &str,
        pose_numbers: Option<u32>,
    ) -> usize {
        let next = self.arrays.len();
        let index = *self.known.entry((role, name.value.clone(), pair.into())).or_insert(next);
        if index == next {
            let array = self.new_array(name, role, pair, pose_numbers);
            self.arrays.push(array);
        }
        self.arrays[index].draws.push(draw);
        name.value.clone_from(&self.arrays[index].drawn);
        index
    }

    fn new_array(
        &mut self,
        written: &Name,
        role: ArrayRole,
        pair: &str,
        pose_numbers: Option<u32>,
    ) -> ArraySpec {
        let (shape, title, lanes) = match role {
            ArrayRole::Positions => (Shape::Vector, "positions", 2..=3),
            ArrayRole::Poses => (Shape::Triple, "poses", 3..=16),
            ArrayRole::Scalars => (Shape::Scalar, "scalars", 1..=1),
            ArrayRole::Heights => (Shape::Scalar, "heights", 1..=1),
            ArrayRole::Radii => (Shape::Scalar, "radii", 1..=1),
        };
        let types = self.types;
        let found = split(self.file, self.indices, written).and_then(|(from, path, buffer)| {
            let element = Element::named(&buffer.element.value, types)?;
            let layout = match pose_numbers {
                Some(0) => None,
                Some(numbers) => element.poses(numbers),
                // A struct could be meant as any kind of pose.
                None if role == ArrayRole::Poses
                    && path.is_empty()
                    && matches!(element, Element::Struct { .. }) =>
                {
                    None
                }
                None => element.member(&path.join(".")),
            }?;
            let is_real = layout.lanes.iter().all(|lane| matches!(lane.number, Number::F32 | Number::F64));
            let suits = lanes.contains(&layout.lanes.len()) && (is_real || shape == Shape::Scalar);
            suits.then(|| (from, buffer, element.bytes(), layout))
        });
        let source = found.as_ref().map(|(from, .., layout)| (from.value.clone(), layout.clone()));
        let wide = found.filter(|(.., layout)| layout.lanes.iter().any(|lane| lane.number != Number::F32));
        let is_narrowed_in_frames = wide.is_some();
        let mut drawn = written.clone();
        if let Some((from, buffer, element_bytes, layout)) = wide {
            drawn.value += &format!(" as {title}{pair}");
            let (kind, like) = floats_for(&layout, element_bytes, buffer, pose_numbers.is_some());
            add_floats(self.file, self.indices, &drawn, kind, like);
            self.narrowings.push(NarrowSpec {
                written: written.value.clone(),
                from,
                to: drawn.clone(),
                element_bytes,
                layout,
                array: self.arrays.len(),
                is_sampled: true,
            });
        } else if pose_numbers.is_none() {
            self.make_drawable(&mut drawn, shape, source.as_ref().map(|(_, layout)| layout.lanes.len()));
        }
        let drawn = drawn.value;
        ArraySpec {
            role,
            source,
            drawn,
            is_narrowed_in_frames,
            follows_range: false,
            partner: None,
            draws: Vec::new(),
        }
    }

    /// Converts it with no offset. Anything that needs no conversion, or can have none, is left for the draw to
    /// judge. `lanes` are its components, if they are known.
    fn make_drawable(&mut self, name: &mut Name, shape: Shape, lanes: Option<usize>) {
        let Some((from, path, buffer)) = split(self.file, self.indices, name) else { return };
        let kind = match (Numeric::named(&buffer.element.value).filter(|_| path.is_empty()), shape) {
            (Some(Numeric { lanes: 1, dtype, .. }), Shape::Scalar) if dtype != "f4" => "float",
            (Some(Numeric { lanes: 2, dtype: "f8", .. }), Shape::Vector) => "float2",
            (Some(Numeric { lanes: 3.., dtype: "f8", .. }), Shape::Vector | Shape::Triple) => "float3",
            (None, Shape::Scalar) => "float",
            (None, Shape::Vector) if lanes == Some(2) => "float2",
            (None, Shape::Vector) => "float3",
            (None, Shape::Triple) if !path.is_empty() => "float3",
            _ => return,
        };
        name.value += &format!(" as {kind}");
        if add_floats(self.file, self.indices, name, kind, buffer) {
            convert(self.file, Conversion { from, path, to: name.clone(), only: None });
        }
    }
}

/// The type of the buffer that the rows of `source` are narrowed into, and a buffer with its count. Poses with a
/// format are plain floats.
fn floats_for(
    layout: &RowLayout,
    element_bytes: u32,
    mut source: BufferSpec,
    has_format: bool,
) -> (&'static str, BufferSpec) {
    let lanes = layout.lanes.len();
    if !has_format {
        return (["float", "float2", "float3"][lanes - 1], source);
    }
    let each = u64::from(element_bytes) * lanes as u64 / layout.stride;
    if let Some(count) = &mut source.count {
        let factors = [count.value.clone(), Expression::Constant(Value::Whole(each as i64))];
        count.value = Expression::Operation(Operator::Multiply, factors.into());
    }
    ("float", source)
}
