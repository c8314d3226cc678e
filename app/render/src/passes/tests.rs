//! The passes of some worlds, and the barriers that follow from them.

use std::sync::{Arc, LazyLock};

use cugraft_world::{
    BufferHandle, BufferView, ColourMap, Count, Geometry, Indices, Instances, Lighting, Lines, Object, Per,
    Points, Range, Scalars, Spheres, Triangles, Vertices, World,
};

use super::{
    builder::ScheduleInput,
    hazards::{Wait, with_waits},
    pass::{Pass, Workgroups},
    programs::Programs,
    schedule::Schedule,
};
use crate::{
    addresses::{Addresses, Located},
    description::Description,
    effects::Effects,
    fit::Tracking,
    workload::WorkLimit,
};

const BUFFER: BufferHandle = BufferHandle::Stored(0);
const VIEW: BufferView = BufferView { buffer: BUFFER, words: 3 };

fn vertices(count: u32) -> Vertices {
    let len = Count::fixed(count.div_ceil(2));
    Vertices { positions: VIEW, len, indices: Indices::List(BUFFER), primitives: Count::fixed(count) }
}

fn mesh(count: u32) -> Object {
    Object::new(
        "mesh",
        Geometry::Triangles(Triangles { vertices: vertices(count), normals: None, uses_all_vertices: false }),
    )
}

fn points(count: u32) -> Object {
    Object::new(
        "points",
        Geometry::Points(Points { vertices: vertices(count), width: 1.0, is_additive: false }),
    )
}

fn glow(count: u32) -> Object {
    Object::new("glow", Geometry::Points(Points { vertices: vertices(count), width: 1.0, is_additive: true }))
}

fn spheres(count: u32) -> Object {
    Object::new("spheres", Geometry::Spheres(Spheres { vertices: vertices(count), radius: 1.0, radii: None }))
}

fn lines(count: u32) -> Object {
    Object::new("lines", Geometry::Lines(Lines { vertices: vertices(count), width: 1.0 }))
}

fn instanced(object: Object, count: u32) -> Object {
    Object {
        instances: Some(Instances {
            poses: VIEW,
            count: Count::fixed(count),
            colours: None,
            ids: None,
            worlds: None,
        }),
        ..object
    }
}

fn with_automatic_range(object: Object) -> Object {
    static MAP: LazyLock<ColourMap> = LazyLock::new(ColourMap::default);
    let map = Arc::new(MAP.clone());
    let scalars = Scalars {
        buffer: BUFFER,
        values: Default::default(),
        per: Per::Vertex,
        map,
        range: Range::Automatic,
        legend: None,
    };
    Object { scalars: Some(scalars), ..object }
}

/// A live frame of a million pixels.
struct Planned {
    description: Description,
    programs: Programs,
    schedule: Schedule,
}

impl Planned {
    fn new(objects: Vec<Object>, is_hardware: bool, has_centres: bool) -> Self {
        Self::tracked(objects, is_hardware, has_centres, Tracking::Live)
    }

    fn tracked(objects: Vec<Object>, is_hardware: bool, has_centres: bool, tracking: Tracking) -> Self {
        Self::of(World { objects, ..World::default() }, [1000; 2], is_hardware, has_centres, tracking)
    }

    fn of(world: World, size: [u32; 2], is_hardware: bool, has_centres: bool, tracking: Tracking) -> Self {
        let mut description = Description::default();
        description
            .rebuild(
                &world,
                &Default::default(),
                Addresses { buffers: &|_| Located { address: 8, strides: None }, placeholder: 8 },
                size[1],
            )
            .unwrap();
        let effects = Effects::of(&world, &description, size, false, true);
        WorkLimit { pixels: 1 << 36, is_cpu: false }.plan(&mut description, size, &effects, is_hardware);
        let programs = Programs { variants: description.variants, is_hardware, ..Programs::default() };
        let mut schedule = Schedule::default();
        let input = ScheduleInput {
            description: &description,
            programs: &programs,
            size,
            tracking,
            views: (0, 1),
            views_in_piece: 1,
            batch_views: 1,
            has_centres,
            has_bloom: false,
            effects,
            marks: None,
            has_post: false,
            joining: 0,
        };
        schedule.rebuild(input);
        Self { description, programs, schedule }
    }

    /// The passes' names. `|` is a barrier, and `||` one that waits for copies too.
    fn outline(&self) -> String {
        let mut words = Vec::new();
        for list in [&self.schedule.prepare, &self.schedule.draw] {
            for (wait, pass) in with_waits(list) {
                match wait {
                    Wait::Nothing => {}
                    Wait::Passes => words.push("|"),
                    Wait::PassesAndCopies => words.push("||"),
                }
                words.push(pass.name().to_str().unwrap());
            }
            words.push("|");
        }
        words.pop();
        words.join(" ")
    }
}

fn outline(objects: Vec<Object>) -> String {
    Planned::new(objects, false, false).outline()
}

#[test]
fn plain_worlds_have_only_the_barriers_that_they_need() {
    assert_eq!(outline(vec![]), "prepare | || shade");
    assert_eq!(outline(vec![mesh(9)]), "prepare | small triangles | large triangles || shade");
    assert_eq!(outline(vec![points(9)]), "prepare | solid points || shade");
    assert_eq!(outline(vec![glow(9)]), "prepare | additive points || shade");
    assert_eq!(outline(vec![spheres(9)]), "prepare | spheres || shade");
}

#[test]
fn passes_that_only_accumulate_run_together() {
    assert_eq!(
        outline(vec![glow(9), points(9), spheres(1_000_000), lines(9), mesh(9)]),
        "prepare | measure small triangles small triangles | spheres large triangles solid points \
         | additive points || shade"
    );
}

