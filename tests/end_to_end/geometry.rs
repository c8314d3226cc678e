//! What the kernels compute, as Vulkan sees it, against formulas and invariants.

use cugraft::{Backend, Geometry, LaunchMode, Scene, Session};

use crate::{
    register,
    support::{Suite, after, data, mesh, options, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        wave_follows_its_formula_in_every_mode,
        a_slider_changes_the_next_frame_and_allocates_nothing,
        pool_is_the_same_in_every_mode_and_across_switches,
        pool_obeys_the_wave_equation,
        a_steady_frame_is_one_graph_launch_and_nothing_else,
        buffers_start_as_zeros_and_keep_their_contents,
        arguments_arrive_with_their_types,
        an_indexed_mesh_is_whole_and_counts_come_from_the_kernel,
    );
}

const WATER: usize = 256 * 256;

/// The largest distance, along an axis, from a grid over [-1, 1]² with these heights.
pub fn grid_error(positions: &[[f32; 3]], n: usize, height: impl Fn(f64, f64) -> f64) -> f64 {
    assert_eq!(positions.len(), n * n);
    let error = |(index, position): (usize, &[f32; 3])| {
        let [u, v] = [index % n, index / n].map(|i| 2.0 * i as f64 / (n - 1) as f64 - 1.0);
        position
            .iter()
            .zip([u, height(u, v), v])
            .map(|(&got, wanted)| (f64::from(got) - wanted).abs())
            .max_by(f64::total_cmp)
            .unwrap()
    };
    positions.iter().enumerate().map(error).max_by(f64::total_cmp).unwrap()
}

pub fn wave(t: f64) -> impl Fn(f64, f64) -> f64 {
    move |u, v| 0.5 * (4.0 * u + t).sin() * (4.0 * v + t).cos()
}

fn wave_follows_its_formula_in_every_mode(backend: Backend) {
    for &mode in LaunchMode::ALL {
        let geometry = after(
            37,
            &Scene::load("wave").unwrap(),
            &options(backend).launch(mode).fps(24.0),
            Session::export,
        );
        let error = grid_error(&geometry.positions, 256, wave(37.0 / 24.0));
        assert!(error < 2e-6, "{mode}: {error}");
        assert_eq!(geometry.triangles.len(), 2 * 255 * 255);
    }
}

fn a_slider_changes_the_next_frame_and_allocates_nothing(backend: Backend) {
    let mut scene = Scene::load(data("scenes/ripple.toml")).unwrap();
    scene.set("n", "37").unwrap();
    let mut session = Session::new(&scene, &options(backend)).unwrap();
    for (frame, height) in [0.2, 0.9, 0.0, 0.4, 0.7, 0.1].into_iter().enumerate() {
        if frame > 0 {
            session.set_param("height", height).unwrap();
        }
        let ripple = |x: f64, z: f64| height * (12.0 * x.hypot(z) - 4.0 * frame as f64 / 60.0).sin();
        assert!(grid_error(&session.export().unwrap().positions, 37, ripple) < 5e-6);
        assert_eq!(session.stats().calls.allocations, u64::from(frame == 0));
    }
    session.close().unwrap();
}

fn pool_is_the_same_in_every_mode_and_across_switches(backend: Backend) {
    let scene = Scene::load("pool").unwrap();
    let switch_through_all = |session: &mut Session| {
        for &mode in LaunchMode::ALL.iter().rev() {
            (0..5).try_for_each(|_| session.step())?;
            session.set_launch_mode(mode)?;
        }
        session.export()
    };
    let switched = after(0, &scene, &options(backend), switch_through_all);
    assert!(
        !switched.lines.is_empty() && switched.positions[..WATER].iter().any(|position| position[1] != 0.0)
    );
    for &mode in LaunchMode::ALL {
        assert!(after(20, &scene, &options(backend).launch(mode), Session::export) == switched, "{mode}");
    }
}

/// Once the drops stop hitting, three frames in a row must satisfy h'' + k·h' = c²∇²h.
fn pool_obeys_the_wave_equation(backend: Backend) {
    let (fps, speed, damping, spacing) = (240.0, 0.3, 1.5, 2.0 / 255.0);
    let three_calm_frames = |session: &mut Session| {
        session.set_param("splash", 0.0)?;
        Ok([session.export()?, session.export()?, session.export()?])
    };
    let frames = after(20, &Scene::load("pool").unwrap(), &options(backend).fps(fps), three_calm_frames);
    let h = |frame: usize, cell: usize| f64::from(frames[frame].positions[cell][1]);
    let (mut residual, mut scale) = (0.0, 0.0);
    for cell in (1..255).flat_map(|row| (1..255).map(move |column| 256 * row + column)) {
        let pull = speed
            * speed
            * (h(1, cell - 1) + h(1, cell + 1) + h(1, cell - 256) + h(1, cell + 256) - 4.0 * h(1, cell))
            / (spacing * spacing);
        let motion = (h(2, cell) - 2.0 * h(1, cell) + h(0, cell)) * fps * fps
            + damping * (h(2, cell) - h(0, cell)) * fps / 2.0;
        (residual, scale) = (residual + (motion - pull).powi(2), scale + pull * pull);
    }
    assert!(scale > 1.0 && (residual / scale).sqrt() < 0.01, "{residual} of {scale}");
}

