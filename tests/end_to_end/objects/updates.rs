//! Inserting, updating, hiding and removing, in a running session.

use cugraft::{
    Attribute, Backend, Calls, ColourMap, ErrorKind, Isosurface, Lines, Mesh, Number, Points, Properties,
    Session, Source,
};
use cugraft_session::SessionInternals;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::support::*;
use crate::{
    register,
    support::{Need, Suite},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        the_world_agrees_with_a_list,
        the_count_follows_the_rows_a_number_or_an_array,
        nothing_stale_is_drawn_and_a_refusal_changes_nothing,
        a_smaller_mesh_has_its_own_range,
        paths_of_another_length_take_only_the_room_that_they_need,
        an_isosurface_follows_its_field_and_level,
        changes_compile_nothing_and_make_no_graph,
    );
    register!(suite.test(&[Need::Gpu]): only_what_has_changed_is_launched);
}

/// Each starts with a number that names an object.
#[derive(Clone, Debug)]
enum Action {
    Insert(u8, usize),
    Update(u8, usize),
    Show(u8, bool),
    Remove(u8),
    Export,
}

fn action() -> impl Strategy<Value = Action> {
    let name = || 0..6u8;
    prop_oneof![
        4 => (name(), 0..300usize).prop_map(|(name, rows)| Action::Insert(name, rows)),
        3 => (name(), 0..300usize).prop_map(|(name, rows)| Action::Update(name, rows)),
        1 => (name(), any::<bool>()).prop_map(|(name, is_visible)| Action::Show(name, is_visible)),
        3 => name().prop_map(Action::Remove),
        1 => Just(Action::Export),
    ]
}

struct Modelled {
    name: String,
    is_visible: bool,
    points: Vec<[f32; 3]>,
}

/// Does it to both. `stamp` makes its points unlike any before.
fn act(session: &mut Session, model: &mut Vec<Modelled>, action: &Action, stamp: usize) {
    let points_of = |rows| Vec::from_iter((0..rows).map(|row| [row as f32, stamp as f32, 0.0]));
    let (Action::Insert(name, _) | Action::Update(name, _) | Action::Show(name, _) | Action::Remove(name)) =
        action
    else {
        let visible = model.iter().filter(|it| it.is_visible).flat_map(|it| it.points.clone());
        return assert_eq!(session.export().unwrap().positions, Vec::from_iter(visible));
    };
    let name = name.to_string();
    let place = model.iter().position(|it| it.name == name);
    assert_eq!(session.has_object(&name), place.is_some());
    let result = match *action {
        Action::Insert(_, rows) => session.insert(&name, Points::new(points_of(rows))),
        Action::Update(_, rows) => session.update(&name, Properties::new().vertices(points_of(rows))),
        Action::Show(_, is_visible) => session.set_visible(&name, is_visible),
        _ => session.remove(&name),
    };
    match (action, place) {
        (&Action::Insert(_, rows), None) => {
            model.push(Modelled { name, is_visible: true, points: points_of(rows) })
        }
        (_, None) => return assert_eq!(result.unwrap_err().kind(), ErrorKind::NotFound),
        (&(Action::Insert(_, rows) | Action::Update(_, rows)), Some(at)) => {
            model[at].points = points_of(rows)
        }
        (&Action::Show(_, is_visible), Some(at)) => model[at].is_visible = is_visible,
        (_, Some(at)) => drop(model.remove(at)),
    }
    result.unwrap();
}

fn the_world_agrees_with_a_list(backend: Backend) {
    let session = std::cell::RefCell::new(empty(backend));
    let config =
        Config { cases: 12, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&vec(action(), 10..40), |actions| {
        let session = &mut *session.borrow_mut();
        session.object_names().iter().for_each(|name| session.remove(name).unwrap());
        let mut model = Vec::new();
        for (stamp, action) in actions.iter().chain([&Action::Export]).enumerate() {
            act(session, &mut model, action, stamp);
            assert_eq!(session.object_names(), Vec::from_iter(model.iter().map(|it| it.name.clone())));
        }
        Ok(())
    });
    result.unwrap();
}

