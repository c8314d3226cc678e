//! One picture from the geometry of several processes.
//!
//! They agree on a local space, survey their own parts, and agree on the bounds and the scalars' ranges. Each then
//! offers its samples' depths, shades the samples that it has won, and finishes the picture from the sum of
//! everyone's colours. So only samples travel, and every process gets the same picture.

use std::collections::{BTreeMap, HashMap};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::Number;
use cugraft_interop::vulkan::Place;
use cugraft_render::{
    device::Memory,
    request::{Join, Outputs, Request},
    space::LocalSpace,
};
use cugraft_shaders::{HULL_WORDS, JOIN_FINISH, JOIN_OFFER, JOIN_SHADE, JOIN_SURVEY, SHARE_WORDS};
use cugraft_world::{Geometry, Object, OffsetScale, Points, Range, World};

use super::{
    capture_options::CaptureOptions,
    device_pictures::{Capture, DevicePictures},
};
use crate::{
    arrays::{DeviceArray, DevicePicture},
    frames::{Advance, Agreement, FrameLoop},
    objects::Objects,
};

/// What one process tells the others: lists of numbers, by name.
pub type Statement = BTreeMap<String, Vec<f64>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Max,
    Sum,
}

/// The processes that draw one picture. They all make the same calls, in the same order. `None` is a failure, which
/// the group keeps for its owner.
pub trait Group {
    /// This process's number, from 0.
    fn rank(&self) -> u32;
    /// Returns every process's statement, by rank.
    fn gather(&mut self, own: Statement) -> Option<Vec<Statement>>;
    /// Replaces each number with the reduction of all the processes'. That has happened when it returns.
    fn reduce(&mut self, array: DeviceArray, reduction: Reduction) -> Option<()>;
    /// Gives each row of the arrays the values of the process whose key for that row is greatest. No two are equal.
    fn select(&mut self, keys: DeviceArray, arrays: Vec<DeviceArray>) -> Option<()>;
}

/// It changes the ranges and the points' widths of the session's world, so those objects serve this picture alone.
pub(crate) fn capture(
    pictures: &mut DevicePictures,
    capture: Capture,
    group: &mut dyn Group,
) -> Result<DevicePicture> {
    if capture.frames.device().vulkan().is_some() || capture.frames.simulation.is_some() {
        return Err(Error::input("a group's picture needs the `cuda` rasteriser, and no scene"));
    }
    let world = &capture.frames.world;
    let is_transparent = |object: &Object| {
        object.material.is_transparent()
            && !matches!(object.geometry, Geometry::Points(Points { is_additive: true, .. }))
    };
    if world.lighting.has_shadows() || world.lighting.has_ground || world.visible().any(is_transparent) {
        return Err(Error::input("a group's picture cannot have shadows, a ground or transparent objects"));
    }
    if world.visible().any(|object| object.geometry.is_medium()) {
        return Err(Error::input("a group's picture cannot have volumes or splats"));
    }
    if world.visible().any(|object| object.labels.is_some()) {
        return Err(Error::input("a group's picture cannot have labels"));
    }
    let Capture { frames, transfers, options } = capture;
    let picture = join(pictures, Capture { frames, transfers, options }, group);
    frames.agreement = None;
    picture
}

