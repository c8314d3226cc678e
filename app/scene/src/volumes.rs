//! Declares the buffers and sizes of a file under `[volumes]`, and suits the draws that name it.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Items, Number, Spool, Stored, VolumeFile, memory};
use cugraft_world::ColourTally;

use crate::{
    contents::Contents,
    expression::{Expression, Value, whole_number},
    file::{BufferSpec, DrawSpec, InstancesSpec, SceneFile, SizeSpec},
    location::Name,
    models::size,
    precise::FileDoubles,
};

/// The planes of z that are converted at a time. Where z runs fastest in the file, they share its cache lines.
const SLAB: usize = 16;

/// `sizes` gets its sides.
pub(crate) fn declare(
    file: &mut SceneFile,
    name: &Name,
    volume: &VolumeFile,
    sizes: &mut Vec<(Name, SizeSpec)>,
) -> Result<()> {
    let samples = Samples::of(volume);
    let count = samples.sides.iter().product::<usize>() as u64;
    let buffer = |element: &str, count, contents| BufferSpec {
        contents: Some(contents),
        ..BufferSpec::of(name.location.with(element.into()), whole_number(count, &name.location))
    };
    let element = ["float", "", "float3", "float4"][samples.lanes - 1];
    file.buffers.push((name.part("samples"), buffer(element, count, samples.contents()?)));
    sizes.push(size(&name.part("samples"), "count", count));
    let sides = ["width", "height", "depth"].into_iter().zip(samples.sides);
    sizes.extend(sides.map(|(side, length)| size(name, side, length as u64)));

    if let Some(pose) = volume.pose {
        let doubles = pose.as_flattened();
        let floats = Vec::from_iter(doubles.iter().map(|&it| it as f32));
        let mut contents = Contents::new(Spool::of(floats)?, Items::Bytes);
        contents.doubles = Some(FileDoubles::new(Spool::of(doubles.to_vec())?));
        file.buffers.push((name.part("pose"), buffer("float", 16, contents)));
    }
    let is_of_file =
        |draw: &&mut DrawSpec| draw.volume.file.as_ref().is_some_and(|it| it.value == name.value);
    for draw in file.draws.iter_mut().filter(is_of_file) {
        if samples.lanes > 1 {
            take_colours(draw, name)?;
        }
        // A draw's own `bounds` take the place of all that the file says.
        if volume.pose.is_some() && draw.volume.bounds.is_none() {
            place(draw, name, samples.sides)?;
        }
    }
    Ok(())
}

/// Fails if a draw names a volume that the scene does not have.
pub(crate) fn check_names(file: &SceneFile) -> Result<()> {
    let known = || file.volumes.iter().map(|(name, _)| name.value.as_str());
    let mut named = file.draws.iter().filter_map(|draw| draw.volume.file.as_ref());
    let Some(unknown) = named.find(|name| known().all(|it| it != name.value)) else { return Ok(()) };
    let error = Error::scene(format!("[volumes] has no `{}`", unknown.value)).at(&unknown.location);
    Err(match known().next() {
        Some(_) => error.suggesting(&unknown.value, known()),
        None => error.with_help("it names files; draw a buffer with `primitive = \"volume\"` and `scalars`"),
    })
}

/// The draw was read as if the file had scalars.
fn take_colours(draw: &mut DrawSpec, name: &Name) -> Result<()> {
    if let Some(key) = ["colours", "range", "map", "legend"].into_iter().find_map(|key| draw.key(key)) {
        let message = format!("`{}` does not go with a volume of colours", key.value);
        return Err(Error::scene(message).at(&key.location));
    }
    draw.colours =
        draw.scalars.take_if(|it| it.values.buffer.value == name.part("samples").value).map(|it| it.values);
    draw.is_srgb |= draw.key("srgb").is_none();
    Ok(())
}

