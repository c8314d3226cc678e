//! What the built-in scenes promise.

use std::f32::consts::TAU;

use cugraft::{Backend, LaunchMode, Scene, Session};
use glam::Vec3;
use serde_json::Value;

use crate::{
    register,
    support::{
        Need, Suite, after, folder_with, options,
        process::{backend_flag, cugraft, expect},
        scene_with, small_sizes, values,
    },
};

pub fn add(suite: &mut Suite) {
    for &name in Scene::built_in() {
        suite.on_each_backend(
            &format!("scenes::{name}_is_one_launch_a_frame_and_the_same_in_every_run"),
            &[],
            move |backend| is_one_launch_and_repeats(name, backend),
        );
    }
    // The frames, and the greatest distance between two vertices, as a share of their distance from the origin or of 1.
    for (name, frames, tolerance) in [
        ("cloth", 10, 1e-3),
        ("collisions", 12, 1e-4),
        ("flock", 12, 1e-4),
        ("nbody", 30, 1e-4),
        ("galaxy", 30, 1e-5),
        ("isosurface", 30, 1e-5),
        ("ocean", 30, 1e-5),
        ("pool", 120, 1e-5),
    ] {
        suite.test(&format!("scenes::the_back_ends_agree_on_{name}"), &[Need::Gpu], move || {
            back_ends_agree(name, frames, tolerance)
        });
    }
    register!(suite.on_each_backend(&[]):
        cloth_keeps_its_rest_lengths_with_a_loop_whose_count_varies,
        stars_are_born_and_die,
        the_sea_has_the_height_of_its_wind_and_the_slopes_of_its_height,
        the_graphs_have_the_shapes_that_the_scenes_describe,
    );
}

fn is_one_launch_and_repeats(name: &str, backend: Backend) {
    let (scene, options) = (scene_with(name, small_sizes(name)), options(backend).resolution(160, 90));
    let mut session = Session::new(&scene, &options).unwrap();
    for frame in 0..12 {
        session.draw().unwrap();
        let calls = session.stats().calls;
        assert!(
            frame == 0
                || [calls.graph_launches, calls.kernel_launches, calls.allocations, calls.read_backs]
                    == [1, 0, 0, 0]
        );
    }
    let both: fn(&mut Session) -> _ = match name {
        // A volume has no mesh.
        "smoke" => |session| Ok((session.capture()?, None)),
        _ => |session| Ok((session.capture()?, Some(session.export()?))),
    };
    assert!(both(&mut session).unwrap() == after(12, &scene, &options.launch(LaunchMode::Stream), both));
    session.finish().unwrap();
    let notes = session.take_notes();
    assert!(notes.iter().all(|note| note.contains("has grown")), "it leaves something out: {notes:?}");
    session.close().unwrap();
}

fn back_ends_agree(name: &str, frames: u64, tolerance: f32) {
    let scene = scene_with(name, small_sizes(name));
    let [cpu, gpu] = [Backend::Cpu, Backend::Cuda]
        .map(|backend| after(frames, &scene, &options(backend), Session::export));
    assert!(
        cpu.positions.len() == gpu.positions.len()
            && (cpu.lines, cpu.triangles) == (gpu.lines, gpu.triangles)
    );
    let distance =
        |(&a, &b): (&[f32; 3], &[f32; 3])| Vec3::from(a).distance(b.into()) / Vec3::from(a).length().max(1.0);
    let worst = cpu.positions.iter().zip(&gpu.positions).map(distance).max_by(f32::total_cmp).unwrap();
    eprintln!("{name} after {frames} frames: the back ends differ by at most {worst:e}");
    assert!(worst < tolerance);
}

