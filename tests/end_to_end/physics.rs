//! The scenes of bodies, grains, fluid, smoke and birds, against laws of physics and sums done on the host.

use cugraft::{Backend, Mouse, Session};
use glam::{DVec3, Mat4, Vec3, Vec4};

use crate::{
    register,
    support::{Suite, options, scene_with, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        gravity_keeps_energy_and_both_momenta,
        grains_feel_every_neighbour_and_keep_momentum,
        stirred_fluid_takes_the_mouses_momentum_and_keeps_its_volume,
        smoky_air_keeps_its_volume_and_goes_round_the_ball,
        birds_see_every_neighbour_and_no_other_bird,
        birds_align_by_themselves_and_bank_into_turns,
        birds_flee_the_mouse,
    );
}

fn start(name: &str, settings: &str, backend: Backend) -> Session {
    Session::new(&scene_with(name, settings), &options(backend)).unwrap()
}

fn vectors(session: &mut Session, name: &str) -> Vec<Vec4> {
    values::<[f32; 4]>(session, name).into_iter().map(Vec4::from).collect()
}

/// The count is no multiple of the tile, and the run passes the galaxies' closest approach.
fn gravity_keeps_energy_and_both_momenta(backend: Backend) {
    let mut session = start("nbody", "half=150 tile=64", backend);
    let mut totals_after = |frames| {
        (0..frames).for_each(|_| session.step().unwrap());
        let (bodies, velocities) = (vectors(&mut session, "bodies"), vectors(&mut session, "velocities"));
        let all: Vec<_> = bodies
            .iter()
            .zip(velocities)
            .map(|(p, v)| (f64::from(p.w), p.truncate().as_dvec3(), v.truncate().as_dvec3()))
            .collect();
        let depth = |i: usize| {
            all[..i]
                .iter()
                .map(|other| other.0 / (other.1.distance_squared(all[i].1) + 0.06 * 0.06).sqrt())
                .sum::<f64>()
        };
        let energy: f64 = all
            .iter()
            .enumerate()
            .map(|(i, (mass, _, v))| mass * (0.5 * v.length_squared() - depth(i)))
            .sum();
        (
            energy,
            all.iter().map(|(mass, _, v)| mass * v).sum::<DVec3>(),
            all.iter().map(|(mass, p, v)| mass * p.cross(*v)).sum::<DVec3>(),
        )
    };
    let (first, last) = (totals_after(1), totals_after(499));
    eprintln!("nbody on {backend:?}: {first:?}, then {last:?}");
    assert!(
        (last.0 / first.0 - 1.0).abs() < 1e-3
            && first.1.distance(last.1) < 1e-4
            && first.2.distance(last.2) < 1e-4
    );
    assert!((session.plotted("energy").unwrap()[499].1 / last.0 - 1.0).abs() < 1e-5);
    let kinetic = session.plotted("kinetic").unwrap();
    assert!(kinetic.iter().any(|it| it.1 > 1.5 * kinetic[0].1), "the galaxies must fall together");
}

fn grains_feel_every_neighbour_and_keep_momentum(backend: Backend) {
    let (substep, radius) = (1.0 / 60.0, 1.0 / 18.0);
    let mut session = start("collisions", "side=9 substeps=1 friction=0 ball=0 gravity=0,-0.5,0", backend);
    (0..90).for_each(|_| session.step().unwrap());
    let (positions, before) = (vectors(&mut session, "positions"), vectors(&mut session, "velocities"));
    assert!(
        positions.iter().all(|p| p.truncate().abs().max_element() <= 1.0 - radius + 1e-6),
        "the walls hold"
    );
    session
        .set_param("walls", 0.0)
        .and_then(|()| session.set_param("gravity.y", 0.0))
        .and_then(|()| session.step())
        .unwrap();
    let (after, mut contacts) = (vectors(&mut session, "velocities"), 0);
    // Every pair, with no grid.
    for (i, own) in positions.iter().enumerate() {
        let mut force = Vec3::ZERO;
        for (j, other) in positions
            .iter()
            .enumerate()
            .filter(|(j, other)| *j != i && other.truncate().distance(own.truncate()) < 2.0 * radius)
        {
            let (normal, distance) = (own - other).truncate().normalize_and_length();
            force += normal
                * (0.2 * 3600.0 * (2.0 * radius - distance)
                    - 6.0 * (before[i] - before[j]).truncate().dot(normal))
                .max(0.0);
            contacts += 1;
        }
        assert!((after[i] - before[i]).truncate().abs_diff_eq(force * substep, 1e-5), "grain {i}");
    }
    assert!(contacts > positions.len(), "only {contacts} contacts");
    session.set_param("friction", 0.5).unwrap();
    (0..20).for_each(|_| session.step().unwrap());
    let momentum = |velocities: &[Vec4]| velocities.iter().map(|v| v.truncate().as_dvec3()).sum::<DVec3>();
    assert!(momentum(&before).distance(momentum(&vectors(&mut session, "velocities"))) < 1e-4);
}