fn join(pictures: &mut DevicePictures, mut capture: Capture, group: &mut dyn Group) -> Result<DevicePicture> {
    agree_on_view(&mut capture, group)?;
    compare_colour_scales(&mut capture, group)?;
    let blocks = pictures.blocks(&mut capture)?;
    let all_outputs = capture.request(&blocks);
    let colours_only =
        Request { outputs: Outputs { depths: 0, normals: 0, ids: 0, ..all_outputs.outputs }, ..all_outputs };
    let pixels = capture.pixels_in_view() as usize * capture.views() as usize;
    let samples = if all_outputs.has_one_sample { pixels } else { 4 * pixels };
    let keys = pictures.take(capture.frames, 8 * samples)?;
    let shares = pictures.take(capture.frames, 4 * SHARE_WORDS as usize * pixels)?;
    let mut hull = Memory::new(capture.frames.device(), 4 * u64::from(HULL_WORDS), Place::Host)?;
    let mut join = Join {
        rank: group.rank(),
        keys: keys.address(),
        shares: shares.address(),
        hull: hull.address(),
        ..Join::default()
    };
    let stage =
        |request: Request, joining, join: Join| Request { join: Some(Join { joining, ..join }), ..request };
    let run = |capture: &mut Capture, request| {
        capture.run(request, Advance::Hold, true, |frames, advance| {
            frames.draw_and_post(advance, |it| it.submit())
        })
    };
    let reduce = |capture: &mut Capture, group: &mut dyn Group, block, number: Number, reduction| {
        let block: cugraft_interop::Block = block;
        let shape = vec![block.bytes() / number.bytes()];
        group
            .reduce(
                DeviceArray::new(
                    block,
                    (number, shape),
                    capture.frames.ring.mark()?,
                    &capture.transfers.on_host,
                ),
                reduction,
            )
            .ok_or_else(group_failed)
    };

    run(&mut capture, stage(colours_only, JOIN_SURVEY, join))?;
    join.has_surface = agree_on_survey(capture.frames, bytemuck::cast_slice_mut(hull.mapped()), group)?;
    run(&mut capture, stage(all_outputs, JOIN_OFFER, join))?;
    let ready = capture.frames.ring.mark()?;
    let array = |block, number, shape| {
        DeviceArray::new(block, (number, shape), ready.clone(), &capture.transfers.on_host)
    };
    let centres = blocks.centres().map(|(block, (number, count))| array(block, number, vec![pixels, count]));
    let centres = Vec::from_iter(centres);
    if !centres.is_empty() {
        group.select(array(shares.clone(), Number::I64, vec![pixels]), centres).ok_or_else(group_failed)?;
    }
    reduce(&mut capture, group, keys.clone(), Number::I64, Reduction::Max)?;
    run(&mut capture, stage(colours_only, JOIN_SHADE, join))?;
    reduce(&mut capture, group, shares.clone(), Number::F32, Reduction::Sum)?;
    let Capture { frames, transfers, options } = capture;
    let finishing = Capture { frames, transfers, options };
    let picture = pictures.draw(finishing, blocks, stage(colours_only, JOIN_FINISH, join), Advance::Hold);
    // The frame reads the hull, the keys and the shares.
    frames.ring.finish()?;
    picture
}

/// Whether an object's range is given, and its ends.
fn given_range(object: &Object) -> [f64; 3] {
    match object.scalars.as_ref().map(|it| it.range) {
        Some(Range::Given([low, high])) => [1.0, low, high],
        _ => [0.0; 3],
    }
}

fn group_failed() -> Error {
    Error::device("the group of processes has failed")
}

/// Takes the local space of the process with the most geometry, and refuses processes that differ in their views.
fn agree_on_view(capture: &mut Capture, group: &mut dyn Group) -> Result<()> {
    let views = capture.views();
    let CaptureOptions { with_depth, with_normals, with_ids, antialias, .. } = *capture.options;
    let frames = &mut *capture.frames;
    frames.derive_now()?;
    frames.world.camera = frames.objects.view.choose_camera(&frames.world, true);
    let OffsetScale { offset: [x, y, z], scale } = *LocalSpace::of(&frames.world).coordinates();
    let spaces = group
        .gather([("space".into(), vec![LocalSpace::weight(&frames.world), x, y, z, scale])].into())
        .ok_or_else(group_failed)?;
    let spaces =
        spaces.iter().filter_map(|statement| <[f64; 5]>::try_from(&statement.get("space")?[..]).ok());
    let [_, x, y, z, scale] = spaces.max_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or([0.0, x, y, z, scale]);
    let space = LocalSpace::with(OffsetScale { offset: [x, y, z], scale });
    frames.agreement = Some(Agreement { space, ranges: HashMap::new() });

    let (view, _) = frames.update_world(Advance::Hold)?;
    frames.ring.finish()?;
    let Objects { view: choices, store, .. } = &frames.objects;
    // SAFETY: the ring has finished.
    let cameras = choices.batch.as_ref().map(|batch| unsafe { batch.read_numbers(store) }).transpose()?;
    let World { lighting, up, clip_planes, .. } = &frames.world;
    let words = |words: &[u32]| Vec::from_iter(words.iter().copied().map(f64::from));
    let background = lighting.background.into_iter().flatten().map(f64::from);
    let own = Statement::from([
        ("`size`".into(), words(&frames.size())),
        ("`antialias`".into(), words(&[antialias.into()])),
        ("`outputs`".into(), words(&[with_depth, with_normals, with_ids].map(u32::from))),
        (
            "names of objects".into(),
            frames.world.objects.iter().flat_map(|it| it.name.bytes().chain([0])).map(f64::from).collect(),
        ),
        ("`range` of each object".into(), frames.world.objects.iter().flat_map(given_range).collect()),
        (
            "`title` and `axes`".into(),
            format!("{:?}", (&frames.world.title, &frames.world.axes)).bytes().map(f64::from).collect(),
        ),
        ("`occlusion`".into(), words(&[lighting.has_occlusion.into()])),
        (
            "`clip`".into(),
            clip_planes.iter().flat_map(|plane| [plane.point, plane.normal]).flatten().collect(),
        ),
        ("number of cameras".into(), words(&[views])),
        ("cameras".into(), words(&cameras.unwrap_or_default())),
        (
            "`up`, `sky` and `background`".into(),
            words(&[*up as u32, lighting.sky as u32, lighting.is_background_transparent.into()])
                .into_iter()
                .chain(background)
                .collect(),
        ),
        ("camera, legends and number of coordinates".into(), words(bytemuck::cast_slice(&[view.view]))),
    ]);
    let all = group.gather(own).ok_or_else(group_failed)?;
    for (rank, statement) in all.iter().enumerate() {
        if let Some((what, _)) = all[0].iter().find(|(what, value)| statement.get(*what) != Some(value)) {
            return Err(Error::input(format!(
                "every rank needs the same {what}, and ranks 0 and {rank} differ"
            )));
        }
    }
    Ok(())
}