fn the_count_follows_the_rows_a_number_or_an_array(backend: Backend) {
    let session = &mut empty(backend);
    assert_eq!(export_of(session, Points::new(Source::zeros(&[4, 3]))).positions, [[0.0; 3]; 4]);
    let new = Properties::new;
    for (change, drawn) in [
        (new().vertices(&SQUARE), 4),
        (new().vertices(&SQUARE[..3]), 3),
        (new(), 3),
        (new().count(0), 0),
        (new().array(Attribute::Count, &[2u64]), 2),
        (new().point_size(5.0), 2),
        (new().count(4), 4),
        (new().vertices(&SQUARE).array(Attribute::Count, &[1i8]), 1),
        (new().vertices(&SQUARE[..2]), 2),
    ] {
        session.update("it", change).unwrap();
        assert_eq!(session.export().unwrap().positions, SQUARE[..drawn]);
    }
}

fn nothing_stale_is_drawn_and_a_refusal_changes_nothing(backend: Backend) {
    let session = &mut empty(backend);
    let new = Properties::new;
    let nine = helix(9);
    session.insert("it", Points::new(&nine).colours(&[RED; 9])).unwrap();
    session.update("it", new().vertices(&SQUARE).colours(&[GREEN; 4])).unwrap();
    session.update("it", new().vertices(&SQUARE[..3])).unwrap();
    let before = session.export().unwrap();
    assert_eq!(before.colours.as_deref(), Some(&[GREEN; 3][..]));

    // SAFETY: it is refused before it is read.
    let elsewhere = unsafe { Source::from_raw(16, Some(99), Number::F32, &[(9, 3), (3, 1)]) }.unwrap();
    for (change, words) in [
        (new().vertices(&nine[..5]), "`colours` has 4 rows, and `vertices` has 5"),
        (new().vertices(&nine).colours(&[BLUE; 2]), "`colours` has 2 rows, and `vertices` has 9"),
        (new().colours(&[BLUE; 2]), "`colours` has 2 rows, and `vertices` has 3"),
        (new().vertices(&nine).colours(elsewhere), "cannot take `colours`: the array is on CUDA device 99"),
        (new().vertices(&nine[..2]).radius(f32::NAN), "`radius`"),
        (new().vertices(&[[1, 2]]), "made with (3,)"),
        (new().vertices(&nine[..2]).count(10), "`count` must be from 0 to 9"),
        (new().array(Attribute::Count, &[1, 2]), "`count` must be one integer"),
        (new().scalars(&[1, 2, 3]), "not both"),
        (new().scalars(&[1, 2, 3]), "put a new object in this one's place"),
        (new().point_size(2.0).radius(1.0), "put a new object in this one's place"),
        (new().faces(&HALVES), "without `faces`"),
        (new().capacity(100), "`capacity`"),
    ] {
        assert_refused(session.update("it", change), &["object `it`", words]);
    }
    assert_refused(session.insert("it", Points::new(&nine).colours(&[RED; 2])), &["`colours`"]);
    assert_eq!(session.export().unwrap(), before);

    session.insert("it", Mesh::new(&SQUARE, &[[0, 1, 2, 3]])).unwrap();
    assert_refused(session.update("it", new().faces(&[0; 12])), &["made of quads", "not (12,)"]);

    let grid = |shape: &[usize]| Source::from(helix(6)).reshaped(shape).unwrap();
    session.insert("it", Mesh::grid(grid(&[2, 3, 3])).scalars(&[0; 6])).unwrap();
    assert_refused(session.update("it", new().vertices(grid(&[3, 2, 3]))), &["`scalars` does not suit"]);
    session.update("it", new().vertices(grid(&[3, 2, 3])).scalars(&[[0; 2]; 3])).unwrap();
}

fn paths_of_another_length_take_only_the_room_that_they_need(backend: Backend) {
    let session = &mut empty(backend);
    let paths = |count, steps| Source::zeros(&[count, steps, 3]);
    let room_after = |session: &mut Session, count, steps| {
        session.update("it", Properties::new().vertices(paths(count, steps))).unwrap();
        session.object("it").unwrap().shape(Attribute::Vertices).unwrap().to_vec()
    };
    session.insert("it", Lines::paths(paths(100_000, 2))).unwrap();
    assert_eq!(room_after(session, 2, 100_000), [2, 100_000, 3]);

    session.insert("it", Lines::paths(paths(2, 2)).capacity(4)).unwrap();
    assert_eq!(room_after(session, 9, 2), [9, 2, 3]);
    assert_eq!(room_after(session, 3, 2), [9, 2, 3]);
    assert_eq!(room_after(session, 3, 5), [4, 5, 3]);

    session.insert("it", Lines::paths(paths(2, 2)).face_colours(&[RED, BLUE])).unwrap();
    session.lend("it", Attribute::FaceColours).unwrap();
    assert_eq!(room_after(session, 1, 3), [2, 3, 3], "the lent colours keep their shape");
    assert_eq!(session.export().unwrap().face_colours.unwrap(), [RED; 2]);
}