fn stirred_fluid_takes_the_mouses_momentum_and_keeps_its_volume(backend: Backend) {
    const WIDTH: usize = 64;
    const HEIGHT: usize = 36;
    let mut session = start("fluid", "detail=2 fine=1 sweeps=100 jets=0 swirl=0 drag=0 brush=10", backend);
    for mouse in [Mouse::at(0.5, 0.5), Mouse::at(0.51, 0.5).left()] {
        session.set_mouse(mouse);
        session.step().unwrap();
    }
    // A Gaussian of radius r has the area πr², and pressure moves momentum about without adding any.
    let (wanted, all) = (
        0.01 * WIDTH as f32 * 60.0 * std::f32::consts::PI * 3.6 * 3.6,
        values::<[f32; 2]>(&mut session, "velocity"),
    );
    let momentum: glam::Vec2 = all.into_iter().map(glam::Vec2::from).sum();
    assert!(momentum.abs_diff_eq([wanted, 0.0].into(), 1e-3 * wanted), "{momentum}, not {wanted}");
    session.set_mouse(Mouse::at(0.51, 0.5));
    (0..30).for_each(|_| session.step().unwrap());
    let velocity = values::<[f32; 2]>(&mut session, "velocity");
    let outflow = |i: usize| {
        velocity[i / WIDTH * WIDTH + (i + 1) % WIDTH][0] - velocity[i][0]
            + velocity[(i + WIDTH) % (WIDTH * HEIGHT)][1]
            - velocity[i][1]
    };
    let (most_outflow, fastest) = (
        (0..velocity.len()).map(outflow).fold(0.0, |a, b| b.abs().max(a)),
        velocity.iter().map(|v| v[0]).fold(0.0, f32::max),
    );
    assert!(fastest > 5.0 && most_outflow < 1e-4 * fastest, "{most_outflow} of {fastest}");
    let energy = session.plotted("kinetic_energy").unwrap();
    assert!(energy[1..].windows(2).all(|it| it[1].1 < it[0].1), "left alone, it can only lose energy");
}

/// The `flock` scene's `Bird`.
#[derive(Clone, Copy)]
struct Bird {
    position: Vec3,
    velocity: Vec3,
    fear: f32,
}

/// The last is the falcon.
fn birds(session: &mut Session) -> Vec<Bird> {
    let bird = |words: [f32; 11]| Bird {
        position: Vec3::from_slice(&words),
        velocity: Vec3::from_slice(&words[3..]),
        fear: words[9],
    };
    values(session, "birds").into_iter().map(bird).collect()
}

/// A thousand birds see 8 metres.
const SIGHT: f32 = 8.0;

fn flock_after(frames: u32, settings: &str, backend: Backend) -> Session {
    let mut session = start("flock", &format!("n=1000 columns=2 rows=2 {settings}"), backend);
    (0..frames).for_each(|_| session.step().unwrap());
    session
}

/// With two bits the grid repeats every four cells, so distant birds share each cell.
fn birds_see_every_neighbour_and_no_other_bird(backend: Backend) {
    for bits in [2, 5] {
        let mut session = flock_after(40, &format!("bits={bits} falcon=30"), backend);
        let birds = birds(&mut session);
        assert!(birds.iter().any(|bird| bird.fear > 0.1));
        session.step().unwrap();
        let mut pairs = 0;
        // Every pair, with no grid.
        for (i, found) in values::<[f32; 11]>(&mut session, "neighbours").into_iter().enumerate() {
            let mut wanted = [0.0; 11];
            for (j, other) in birds.iter().enumerate() {
                let offset = other.position - birds[i].position;
                if j == i || offset.length() >= SIGHT {
                    continue;
                }
                let weight = 1.0 - offset.length_squared() / (SIGHT * SIGHT);
                let crowding = -offset.normalize() * weight * weight;
                let vectors = [offset, other.velocity, crowding].map(<[f32; 3]>::from);
                let terms = [&[1.0], vectors.as_flattened(), &[other.fear]].concat();
                wanted.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
                pairs += 1;
            }
            let is_close = found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-3);
            assert!(is_close, "bird {i} with {bits} bits: {found:?}, not {wanted:?}");
        }
        assert!(pairs > 5 * birds.len(), "only {pairs} pairs");
    }
}

