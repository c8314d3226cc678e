//! Drawing with no Vulkan: the shaders as kernels, machines that lack Vulkan, and pictures that several ranks join.

use std::{
    sync::{Arc, Barrier, Mutex},
    thread,
};

use cugraft::{
    Backend, CaptureOptions, DeviceArray, Group, Mesh, Number, Points, Raster, Reduction, Session, Source,
    Statement,
};
use cugraft_kernels::Compiler;
use cugraft_shaders::{self as shaders, SpecializationConstants};

use crate::{
    register,
    support::{
        Need, Suite, after, assert_contains, drawn_by, folder_with,
        image::Image,
        library_path,
        process::{Running, backend_flag, cugraft, expect},
        scene_from, scene_with,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc]): every_shader_compiles_for_a_gpu);
    register!(suite.on_each_backend(&[]):
        the_command_works_with_no_vulkan_loader,
        a_kernel_may_wait_for_the_one_before_itself
    );
    register!(suite.on_each_backend(&[Need::Xvfb]): a_window_works_with_no_vulkan_loader);
    register!(suite.test(&[]): three_ranks_draw_the_picture_of_one);
    register!(suite.test(&[Need::Xvfb]): a_slow_window_draws_less_until_it_is_paused);
}

/// With as much code as a shader can have, for the oldest GPUs.
fn every_shader_compiles_for_a_gpu() {
    let compiler = Compiler::for_gpu(75, u32::MAX).unwrap();
    for shader in shaders::COMPUTE_SHADERS {
        let constants = SpecializationConstants {
            kinds: shaders::ALL_KINDS,
            lanes: if shader.name == "bloom" { shaders::BLOOM_SPREAD } else { 128 },
            has_instances: 1,
            has_views: 1,
            has_strides: 1,
            is_joined: 1,
            tracks_bounds: 1,
            has_haze: 1,
            has_additive_points: 1,
            has_automatic_ranges: 1,
            has_offsets: 1,
            has_shadows: 1,
            has_ground: 1,
            has_ambient_occlusion: 1,
            has_transparency: 1,
            has_clip_planes: 1,
            keeps_alpha: 1,
            has_textures: 1,
            has_axes: 1,
            has_strips: 1,
            has_culling: 1,
            media: u32::MAX,
            ..Default::default()
        };
        let unit = shader.cuda(bytemuck::cast_slice(&[constants]), 1024);
        let program = compiler
            .shader(&unit, &shader.entry(), 1)
            .unwrap_or_else(|error| panic!("{}: {error}", shader.name));
        assert!(program.images()[0].starts_with(b"\x7fELF"), "{}", shader.name);
    }
}

/// A folder whose libraries come first, and cannot be loaded.
fn broken_loader() -> tempfile::TempDir {
    folder_with(&[("libvulkan.so.1", ""), ("libvulkan.so", "")])
}

fn the_command_works_with_no_vulkan_loader(backend: Backend) {
    let folder = broken_loader();
    let run = |arguments: &str| {
        let mut command = cugraft(folder.path(), arguments);
        expect(0, command.arg(backend_flag(backend)).env("LD_LIBRARY_PATH", library_path(&folder)))
    };
    let said = run("capture wave --frames 31 --resolution 640x360 --out x.png").stderr;
    assert_contains(
        &said,
        &["cuda rasteriser", "kernels draw in Vulkan's place, because cannot load Vulkan"],
    );
    let golden = Image::load(&crate::support::data("golden/wave.png"));
    Image::load(&folder.path().join("x.png")).assert_like(&golden, "no-loader");
    assert_contains(&run("doctor").stdout, &["Vulkan: no working driver", "A trial frame ran on it"]);
    assert_contains(
        &run("bench wave --frames 8 --resolution 64x64").stdout,
        &["cuda rasteriser", "graph", "stream"],
    );
}

const STILL: &str = "buffers.p = { type = 'float3', count = 1 }
    steps = { fill = 'p' }
    draw = { primitive = 'spheres', positions = 'p', radius = 1, colour = '#ff8800' }
    camera.position = [-1, 0, 3]
    camera.target = [-1, 0, 0]";

fn folder_of(toml: &str) -> tempfile::TempDir {
    folder_with(&[("s.toml", &format!("source = 'k.cu'\n{toml}")), ("k.cu", "")])
}