fn a_smaller_mesh_has_its_own_range(backend: Backend) {
    let session = &mut empty(backend);
    let map = ColourMap::through(&[[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]).unwrap();
    for is_lent in [false, true] {
        let large =
            Mesh::new(helix(6), &[[3, 4, 5]]).scalars(&[0, 0, 0, 0, -900, 900]).colour_map(map.clone());
        session.insert("it", large).unwrap();
        let _lent = is_lent.then(|| session.lend("it", Attribute::Vertices).unwrap());
        session
            .update("it", Properties::new().vertices(&SQUARE).faces(&HALVES).scalars(&[1, 1, 2, 2]))
            .unwrap();
        let mesh = session.export().unwrap();
        assert_eq!(mesh.colours.unwrap()[..4], [RED, RED, BLUE, BLUE]);
        assert_eq!(Vec::from_iter(mesh.positions.into_iter().filter(|it| !it[0].is_nan())), SQUARE);
    }
}

fn an_isosurface_follows_its_field_and_level(backend: Backend) {
    let session = &mut empty(backend);
    let field = |side, centre| Source::from(distances([side; 3], centre)).reshaped(&[side; 3]).unwrap();
    let ball = Isosurface::new(field(16, [0.0; 3])).level(0.5).sliders(true);
    assert_on_sphere(&export_of(session, ball), [0.0; 3], 0.5);
    session.set_param("it.level", 0.8).unwrap();
    assert_on_sphere(&session.export().unwrap(), [0.0; 3], 0.8);

    session.set_visible("it", false).unwrap();
    session.update("it", Properties::new().field(field(24, [0.2; 3])).level(0.6)).unwrap();
    assert!(session.export().unwrap().positions.is_empty());
    session.set_visible("it", true).unwrap();
    assert_on_sphere(&session.export().unwrap(), [0.2; 3], 0.6);
}

fn changes_compile_nothing_and_make_no_graph(backend: Backend) {
    let session = &mut empty(backend);
    let costs = |session: &Session| {
        let graphs = session.frames().ring.graph_cost().map(|cost| (cost.graphs, cost.instantiate));
        (session.compiled_programs(), graphs)
    };
    let change = |session: &mut Session, round: usize| {
        let side = 4 + round;
        let field = Source::from(distances([side; 3], [0.0; 3])).reshaped(&[side; 3]).unwrap();
        session.insert(&format!("level {round}"), Isosurface::new(field).level(0.7)).unwrap();
        session.insert("mesh", Mesh::new(helix(4 << round), &HALVES).smooth(true)).unwrap();
        session.update("mesh", Properties::new().vertices(helix(9 << round))).unwrap();
        session.draw().unwrap();
        session.remove(&format!("level {round}")).unwrap();
    };
    let at_start = costs(session);
    change(session, 0);
    let warm = costs(session);
    assert!(warm.0 > at_start.0);
    (1..6).for_each(|round| change(session, round));
    session.finish().unwrap();
    assert_eq!(costs(session), warm);
}

/// The CPU back end does not count the launches between frames.
fn only_what_has_changed_is_launched() {
    let session = &mut empty(Backend::Cuda);
    let field = Source::from(distances([9; 3], [0.0; 3])).reshaped(&[9; 3]).unwrap();
    session.insert("level", Isosurface::new(field).level(0.7)).unwrap();
    session.insert("mesh", Mesh::new(&SQUARE, &HALVES).smooth(true)).unwrap();
    session.insert("points", Points::new(helix(50))).unwrap();
    session.draw().unwrap();
    let calls = Calls::so_far();
    session.insert("points", Points::new(helix(40))).unwrap();
    session.update("points", Properties::new().vertices(helix(30))).unwrap();
    session.draw().unwrap();
    let calls = Calls::so_far() - calls;
    assert_eq!((calls.kernel_launches, calls.read_backs), (2, 0), "one launch for each array");
}