fn birds_align_by_themselves_and_bank_into_turns(backend: Backend) {
    let [free, aligned] = [0, 1].map(|alignment| {
        let settings = format!("formation=0 falcon=0 alignment={alignment}");
        let birds = birds(&mut flock_after(60, &settings, backend));
        let pairs = birds.iter().flat_map(|a| birds.iter().map(move |b| (a, b)));
        let near = pairs.filter(|(a, b)| a.position.distance(b.position) < SIGHT);
        let differences: Vec<_> = near.map(|(a, b)| a.velocity.distance(b.velocity)).collect();
        differences.iter().sum::<f32>() / differences.len() as f32
    });
    assert!(aligned < 0.6 * free, "neighbours' velocities differ by {aligned}, and unaligned by {free}");

    let mut session = flock_after(60, "falcon=0", backend);
    let before = birds(&mut session);
    session.step().unwrap();
    let bodies = values::<[f32; 16]>(&mut session, "bodies");
    let mut turning = 0;
    let mut banking = 0;
    for ((before, after), body) in before.iter().zip(birds(&mut session)).zip(bodies).take(999) {
        let pose = Mat4::from_cols_array(&body).transpose();
        assert_eq!(pose.transform_point3(Vec3::ZERO), after.position);
        assert!(pose.z_axis.truncate().normalize().abs_diff_eq(after.velocity.normalize(), 1e-5));
        let left = Vec3::Y.cross(after.velocity).normalize();
        let sideways = 60.0 * (after.velocity - before.velocity).dot(left);
        if sideways.abs() > 2.0 {
            turning += 1;
            banking += usize::from(pose.y_axis.truncate().dot(left) * sideways > 0.0);
        }
    }
    assert!(turning > 300 && 10 * banking > 9 * turning, "{banking} of {turning} turning birds bank");
}

fn birds_flee_the_mouse(backend: Backend) {
    let [calm, scared] = [Mouse::at(0.5, 0.6), Mouse::at(0.5, 0.6).right()].map(|mouse| {
        let mut session = flock_after(0, "falcon=0", backend);
        session.set_mouse(mouse);
        (0..20).for_each(|_| session.step().unwrap());
        birds(&mut session).iter().filter(|bird| bird.fear > 0.1).count()
    });
    assert!(
        calm == 0 && scared > 10,
        "{calm} birds are afraid with the button up, and {scared} with it down"
    );
}

fn smoky_air_keeps_its_volume_and_goes_round_the_ball(backend: Backend) {
    const N: usize = 32;
    const RADIUS: f32 = 0.2;
    let ball = Vec3::new(-0.42, 0.27, 0.03);
    let scene = scene_with("smoke", "detail=2 radius=0.2 jets=1.5 tolerance=0.02");
    let mut session = Session::new(&scene, &options(backend).fps(30.0)).unwrap();
    (0..30).for_each(|_| session.step().unwrap());
    let velocity = values::<f32>(&mut session, "velocity");
    let density = values::<f32>(&mut session, "density");
    let speed =
        |[x, y, z]: [usize; 3], axis: usize| velocity[((axis * (N + 1) + z) * (N + 1) + y) * (2 * N + 1) + x];
    let mut worst = 0f32;
    let mut touching = 0;
    let mut through_sides = 0.0;
    for (index, &smoke) in density.iter().enumerate() {
        let cell = [index % (2 * N), index / (2 * N) % N, index / (2 * N * N)];
        let centre = (Vec3::from(cell.map(|it| it as f32)) + 0.5) / N as f32 - Vec3::new(1.0, 0.0, 0.5);
        let cells_from_ball = (centre.distance(ball) - RADIUS) * N as f32;
        let mut outflow = 0.0;
        for (axis, side) in [2 * N, N, N].into_iter().enumerate() {
            let mut next = cell;
            next[axis] += 1;
            outflow += speed(next, axis) - speed(cell, axis);
            through_sides += if next[axis] == side { speed(next, axis) } else { 0.0 };
            through_sides -= if cell[axis] == 0 { speed(cell, axis) } else { 0.0 };
            assert!(cells_from_ball > -1.0 || speed(cell, axis) == 0.0, "air moves in the ball at {cell:?}");
        }
        assert!(cell[1] > 0 || speed(cell, 1) == 0.0, "air goes through the floor");
        assert!(cells_from_ball > -0.01 || smoke == 0.0, "there is smoke in the ball at {cell:?}");
        touching += usize::from(cells_from_ball < 1.0 && smoke > 0.02);
        if cells_from_ball > 1.0 {
            worst = worst.max(outflow.abs() * N as f32);
        }
    }
    let cycles = Vec::from_iter(session.plotted("cycles").unwrap().iter().map(|it| it.1));
    eprintln!(
        "smoke on {backend:?}: divergence {worst}, net flow {through_sides}, {touching} touch, {cycles:?}"
    );
    assert!(worst < 0.021 && touching > 50);
    assert!(through_sides.abs() < 1e-3 * 0.36 * (N * N) as f32, "all that comes in must leave");
    assert!(cycles.iter().all(|it| (1.0..=6.0).contains(it)) && cycles.iter().any(|&it| it != cycles[0]));
    session.close().unwrap();
}
