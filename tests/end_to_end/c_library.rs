//! The C library, from an installed prefix. The programs in `tests/c` check their own pictures against formulas.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::PathBuf,
    process::Command,
};

use cugraft::Backend;
use cugraft_kernels::Compiler;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, Suite, assert_contains, c_library, data, folder_with,
        image::Image,
        process::{Running, expect},
        xvfb::Xvfb,
    },
};

const STRICT: &str = "-Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror";
const STRICT_CUDA: &str = "-std=c++17 -Werror all-warnings";

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::Cmake]): arrays_are_drawn_where_they_lie, mistakes_are_statuses);
    register!(suite.test(&[Need::Cmake]):
        lent_memory_and_typed_spans_are_drawn,
        the_host_example_builds_with_cmake_and_passes_address_sanitizer,
        with_no_display_it_serves,
        the_library_exports_what_the_header_declares,
    );
    register!(suite.test(&[Need::Cmake, Need::Ffmpeg]): a_video_survives_an_exit_and_the_program_survives_ffmpeg);
    register!(suite.test(&[Need::Cmake, Need::Xvfb]): a_window_shows_the_world_until_it_is_closed);
    register!(suite.test(&[]): the_n_body_example_adds_at_most_twelve_lines);
    register!(suite.test(&[Need::Nvcc]): the_cuda_programs_compile_with_no_warning);
    register!(suite.test(&[Need::Cmake, Need::Gpu]): it_follows_streams_and_graphs, the_cuda_examples_run);
}

/// A folder to work in, with the library installed under it.
struct Installed(TempDir);

impl Installed {
    fn new() -> Self {
        let installed = Self(folder_with(&[]));
        let mut lay_out = Command::new(data("../capi/install/lay-out"));
        expect(0, lay_out.arg(c_library()).arg(env!("CARGO_PKG_VERSION")).arg(installed.path("before")));
        // An archive is unpacked anywhere.
        fs::rename(installed.path("before"), installed.path("prefix")).unwrap();
        installed
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("PKG_CONFIG_PATH", self.path("prefix/lib/pkgconfig")).env("CUGRAFT_FULL_QUALITY", "1");
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// Builds `./program` with pkg-config's flags.
    fn compile(self, compiler: &str, flags: &str, source: &str) -> Self {
        let found = expect(0, &mut self.command("pkg-config", "--cflags --libs cugraft")).stdout;
        let mut command = self.command(compiler, "-o program");
        expect(0, command.arg(data(source)).args(flags.split_whitespace()).args(found.split_whitespace()));
        self
    }

    fn with_host_tests() -> Self {
        Self::new().compile("cc", &format!("-std=c99 -D_DEFAULT_SOURCE {STRICT} -pthread -lm"), "c/host.c")
    }

    fn program(&self, arguments: &str) -> Command {
        self.command(self.path("program").to_str().unwrap(), arguments)
    }

    /// Builds the examples in `build`.
    fn with_examples(definitions: &str) -> Self {
        let installed = Self::new();
        let mut configure = installed.command("cmake", &format!("-B build {definitions} -S"));
        expect(0, configure.arg(data("../capi/examples")).env("CMAKE_PREFIX_PATH", installed.path("prefix")));
        expect(0, &mut installed.command("cmake", "--build build --parallel"));
        installed
    }
}

fn arrays_are_drawn_where_they_lie(backend: Backend) {
    let installed = Installed::with_host_tests();
    expect(0, &mut installed.program(&format!("{} structs grids volumes poses cameras", backend.name())));
}

fn mistakes_are_statuses(backend: Backend) {
    let installed = Installed::with_host_tests();
    let tests = "handles mistakes struct_sizes threads ignored_failures";
    let said = expect(0, &mut installed.program(&format!("{} {tests}", backend.name()))).stderr;
    let errors = Vec::from_iter(said.lines().filter(|line| line.contains("error")));
    assert_eq!(errors, ["cugraft: error: cugraft_remove: `object` is NULL"]);
}

fn lent_memory_and_typed_spans_are_drawn() {
    let installed = Installed::with_host_tests();
    let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2, 2)}\n";
    let npy = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &[1; 8]].concat();
    fs::write(installed.path("field.npy"), npy).unwrap();
    expect(0, &mut installed.program("cpu lending lent_volumes"));
    let installed = installed.compile("c++", &format!("-std=c++17 {STRICT}"), "c/typed.cpp");
    let said = expect(0, &mut installed.program("cpu spans splats lifetimes")).stderr;
    assert!(!said.contains("error") && !said.contains("panic"), "{said}");
}

/// The share of a picture that differs from its first pixel.
fn covered(image: &Image) -> f64 {
    image.pixels.iter().filter(|&&pixel| pixel != image.pixels[0]).count() as f64 / image.pixels.len() as f64
}

fn the_host_example_builds_with_cmake_and_passes_address_sanitizer() {
    let installed = Installed::with_examples("-DCMAKE_CUDA_COMPILER=NOTFOUND");
    expect(0, installed.command("build/lorenz", "plain.png").env("CUDA_VISIBLE_DEVICES", ""));
    let plain = Image::load(&installed.path("plain.png"));
    assert!(plain.pixels[0] == [255; 3] && (0.02..0.5).contains(&covered(&plain)), "{}", covered(&plain));

    let flags = format!("-std=c99 {STRICT} -g -fsanitize=address,undefined -fno-sanitize-recover=all");
    let installed = installed.compile("cc", &flags, "../capi/examples/lorenz.c");
    expect(0, installed.program("checked.png").env("CUDA_VISIBLE_DEVICES", ""));
    assert!(Image::load(&installed.path("checked.png")) == plain);
}