#[test]
fn a_pass_waits_for_what_it_reads_and_for_the_readers_of_what_it_writes() {
    assert_eq!(outline(vec![spheres(1_000_000)]), "prepare | measure | spheres || shade");
    assert_eq!(
        outline(vec![points(7_000_000)]),
        "prepare | solid points | farthest depths | solid points | farthest depths | solid points || shade"
    );
    assert_eq!(
        Planned::new(vec![points(9)], false, true).outline(),
        "prepare | solid points || outputs | solid points || shade"
    );
    assert_eq!(
        Planned::new(vec![glow(9), mesh(9)], true, false).outline(),
        "prepare | survey hardware rasteriser | additive points || shade"
    );
}

#[test]
fn an_automatic_range_costs_a_barrier_only_before_additive_points() {
    assert_eq!(
        outline(vec![with_automatic_range(points(9))]),
        "prepare | scalar range solid points || shade"
    );
    assert_eq!(
        outline(vec![with_automatic_range(glow(9))]),
        "prepare | scalar range | additive points || shade"
    );
}

#[test]
fn occlusion_and_shadows_have_passes_only_where_they_can_show() {
    let outline = |objects, shadows, is_hardware| {
        let lighting = Lighting { has_occlusion: true, shadows: Some(shadows), ..Lighting::default() };
        let world = World { objects, lighting, ..World::default() };
        Planned::of(world, [1000; 2], is_hardware, false, Tracking::Live).outline()
    };
    assert_eq!(outline(vec![spheres(9)], false, false), "prepare | spheres | distances | occlusion || shade");
    assert_eq!(outline(vec![glow(9)], true, false), "prepare | additive points || shade");
    assert_eq!(outline(vec![lines(9)], false, false), "prepare | small triangles | large triangles || shade");
    assert_eq!(
        outline(vec![spheres(9)], true, true),
        "prepare | survey hardware rasteriser | distances | aim light | clear | spheres | clear | spheres \
         | occlusion || shade"
    );
}

#[test]
fn a_large_picture_has_its_transparent_layers_in_bands() {
    let mut glass = points(9);
    glass.material.opacity = 0.5;
    let outline = |size| {
        let world = World { objects: vec![glass.clone(), spheres(9)], ..World::default() };
        Planned::of(world, size, false, false, Tracking::Live).outline()
    };
    let band = "| clear | solid points | clear | solid points | blend ";
    assert_eq!(outline([1920, 1080]), format!("prepare | spheres {band}|| shade"));
    assert_eq!(outline([2048, 2048]), format!("prepare | spheres {band}{band}|| shade"));
}

#[test]
fn many_instances_of_a_small_mesh_have_a_workgroup_each() {
    assert_eq!(
        outline(vec![instanced(mesh(1000), 100_000)]),
        "prepare | survey instanced triangles | large triangles || shade"
    );
}

#[test]
fn a_captured_frame_is_surveyed_first_and_again_if_it_may_have_outliers() {
    let outline = |count| Planned::tracked(vec![points(count)], false, false, Tracking::BySurvey).outline();
    assert_eq!(outline(9), "prepare | survey | refit | solid points || shade");
    assert_eq!(outline(9000), "prepare | survey | refit | survey | refit | solid points || shade");
}

#[test]
fn the_most_objects_take_a_few_dispatches_and_share_their_colour_maps() {
    let objects = (0..World::MAX_OBJECTS as u32).map(|index| with_automatic_range(mesh(1 + index % 1000)));
    let Planned { description, schedule, .. } = Planned::new(objects.collect(), false, false);
    assert!(description.map_entries.len() == ColourMap::default().table().len());
    assert!(schedule.prepare.len() + schedule.draw.len() < 20);

    let mut visits = vec![0; World::MAX_OBJECTS];
    for pass in schedule.draw.iter().filter(|pass| pass.name() == c"small triangles") {
        let Pass::Compute(dispatch) = pass else { panic!("{pass:?}") };
        let Workgroups::Direct([_, _, members]) = dispatch.workgroups else { panic!("{pass:?}") };
        assert!(dispatch.arguments.is_batched && members <= 65_535);
        for &draw in &schedule.batches()[dispatch.arguments.draw as usize..][..members as usize] {
            visits[draw as usize] += 1;
        }
    }
    assert!(visits.iter().all(|&count| count == 1));
}

#[test]
fn no_count_needs_a_pipeline_that_its_kind_did_not_compile() {
    let kinds = [mesh, points, glow, spheres, lines];
    let instances = |object, count| if count == 0 { object } else { instanced(object, count) };
    for (kind, is_hardware) in kinds.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        for (count, copies, instance_count) in [(1, 1, 0), (9_000_000, 20, 0), (1, 1, 1), (500, 1, 100_000)] {
            let compiled = Planned::new(vec![instances(kind(0), instance_count)], is_hardware, false);
            let compiled = compiled.programs.all();
            let object = with_automatic_range(instances(kind(count), instance_count));
            let Planned { schedule, .. } =
                Planned::tracked(vec![object; copies], is_hardware, false, Tracking::BySurvey);
            for pass in schedule.prepare.iter().chain(&schedule.draw) {
                let Pass::Compute(dispatch) = pass else { continue };
                assert!(compiled.contains(&dispatch.program), "{pass:?}");
            }
        }
    }
}

#[test]
fn too_many_shapes_are_an_error_that_names_the_object() {
    let world = World { objects: vec![points(9), instanced(lines(u32::MAX), u32::MAX)], ..World::default() };
    let addresses = Addresses { buffers: &|_| Located { address: 8, strides: None }, placeholder: 8 };
    let error = Description::default().rebuild(&world, &Default::default(), addresses, 100).unwrap_err();
    assert!(error.message().contains("`lines`"), "{error}");
}