fn a_window_works_with_no_vulkan_loader(backend: Backend) {
    let (loader, folder, x) = (broken_loader(), folder_of(STILL), Xvfb::start());
    let options = drawn_by(backend, Raster::Cuda).resolution(800, 450);
    let wanted = Image::from(after(0, &scene_from(STILL, ""), &options, Session::capture));
    let mut command = cugraft(folder.path(), "s.toml --resolution 800x450");
    command
        .arg(backend_flag(backend))
        .env("DISPLAY", &x.display)
        .env("LD_LIBRARY_PATH", library_path(&loader));
    let mut window = Running::start(&mut command);
    window.hear("presenting through host memory", 1);
    window.wait_for("the overlay", |_| {
        x.screenshot().crop(20..320, 20..320).pixels.iter().filter(|it| it[2] > 200).count() > 300
    });
    x.input("search --name cugraft windowfocus key space h");
    window.wait_for("the scene", |_| x.shows(&wanted));
    x.input("key Escape");
    window.succeed();
}

/// A large window on a CPU starts with a sample for each square of pixels. Its spheres are so many that it stays so.
fn a_slow_window_draws_less_until_it_is_paused() {
    let toml = STILL.replace("count = 1 ", "count = 300 ");
    let (folder, x) = (folder_of(&toml), Xvfb::of_size("1280x720"));
    let options = drawn_by(Backend::Cpu, Raster::Cuda).resolution(1280, 720);
    let whole = Image::from(after(0, &scene_from(&toml, ""), &options, Session::capture));
    let mut command = cugraft(folder.path(), "s.toml --resolution 1280x720 --backend cpu --raster cuda");
    let mut window = Running::start(command.env("DISPLAY", &x.display).env_remove("CUGRAFT_FULL_QUALITY"));
    let edges = |image: &Image| {
        let part = image.crop(640..1280, 300..720);
        let is_orange =
            part.pixels.iter().filter(|[red, _, blue]| *red > blue.saturating_add(60)).count() > 50_000;
        is_orange.then(|| part.pixels.windows(2).filter(|pair| pair[0] != pair[1]).count())
    };
    // The overlay would move the scene aside.
    x.input("search --sync --onlyvisible --name cugraft windowfocus --sync key h");
    window.wait_for("a coarse picture", |_| {
        edges(&x.screenshot()).is_some_and(|it| 10 * it < 6 * edges(&whole).unwrap())
    });
    x.input("key space");
    window.wait_for("the whole picture", |_| {
        x.screenshot().crop(640..1280, 300..720) == whole.crop(640..1280, 300..720)
    });
    x.input("key Escape");
    window.succeed();
}

/// Each of 400 links adds to what the one before has left. `chain` waits itself, and its copy does not.
fn a_kernel_may_wait_for_the_one_before_itself(backend: Backend) {
    let files = |name| cugraft_assets::files().find(|(own, _)| *own == name).unwrap().1;
    let plain = files("chain.toml").replace("source = \"chain.cu\"", "").replace(", waits_itself = true", "");
    let mut plain = scene_from(&plain, &files("chain.cu").replace("cudaGridDependencySynchronize();", ""));
    plain.set("kernels", "400").unwrap();
    plain.set("n", "32").unwrap();
    let options = drawn_by(backend, Raster::Cuda).resolution(64, 64);
    let [own, waited] = [
        (scene_with("chain", "kernels=400 n=32"), options.clone()),
        (plain, options.launch(cugraft::LaunchMode::Blocking)),
    ]
    .map(|(scene, options)| {
        let read = |session: &mut Session| session.step().and_then(|()| session.read_buffer("positions"));
        bytemuck::pod_collect_to_vec::<u8, f32>(after(20, &scene, &options, read).as_bytes())
    });
    assert!(own.iter().zip(&waited).all(|(own, waited)| (own - waited).abs() < 1e-6));
    assert!(own.iter().skip(1).step_by(3).any(|height| height.abs() > 0.1));
}

const RANKS: usize = 3;

/// A rank among threads, whose arrays are on the host.
struct Rank {
    number: usize,
    barrier: Arc<Barrier>,
    bytes: Arc<Mutex<[Vec<u8>; RANKS]>>,
    statements: Arc<Mutex<[Statement; RANKS]>>,
}

impl Rank {
    fn exchange<T: Clone>(&self, table: &Mutex<[T; RANKS]>, own: T) -> [T; RANKS] {
        table.lock().unwrap()[self.number] = own;
        self.barrier.wait();
        let all = table.lock().unwrap().clone();
        self.barrier.wait();
        all
    }