fn a_steady_frame_is_one_graph_launch_and_nothing_else(backend: Backend) {
    let mut scene = Scene::load("pool").unwrap();
    for (size, value) in [("n", "32"), ("tubes", "7"), ("leaves", "1")] {
        scene.set(size, value).unwrap();
    }
    let mut session = Session::new(&scene, &options(backend).resolution(64, 36)).unwrap();
    assert!(session.shares_memory(), "{}", session.description());
    // They would be most of the time of these 320 frames on a CPU.
    session.set_shadows(false);
    session.set_occlusion(false);
    session.draw().unwrap();
    // `host-copy` reads back the 23 buffers that the draws use. On a GPU two more kernels open and close a frame.
    let each = if backend == Backend::Cuda { 42 } else { 40 };
    for (&mode, wanted) in
        LaunchMode::ALL.iter().zip([[1, 0, 0, 0], [0, each, 0, 0], [0, each, 0, 0], [0, each, 0, 23]])
    {
        session.set_launch_mode(mode).unwrap();
        // More than a ring of frames, which is how late the devices' times are.
        for _ in 0..80 {
            session.draw().unwrap();
            let calls = session.stats().calls;
            assert_eq!(
                [calls.graph_launches, calls.kernel_launches, calls.allocations, calls.read_backs],
                wanted,
                "{mode}"
            );
        }
        assert!(
            session.stats().compute.is_some() && session.stats().vulkan.is_some(),
            "{mode} has no device times"
        );
    }
    session.close().unwrap();
}

/// State in a drawn buffer, a private one, a `__device__` variable and behind a stored pointer.
fn buffers_start_as_zeros_and_keep_their_contents(backend: Backend) {
    let toml = "
        [buffers]
        drawn = { type = 'float3', count = 2 }
        private = { type = 'int', count = 1 }
        link = { type = 'Link', count = 1 }
        [[steps]]
        kernel = 'begin'
        once = true
        threads = 1
        block = 1
        args = ['link', 'private']
        [[steps]]
        repeat = 3
        steps = [{ kernel = 'through_link', blocks = 1, block = 1, args = ['link'] }, { kernel = 'in_global', blocks = 1, block = 1 }]
        [[steps]]
        kernel = 'show'
        blocks = 1
        block = 1
        args = ['drawn', 'private']
        [draw]
        primitive = 'points'
        positions = 'drawn'";
    let source = "
        struct Link { int* to; };
        __device__ int global = 7;
        __global__ void begin(Link* link, int* to) { link->to = to; *to += 100; }
        __global__ void through_link(const Link* link) { ++*link->to; }
        __global__ void in_global() { global += 2; }
        __global__ void show(float3* drawn, const int* seen) { drawn->x += 1; drawn->y = *seen; drawn->z = global; }";
    for &mode in LaunchMode::ALL {
        let geometry = after(9, &scene_from(toml, source), &options(backend).launch(mode), Session::export);
        assert_eq!(geometry.positions, [[10.0, 130.0, 67.0], [0.0; 3]], "{mode}");
    }
}

fn arguments_arrive_with_their_types(backend: Backend) {
    let toml = "
        sizes = { n = 5, big = 'n << 40' }
        params = { dt = 2.75 }
        buffers = { out = { type = 'float2', count = 4 } }
        draw = { primitive = 'points', positions = 'out' }
        [[steps]]
        kernel = 'demo::take<double>'
        blocks = 1
        block = 1
        args = ['out', 'n / 2', '1 / n', 'big + frame', '-frame', '1e9 + time', 'dt', 'frame - 3', 'dt']";
    let source = "namespace demo {
        template <class T> __global__ void take(float* __restrict__ out, int half, float fifth, long long big, signed char negative,
                                                T precise, unsigned slider, bool flag, const float hidden) {
            const float all[] = {(float)half, fifth, float(big - (5ll << 40)), (float)negative, float(precise - 1e9),
                                 (float)slider, (float)flag, hidden};
            for (int i = 0; i < 8; ++i) out[i] = all[i];
        }}";
    let geometry = after(6, &scene_from(toml, source), &options(backend).fps(4.0), Session::export);
    assert_eq!(geometry.positions, [[2.0, 0.2, 0.0], [6.0, -6.0, 0.0], [1.5, 2.0, 0.0], [1.0, 2.75, 0.0]]);
}

fn an_indexed_mesh_is_whole_and_counts_come_from_the_kernel(backend: Backend) {
    let geometry =
        after(3, &Scene::load(data("scenes/shapes.toml")).unwrap(), &options(backend), Session::export);
    let volume = mesh::volume(&geometry);
    let Geometry { positions, lines, colours, .. } = geometry;
    assert_eq!((positions.len(), lines.len()), (48 * 24 + 200 + 70, 69));
    assert_eq!((lines[0], colours.unwrap()[49]), ([48 * 24, 48 * 24 + 1], [44, 160, 222]));
    let torus = 2.0 * std::f64::consts::PI.powi(2) * 20.0 * 36.0;
    assert!((volume / torus - 1.0).abs() < 0.02, "{volume} against {torus}");
}
