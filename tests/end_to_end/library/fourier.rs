//! Real Fourier transforms and their scales, against `rustfft` and cuFFT. The scenes have no source.

use cudarc::{
    cufft::{CudaFft, sys},
    driver::CudaContext,
};
use cugraft::{Backend, Scene, Session};
use rustfft::{FftDirection, FftPlanner, num_complex::Complex};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect},
        values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): real_transforms_match_rustfft, a_scale_multiplies_the_plain_sums);
    register!(suite.test(&[Need::Gpu, Need::Cufft]): real_transforms_match_cufft);
    register!(suite.test(&[Need::Nvrtc]): the_transforms_compile_for_a_gpu);
    register!(suite.test(&[]): a_wrong_layout_is_refused);
}

/// `buffers` has each one's name, type and count.
fn scene_text(buffers: &[(&str, &str, usize)], steps: &str) -> String {
    let buffer =
        |(name, kind, count): &_| format!("buffers.{name} = {{ type = '{kind}', count = {count} }}\n");
    format!("{ANY_DRAW}{}steps = [{steps}]", String::from_iter(buffers.iter().map(buffer)))
}

fn start(text: &str, backend: Backend) -> cugraft::Result<Session> {
    let mut session = Session::new(&Scene::from_text("s.toml", text)?, &options(backend))?;
    session.step().map(|()| session)
}

/// Every transform of random numbers: `reals` out of place, and `padded` and `padded_waves` in place.
fn all_transforms([nx, ny, nz]: [usize; 3], batches: usize) -> String {
    let rows = ny * nz * batches;
    let terms = (nx / 2 + 1) * rows;
    let buffers = [
        ("reals", "float", nx * rows),
        ("spectrum", "float2", terms),
        ("back", "float", nx * rows),
        ("unscaled", "float", nx * rows),
        ("padded", "float2", terms),
        ("in_place", "float2", terms),
        ("padded_waves", "float", 2 * terms),
        ("in_place_back", "float", 2 * terms),
    ];
    let size = format!("size = [{nx}, {ny}, {nz}]");
    let steps = format!(
        "{{ use = 'random', to = 'reals', low = -1, high = 1 }},
         {{ use = 'rfft', values = 'reals', to = 'spectrum', {size} }},
         {{ use = 'irfft', values = 'spectrum', to = 'back', {size} }},
         {{ use = 'irfft', values = 'spectrum', to = 'unscaled', {size}, scale = 1 }},
         {{ use = 'random', to = 'padded', low = -1, high = 1 }}, {{ copy = 'padded', to = 'in_place' }},
         {{ use = 'rfft', values = 'in_place', {size}, scale = 0.3 }},
         {{ use = 'random', to = 'padded_waves', low = -1, high = 1 }},
         {{ copy = 'padded_waves', to = 'in_place_back' }},
         {{ use = 'irfft', values = 'in_place_back', {size} }}"
    );
    scene_text(&buffers, &steps)
}

fn read(session: &mut Session, name: &str) -> Vec<f64> {
    values::<f32>(session, name).into_iter().map(f64::from).collect()
}

/// The plain sums, over the axes of `size`.
fn transformed(mut all: Vec<Complex<f64>>, size: [usize; 3], direction: FftDirection) -> Vec<Complex<f64>> {
    let mut stride = 1;
    for side in size {
        let fft = FftPlanner::new().plan_fft(side, direction);
        for first in (0..all.len()).filter(|first| first / stride % side == 0) {
            let mut line: Vec<_> = (0..side).map(|i| all[first + i * stride]).collect();
            fft.process(&mut line);
            (0..side).for_each(|i| all[first + i * stride] = line[i]);
        }
        stride *= side;
    }
    all
}

/// The first half of each row of the whole complex transform, as real and imaginary parts.
fn half_spectrum(reals: &[f64], size: [usize; 3]) -> Vec<f64> {
    let whole = transformed(reals.iter().map(Complex::from).collect(), size, FftDirection::Forward);
    whole.chunks(size[0]).flat_map(|row| &row[..=size[0] / 2]).flat_map(|it| [it.re, it.im]).collect()
}

/// The real part of the inverse of the whole spectrum. A missing term is the opposite one's conjugate.
fn reals_of(half: &[f64], size @ [nx, ny, nz]: [usize; 3]) -> Vec<f64> {
    let term =
        |row: usize, x: usize| Complex::new(half[row * (nx + 2) + 2 * x], half[row * (nx + 2) + 2 * x + 1]);
    let opposite =
        |row: usize| row / (ny * nz) * ny * nz + (nz - row / ny % nz) % nz * ny + (ny - row % ny) % ny;
    let whole = (0..half.len() / (nx + 2)).flat_map(|row| {
        (0..nx).map(move |x| if x <= nx / 2 { term(row, x) } else { term(opposite(row), nx - x).conj() })
    });
    transformed(whole.collect(), size, FftDirection::Inverse).iter().map(|it| it.re).collect()
}

#[track_caller]
fn assert_near(got: &[f64], wanted: &[f64], scale: f64, what: &str) {
    assert_eq!(got.len(), wanted.len(), "{what}");
    let error: f64 = got.iter().zip(wanted).map(|(got, wanted)| (got / scale - wanted).powi(2)).sum();
    let error = (error / wanted.iter().map(|it| it * it).sum::<f64>()).sqrt();
    assert!(error < 6e-7, "{what} is off by {error:e}");
}