    fn all<T: bytemuck::Pod>(&self, array: &DeviceArray) -> [Vec<T>; RANKS] {
        self.exchange(&self.bytes, array.read().unwrap().as_bytes().into())
            .map(|it| bytemuck::pod_collect_to_vec(&it))
    }
}

fn overwrite<T: bytemuck::Pod>(array: &DeviceArray, value: impl Fn(usize) -> T) {
    // SAFETY: it is in host memory, with numbers of that size, and no frame is running.
    (0..array.shape().iter().product())
        .for_each(|index| unsafe { (array.address() as *mut T).add(index).write(value(index)) });
}

impl Group for Rank {
    fn rank(&self) -> u32 {
        self.number as u32
    }

    fn gather(&mut self, own: Statement) -> Option<Vec<Statement>> {
        Some(self.exchange(&self.statements, own).into())
    }

    fn reduce(&mut self, array: DeviceArray, reduction: Reduction) -> Option<()> {
        match (reduction, array.number()) {
            (Reduction::Max, Number::I64) => {
                let all = self.all::<i64>(&array);
                overwrite(&array, |index| all.iter().map(|it| it[index]).max().unwrap());
            }
            (Reduction::Sum, Number::F32) => {
                let all = self.all::<f32>(&array);
                overwrite(&array, |index| all.iter().map(|it| it[index]).sum::<f32>());
            }
            other => panic!("{other:?}"),
        }
        Some(())
    }

    fn select(&mut self, keys: DeviceArray, arrays: Vec<DeviceArray>) -> Option<()> {
        let keys = self.all::<i64>(&keys);
        for array in &arrays {
            let all = self.all::<u32>(array);
            overwrite(array, |index| {
                all[(0..RANKS).max_by_key(|&rank| keys[rank][index / array.shape()[1]]).unwrap()][index]
            });
        }
        Some(())
    }
}

/// The parts lie side by side and far from the origin, so the view, the range and the local space must all be agreed on.
fn three_ranks_draw_the_picture_of_one() {
    let picture = |parts: std::ops::Range<usize>, group: Option<&mut dyn Group>| {
        let place = |i: usize| [1e7 + i as f64 / 200.0, (i as f64 * 0.7).sin(), (i as f64 * 1.3).cos()];
        let points = Vec::from_iter((300 * parts.start..300 * parts.end).map(place));
        let scalars = Vec::from_iter(points.iter().map(|point| (point[0] - 1e7) as f32));
        let corners = Vec::from_iter(points.iter().step_by(20).copied());
        let faces = Vec::from_iter((0..corners.len() as i32 / 3).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]));
        let mut session = Session::empty(&drawn_by(Backend::Cpu, Raster::Cuda).resolution(240, 160)).unwrap();
        session.insert("dots", Points::new(Source::from(&points[..])).scalars(&scalars[..])).unwrap();
        session.insert("shards", Mesh::new(&corners[..], &faces[..])).unwrap();
        let picture = session.capture_standalone(&CaptureOptions::default().ids(true), group).unwrap();
        let ids: Vec<i32> = bytemuck::pod_collect_to_vec(picture.ids().unwrap().read().unwrap().as_bytes());
        (Image::from(picture.to_host().unwrap()), ids)
    };
    let (barrier, bytes, statements) = (Arc::new(Barrier::new(RANKS)), Arc::default(), Arc::default());
    let joined = thread::scope(|scope| {
        let ranks = [0, 1, 2].map(|number| {
            let mut rank = Rank {
                number,
                barrier: barrier.clone(),
                bytes: Arc::clone(&bytes),
                statements: Arc::clone(&statements),
            };
            scope.spawn(move || picture(number..number + 1, Some(&mut rank)))
        });
        ranks.map(|rank| rank.join().unwrap())
    });
    let (whole, whole_ids) = picture(0..RANKS, None);
    assert!([-1, 0, 1].iter().all(|id| whole_ids.iter().filter(|it| *it == id).count() > 300));
    assert!(joined.iter().all(|it| *it == joined[0]));
    let (image, ids) = &joined[0];
    assert!(image.difference(&whole).is_within(10), "{:?}", image.difference(&whole));
    assert!(ids.iter().zip(&whole_ids).filter(|(a, b)| a != b).count() < 10);
}