fn a_video_survives_an_exit_and_the_program_survives_ffmpeg() {
    let installed = Installed::with_host_tests();
    fs::write(installed.path("triangle.obj"), "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n").unwrap();
    expect(0, &mut installed.program("cpu files"));
    assert_eq!(Image::load(&installed.path("last.png")).pixels, [[180; 3]; 64 * 64]);
    expect(0, &mut installed.command("ffmpeg", "-i greys.mp4 -s 1x1 -f rawvideo -pix_fmt gray greys.raw"));
    let greys = fs::read(installed.path("greys.raw")).unwrap();
    assert!(
        greys.len() == 3 && greys.iter().zip([60, 120, 180]).all(|(a, b)| a.abs_diff(b) <= 2),
        "{greys:?}"
    );

    expect(0, installed.program("cpu dead_encoder").env("CUGRAFT_FFMPEG", "false"));
}

fn a_window_shows_the_world_until_it_is_closed() {
    let installed = Installed::with_host_tests();
    let display = Xvfb::start();
    let mut program = Running::start(installed.program("cpu shown").env("DISPLAY", &display.display));
    program.hear("shown at a window", 1);
    // The overlay covers most of so small a window, so H hides it.
    display.input("search --sync --onlyvisible --name cugraft windowfocus --sync key h");
    program.wait_for("the ball", |_| display.screenshot().pixels.contains(&[255, 128, 0]));
    display.input("key q");
    program.succeed();
}

fn with_no_display_it_serves() {
    let installed = Installed::with_host_tests();
    let mut program = Running::start(&mut installed.program("cpu shown"));
    program.hear("shown at http://127.0.0.1:", 1);
    let said = program.stderr();
    let url = said.lines().find_map(|line| line.strip_prefix("cugraft: open http://")).unwrap();
    assert_contains(&said, &[&format!("shown at http://{url}")]);
    let (address, query) = url.split_once('/').unwrap();
    let mut connection = TcpStream::connect(address).unwrap();
    write!(connection, "GET /{query} HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
    let mut page = String::new();
    connection.read_to_string(&mut page).unwrap();
    assert_contains(&page, &["200 OK", "<html"]);
}

fn the_library_exports_what_the_header_declares() {
    let installed = Installed::new();
    let symbols =
        expect(0, &mut installed.command("nm", "-D --defined-only -j prefix/lib/libcugraft.so")).stdout;
    let header = fs::read_to_string(installed.path("prefix/include/cugraft.h")).unwrap();
    let code = header.lines().filter(|line| !line.trim_start().starts_with(['/', '#']));
    let mut declared =
        Vec::from_iter(code.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next()));
    declared.sort_unstable();
    assert_eq!(Vec::from_iter(symbols.lines()), declared);
}

fn the_n_body_example_adds_at_most_twelve_lines() {
    let source = fs::read_to_string(data("../capi/examples/nbody.cu")).unwrap();
    let code = source.lines().filter(|line| !line.starts_with("//"));
    let (added, own): (Vec<_>, Vec<_>) = code.partition(|line| line.ends_with("// cugraft"));
    assert!((1..=12).contains(&added.len()), "{added:#?}");
    assert!(!own.iter().any(|line| line.contains("cugraft") || line.contains("viewer")));
}

/// `c/device.cu` needs cuFFT, so its own test compiles it.
fn the_cuda_programs_compile_with_no_warning() {
    let found = Compiler::for_gpu(90, u32::MAX).unwrap().host_code_support().unwrap();
    let nvcc = found.split_once(", at ").unwrap().1;
    let installed = Installed::new();
    for source in ["../capi/examples/nbody.cu", "../capi/examples/fountain.cu", "../bench/c_frame.cu"] {
        expect(0, installed.command(nvcc, &format!("{STRICT_CUDA} -Iprefix/include -c")).arg(data(source)));
    }
}

fn it_follows_streams_and_graphs() {
    let flags = format!("{STRICT_CUDA} -arch=native -lcuda -lcufft");
    let installed = Installed::new().compile("nvcc", &flags, "c/device.cu");
    for raster in ["cuda", "compute"] {
        expect(
            0,
            installed
                .program("cuda stream_order allocations mappings graphs libraries volumes_and_splats")
                .env("RASTER", raster),
        );
    }
    expect(0, &mut installed.program("cuda reset"));
}

fn the_cuda_examples_run() {
    let installed = Installed::with_examples("");
    expect(0, &mut installed.command("build/nbody", "300"));
    // A drop leaves the nozzle at an even rate, and all have after three seconds.
    let said = expect(0, &mut installed.command("build/fountain", "90")).stdout;
    let drops: u32 = said.split(' ').next().unwrap().parse().unwrap();
    assert!(drops.abs_diff(200_000) < 2000, "{said}");
    for name in ["nbody.png", "fountain.png"] {
        let image = Image::load(&installed.path(name));
        let sky = image.pixels.iter().step_by(image.width).zip(image.pixels.chunks(image.width));
        let far_from = |a: &[u8; 3], b: &[u8; 3]| a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > 40);
        let drawn: usize =
            sky.map(|(sky, row)| row.iter().filter(|pixel| far_from(pixel, sky)).count()).sum();
        assert!(drawn > image.pixels.len() / 50, "{name} has {drawn} pixels that stand out");
    }
}
