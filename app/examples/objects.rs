//! Several objects in one picture: a swarm that circles a ball, above rippling water.
//!
//! It opens a window, or with a path saves a picture: `cargo run --release --example objects -- swarm.png`.

use std::f32::consts::TAU;

use cugraft::{
    Camera, ColourMap, Isosurface, Lines, Mesh, Options, Properties, Result, Session, Source, Window,
    parse_colour,
};

const DARTS: usize = 300;
const DART: [[f32; 3]; 4] = [[0.0, 0.0, -0.15], [0.05, 0.0, 0.05], [-0.05, 0.0, 0.05], [0.0, 0.05, 0.05]];
const DART_FACES: [[u32; 3]; 4] = [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]];

/// The samples along each side of the water and of the field.
const SIDE: usize = 64;

fn main() -> Result<()> {
    if let Some(path) = std::env::args_os().nth(1) {
        let mut session = Session::empty(&Options::default())?;
        populate(&mut session)?;
        return session.render()?.save_png(path);
    }
    let mut window = Window::empty(&Options::default())?;
    populate(window.session())?;
    while window.draw()? {
        let session = window.session();
        let time = session.frame() as f32 / 60.0;
        session.update("swarm", Properties::new().poses(poses(time)))?;
        session.update("water", Properties::new().vertices(water(time)))?;
    }
    Ok(())
}

fn populate(session: &mut Session) -> Result<()> {
    let radii = Vec::from_iter((0..DARTS).map(orbit_radius));
    let swarm = Mesh::new(&DART, &DART_FACES).poses(poses(0.0)).instance_scalars(&radii);
    session.insert("swarm", swarm.colour_map(ColourMap::named("plasma")?))?;
    session.insert("water", Mesh::grid(water(0.0)).colour(parse_colour("steelblue")?).roughness(0.1))?;
    session.insert("ball", Isosurface::new(bumpy_ball()?).level(0.7).colour([0.9; 3]).sliders(true))?;
    let ring =
        (0..=100).map(|step| TAU * step as f32 / 100.0).map(|it| [2.4 * it.cos(), 0.0, 2.4 * it.sin()]);
    session.insert("ring", Lines::paths(Vec::from_iter(ring)).colour([1.0; 3]))?;
    session.set_camera(Some(Camera::look_at([0.0, 2.5, 6.0], [0.0, -0.3, 0.0])))
}

/// From -1 to 1.
fn coordinate(sample: usize) -> f32 {
    2.0 * sample as f32 / (SIDE - 1) as f32 - 1.0
}

fn orbit_radius(dart: usize) -> f32 {
    1.2 + dart as f32 / DARTS as f32
}

/// For each dart, a position and a quaternion that turns it along its orbit.
fn poses(time: f32) -> Vec<[f32; 7]> {
    let pose = |dart: usize| {
        let radius = orbit_radius(dart);
        let angle = 2.4 * dart as f32 + time / radius;
        let height = 0.3 * (1.7 * dart as f32).sin();
        let (sine, cosine) = (angle / 2.0).sin_cos();
        [radius * angle.cos(), height, -radius * angle.sin(), 0.0, sine, 0.0, cosine]
    };
    (0..DARTS).map(pose).collect()
}

fn water(time: f32) -> Vec<[[f32; 3]; SIDE]> {
    let vertex = |x: f32, z: f32| [3.0 * x, 0.05 * (15.0 * x.hypot(z) - 3.0 * time).sin() - 1.0, 3.0 * z];
    (0..SIDE).map(|row| std::array::from_fn(|column| vertex(coordinate(column), coordinate(row)))).collect()
}

fn bumpy_ball() -> Result<Source<'static>> {
    let sample = |index: usize| {
        let [x, y, z] = [index / (SIDE * SIDE), index / SIDE % SIDE, index % SIDE].map(coordinate);
        x.hypot(y).hypot(z) + 0.08 * (9.0 * x).sin() * (9.0 * y).sin() * (9.0 * z).sin()
    };
    Source::from(Vec::from_iter((0..SIDE.pow(3)).map(sample))).reshaped(&[SIDE; 3])
}