/// Puts each sample at its indices, which the file's pose takes into the world.
fn place(draw: &mut DrawSpec, name: &Name, sides: [usize; 3]) -> Result<()> {
    if let Some(key) = draw.key("poses") {
        let message = format!("`{}` has a pose from its file, and takes no other", name.value);
        return Err(Error::scene(message).at(&key.location).with_help("`bounds` take that pose's place"));
    }
    draw.instances = Some(InstancesSpec::matrices(name.part("pose")));
    let location = &draw.primitive.location;
    let high = sides.map(|side| (side - 1) as f64);
    let number = |value| location.with(Expression::Constant(Value::Real(value)));
    draw.volume.bounds = Some([[0.0; 3], high].map(|corner| corner.map(number).into()));
    Ok(())
}

/// A file's numbers, in its own type and order.
struct Samples<'a> {
    bytes: &'a [u8],
    number: Number,
    stored: Stored,
    /// Along x, y and z.
    sides: [usize; 3],
    /// In samples, along each of those.
    strides: [usize; 3],
    /// 1, or a colour's 3 or 4.
    lanes: usize,
}

impl<'a> Samples<'a> {
    fn of(volume: &'a VolumeFile) -> Self {
        let (shape, number) = (volume.samples.shape(), volume.samples.number());
        let mut sides = [shape[0], shape[1], shape[2]];
        let mut strides = [shape[1] * shape[2], shape[2], 1];
        if volume.is_x_fastest {
            sides.reverse();
            strides.reverse();
        }
        let stored = Stored::named(number.name()).expect("a file's numbers have NumPy's names");
        let lanes = shape.get(3).copied().unwrap_or(1);
        Self { bytes: volume.samples.as_bytes(), number, stored, sides, strides, lanes }
    }

    fn value(&self, index: usize) -> f64 {
        self.stored.read(&self.bytes[index * self.stored.bytes..][..self.stored.bytes]).real()
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.bytes.len() / self.stored.bytes
    }

    /// Floats with x fastest. Colours run from 0 to 1, and scalars keep their doubles if floats lose anything.
    fn contents(&self) -> Result<Contents> {
        let full = self.full_colour();
        let mut contents = Contents::new(self.converted(|value| (value / full) as f32)?, Items::Bytes);
        let is_lost = |value: f64| f64::from(value as f32) != value && !value.is_nan();
        if self.lanes == 1 && self.stored.is_wide() && self.indices().any(|index| is_lost(self.value(index)))
        {
            contents.doubles = Some(FileDoubles::new(self.converted(|value| value)?));
        }
        Ok(contents)
    }

    /// The value that stands for full brightness, or 1 for scalars.
    fn full_colour(&self) -> f64 {
        let tally = || {
            let channels = self.indices().filter(|index| index % self.lanes < 3);
            ColourTally::from_iter(channels.map(|index| self.value(index) as f32))
        };
        match self.number {
            _ if self.lanes == 1 => 1.0,
            Number::Bool => 1.0,
            Number::U8 => 255.0,
            Number::U16 => tally().of_shorts().full.into(),
            Number::F16 | Number::F32 | Number::F64 => tally().of_floats().full.into(),
            _ => tally().of_integers().full.into(),
        }
    }

    fn converted<T: bytemuck::Pod + Default>(&self, convert: impl Fn(f64) -> T) -> Result<Spool> {
        let [width, height, depth] = self.sides;
        let plane = width * height * self.lanes;
        let mut spool = Spool::new((plane * depth * size_of::<T>()) as u64)?;
        let mut slab = memory::filled(T::default(), plane * SLAB.min(depth))?;
        for first in (0..depth).step_by(SLAB) {
            let planes = SLAB.min(depth - first);
            for (y, z) in (0..height).flat_map(|y| (0..planes).map(move |z| (y, z))) {
                let row = &mut slab[z * plane + y * width * self.lanes..][..width * self.lanes];
                let start = y * self.strides[1] + (first + z) * self.strides[2];
                for (x, sample) in row.chunks_exact_mut(self.lanes).enumerate() {
                    let from = (start + x * self.strides[0]) * self.lanes;
                    sample.iter_mut().zip(from..).for_each(|(to, index)| *to = convert(self.value(index)));
                }
            }
            spool.write(first * plane * size_of::<T>(), bytemuck::cast_slice(&slab[..planes * plane]))?;
        }
        Ok(spool)
    }
}