fn real_transforms_match_rustfft(backend: Backend) {
    for (size, batches) in [([2, 1, 1], 3), ([4096, 1, 1], 2), ([4, 1, 16], 1), ([32, 8, 4], 2)] {
        let session = &mut start(&all_transforms(size, batches), backend).unwrap();
        let points = size.iter().product::<usize>() as f64;
        let unpadded =
            |all: Vec<f64>| all.chunks(size[0] + 2).flat_map(|row| row[..size[0]].to_vec()).collect();
        let reals = read(session, "reals");
        let padded: Vec<_> = unpadded(read(session, "padded"));
        let of_waves = reals_of(&read(session, "padded_waves"), size);
        for (got, wanted, scale, what) in [
            (read(session, "spectrum"), &half_spectrum(&reals, size), 1.0, "the spectrum"),
            (read(session, "back"), &reals, 1.0, "the inverse"),
            (read(session, "unscaled"), &reals, points, "the unscaled inverse"),
            (read(session, "in_place"), &half_spectrum(&padded, size), 0.3, "the spectrum in place"),
            (unpadded(read(session, "in_place_back")), &of_waves, 1.0 / points, "the inverse in place"),
        ] {
            assert_near(&got, wanted, scale, &format!("{what} of {size:?}"));
        }
    }
}

fn real_transforms_match_cufft() {
    let [nx, ny, nz] = [32, 8, 4];
    let mut session = start(&all_transforms([nx, ny, nz], 1), Backend::Cuda).unwrap();
    let reals = values::<f32>(&mut session, "reals");
    let [spectrum, unscaled] = ["spectrum", "unscaled"].map(|name| read(&mut session, name));
    session.close().unwrap();

    let stream = CudaContext::new(0).unwrap().default_stream();
    let plan = |kind| CudaFft::plan_3d(nz as i32, ny as i32, nx as i32, kind, stream.clone()).unwrap();
    let [forward, inverse] = [sys::cufftType::CUFFT_R2C, sys::cufftType::CUFFT_C2R].map(plan);
    let mut real_side = stream.clone_htod(&reals).unwrap();
    let mut complex_side = stream.alloc_zeros::<sys::float2>(spectrum.len() / 2).unwrap();
    forward.exec_r2c(&real_side, &mut complex_side).unwrap();
    let terms = stream.clone_dtoh(&complex_side).unwrap();
    let wanted = Vec::from_iter(terms.iter().flat_map(|it| [it.x, it.y]).map(f64::from));
    assert_near(&spectrum, &wanted, 1.0, "the spectrum");
    inverse.exec_c2r(&mut complex_side, &mut real_side).unwrap();
    let wanted = Vec::from_iter(stream.clone_dtoh(&real_side).unwrap().into_iter().map(f64::from));
    assert_near(&unscaled, &wanted, 1.0, "the unscaled inverse");
}

/// The sum of eight ones is 8.
fn a_scale_multiplies_the_plain_sums(backend: Backend) {
    let cases = [
        ("a", "size = [4, 2], inverse = true", 1.0),
        ("b", "size = [4, 2], inverse = true, scale = 1", 8.0),
        ("c", "size = [4, 2], scale = 'frame + 0.5'", 4.0),
        ("d", "size = 1, scale = 3", 3.0),
    ];
    let steps = cases.map(|(name, keys, _)| {
        format!("{{ fill = '{name}', value = [1, 0] }}, {{ use = 'fft', values = '{name}', {keys} }}")
    });
    let text = scene_text(&cases.map(|(name, ..)| (name, "float2", 8)), &steps.join(", "));
    let mut session = start(&text, backend).unwrap();
    for (name, keys, first) in cases {
        assert_eq!(values::<[f32; 2]>(&mut session, name)[0], [first, 0.0], "{keys}");
    }
}

fn the_transforms_compile_for_a_gpu() {
    let folder = folder_with(&[("s.toml", &all_transforms([32, 8, 4], 2))]);
    assert_eq!(
        expect(0, &mut cugraft(folder.path(), "check s.toml --sm 90")).stdout,
        "s: no mistakes found\n"
    );
}

fn a_wrong_layout_is_refused() {
    let buffers = [("reals", "float", 64), ("few", "float2", 32), ("waves", "float2", 40)];
    let mistakes: [(&str, &[&str]); 7] = [
        ("use = 'rfft', values = 'reals', to = 'few', size = [8, 8]", &["needs 40 elements", "5 float2"]),
        (
            "use = 'irfft', values = 'few', to = 'reals', size = [8, 8]",
            &["a multiple of 40", "`few` holds 32"],
        ),
        ("use = 'rfft', values = 'reals', size = [8, 8]", &["a multiple of 80", "padded to 10 floats"]),
        ("use = 'rfft', values = 'waves', to = 'reals', size = 8", &["`waves` holds float2", "use float"]),
        ("use = 'rfft', values = 'waves', to = 'waves', size = 8", &["leave `to` out"]),
        ("use = 'rfft', values = 'waves', size = [1, 8]", &["at least 2 along x"]),
        ("kernel = 'blur', threads = 1", &["no `source` in which to find `blur`", "s.toml:6"]),
    ];
    for (step, message) in mistakes {
        let error = start(&scene_text(&buffers, &format!("{{ {step} }}")), Backend::Cpu).err().expect(step);
        assert_contains(&error.to_string(), message);
    }
}