/// At each back end's own sizes.
fn cloth_keeps_its_rest_lengths_with_a_loop_whose_count_varies(backend: Backend) {
    let session =
        &mut Session::new(&scene_with("cloth", "fine=16 tiles=8 round=8"), &options(backend)).unwrap();
    let (mut turns, mut worst, mut means, mut touches) = (Vec::new(), 0f32, Vec::new(), 0);
    for _ in 0..240 {
        session.step().unwrap();
        turns.extend(values::<u32>(session, "turns"));
        let points: Vec<Vec3> = values(session, "points");
        let n = points.len().isqrt();
        let threads = (0..n * n)
            .flat_map(|at| [(at, at + 1, at % n + 1 < n), (at, at + n, at + n < n * n)])
            .filter(|it| it.2);
        let strains: Vec<_> = threads
            .map(|(a, b, _)| (points[a].distance(points[b]) * (n - 1) as f32 / 2.6 - 1.0).abs())
            .collect();
        let most = strains.iter().copied().max_by(f32::total_cmp).unwrap();
        assert!(
            most < if turns.last() == Some(&150) { 0.05 } else { 0.0151 },
            "{most} after {:?} turns",
            turns.last()
        );
        worst = worst.max(most);
        means.push(strains.iter().sum::<f32>() / strains.len() as f32);
        let clearance =
            points.iter().map(|it| it.distance(Vec3::new(-0.05, 0.6, 0.15)) - 0.6).reduce(f32::min).unwrap();
        assert!(clearance > 0.0);
        touches += usize::from(clearance < 0.02);
    }
    turns.sort_unstable();
    let mean = means.iter().sum::<f32>() / 240.0;
    eprintln!(
        "cloth on {backend:?}: {} to {} turns, median {}; strain at most {worst:.4}, mean {mean:.4}",
        turns[0], turns[239], turns[120]
    );
    assert!(mean < 0.003 && touches > 20 && turns[216] < 150);
    turns.dedup();
    assert!(turns.len() > 10);
}

fn stars_are_born_and_die(backend: Backend) {
    let session = &mut Session::new(&scene_with("galaxy", ""), &options(backend).fps(20.0)).unwrap();
    let mut count_after = |births, frames| {
        session.set_param("births", births).unwrap();
        (0..frames).for_each(|_| session.step().unwrap());
        values::<u32>(session, "count")[0]
    };
    let [full, fewer, again] = [count_after(1.5, 2), count_after(0.0, 40), count_after(2.0, 100)];
    assert_eq!([full, again], [if backend == Backend::Cuda { 4_000_000 } else { 100_000 }; 2]);
    // The mean life is 9 seconds, and two have passed with no births.
    assert!((0.7..0.85).contains(&(f64::from(fewer) / f64::from(full))), "{fewer} of {full}");
}

fn the_sea_has_the_height_of_its_wind_and_the_slopes_of_its_height(backend: Backend) {
    for wind in [6.0, 9.0] {
        let take = |session: &mut Session| {
            Ok(["height_and_shear", "slope", "shift"].map(|name| values::<[f32; 2]>(session, name)))
        };
        let [heights, slopes, shifts] = after(
            9,
            &scene_with("ocean", &format!("n=256 columns=8 rows=8 height=1 wind={wind}")),
            &options(backend),
            take,
        );
        // Pierson and Moskowitz give a significant height, four deviations, of 0.21 wind²/g.
        let height = 4.0 * (heights.iter().map(|it| it[0] * it[0]).sum::<f32>() / 65536.0).sqrt();
        assert!((0.8..1.3).contains(&(height / (0.21 * wind * wind / 9.81))), "{height} m at {wind} m/s");
        // On the swell's tile, compare with central differences. They fall short by sin(x)/x for the shortest waves.
        let (mut error, mut scale, mut towards_crests) = (0.0, 0.0, 0.0);
        for at in 256..65536 - 256 {
            for (axis, stride) in [1, 256].into_iter().enumerate().filter(|_| at % 256 % 255 != 0) {
                let rise = (heights[at + stride][0] - heights[at - stride][0]) / (2.0 * 263.0 / 256.0);
                (error, scale) = (error + (rise - slopes[at][axis]).powi(2), scale + rise * rise);
                towards_crests += rise * shifts[at][axis];
            }
        }
        let shortest = TAU / 9.46 * 263.0 / 256.0;
        assert!((error / scale).sqrt() < 1.0 - shortest.sin() / shortest && towards_crests > 0.0);
    }
}

fn the_graphs_have_the_shapes_that_the_scenes_describe(backend: Backend) {
    let graph = |scene: &str| -> Value {
        let mut command = cugraft(folder_with(&[]).path(), &format!("graph {scene} --format json"));
        serde_json::from_str(&expect(0, command.current_dir("/").arg(backend_flag(backend))).stdout).unwrap()
    };
    let count = |graph: &Value, list: &str, key: &str, value: &Value| {
        graph[list].as_array().unwrap().iter().filter(|it| it[key] == *value).count()
    };
    let cloth = graph("cloth");
    assert!(count(&cloth, "nodes", "kind", &"kernel".into()) >= 200);
    let looped = cloth["nodes"].as_array().unwrap().iter().find(|node| node["kind"] == "while").unwrap();
    assert_eq!(count(&looped["bodies"][0], "nodes", "name", &"judge".into()), 1);
    let ocean = graph("ocean");
    let evolve = ocean["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "evolve").unwrap();
    assert_eq!(count(&ocean, "edges", "from", &evolve["id"]), 4, "four transforms start at once");
}