/// Refuses float colours whose parts seem to run to different values. The ring has finished.
fn compare_colour_scales(capture: &mut Capture, group: &mut dyn Group) -> Result<()> {
    let mut own = Statement::new();
    for (object, buffer) in capture.frames.objects.float_colours() {
        let converter = capture.transfers.colour_converter(&capture.frames.context, &capture.frames.ring)?;
        // SAFETY: the ring has finished.
        own.extend(unsafe { converter.top_of_scale(buffer) }?.map(|top| (object.to_owned(), vec![top])));
    }
    let all = group.gather(own).ok_or_else(group_failed)?;
    let mut first = HashMap::new();
    for (rank, statement) in all.iter().enumerate() {
        for (object, top) in statement {
            let (first_rank, first_top) = *first.entry(object).or_insert((rank, top));
            if top != first_top {
                return Err(Error::input(format!(
                    "the float colours of `{object}` seem to run to {} in rank {first_rank}, and to {} in rank {rank}",
                    first_top[0], top[0]
                ))
                .with_help("give them from 0 to 1, or as bytes"));
            }
        }
    }
    Ok(())
}

/// Widens `hull` and the automatic ranges to those of all the processes, and sizes points by their whole number.
/// Objects are matched by name. Returns whether any process has a surface.
fn agree_on_survey(frames: &mut FrameLoop, hull: &mut [f32], group: &mut dyn Group) -> Result<bool> {
    let found = frames.findings(u64::MAX);
    let counts = frames.objects.default_sized_points(&frames.world);
    let mut own = Statement::from([
        ("hull".into(), hull.iter().copied().map(f64::from).collect()),
        ("surface".into(), vec![frames.renderer.has_surface().into()]),
    ]);
    for (object, count) in frames.world.objects.iter().zip(&counts) {
        let name = &object.name;
        let range = found.as_ref().and_then(|found| found.range(name));
        own.extend(range.map(|[low, high]| (format!("range {name}"), vec![-low, high])));
        own.extend(count.map(|count| (format!("points {name}"), vec![count as f64])));
    }
    let all = group.gather(own).ok_or_else(group_failed)?;
    let numbers = |key: &str, index: usize| {
        Vec::from_iter(all.iter().filter_map(|it| it.get(key)?.get(index).copied()))
    };
    let max = |key: &str, index| numbers(key, index).into_iter().reduce(f64::max);

    for (index, support) in hull.iter_mut().enumerate() {
        *support = max("hull", index).map_or(*support, |it| it as f32);
    }
    let ranges = &mut frames.agreement.as_mut().expect("the view is agreed first").ranges;
    for (object, count) in frames.world.objects.iter_mut().zip(counts) {
        let range = format!("range {}", object.name);
        if let Some(scalars) = object.scalars.as_mut().filter(|it| it.range == Range::Automatic)
            && let Some((low, high)) = max(&range, 0).zip(max(&range, 1))
        {
            ranges.insert(object.name.clone(), [-low, high]);
            // A given range with equal ends would split the colours there.
            if -low != high {
                scalars.range = Range::Given([-low, high]);
            }
        }
        if let (Geometry::Points(points), Some(_)) = (&mut object.geometry, count) {
            points.width = Points::default_width(
                numbers(&format!("points {}", object.name), 0).iter().sum::<f64>() as u64,
            );
        }
    }
    Ok(max("surface", 0) == Some(1.0))
}
