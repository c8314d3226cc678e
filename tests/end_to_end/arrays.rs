//! A program's own arrays, in the settings that the Python package's tests cannot reach.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bytemuck::cast_slice;
use cugraft::{
    Backend, CaptureOptions, DeviceArray, LaunchMode, Number, Scene, Session, Source,
    interop::cuda::{Graph, Work},
};

use crate::{
    register,
    support::{ANY_DRAW, RASTERS, Suite, assert_contains, options, scene_from, scene_with, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        each_write_reaches_its_own_frame_in_every_mode,
        a_picture_on_the_device_is_the_captured_one,
        an_interrupted_capture_leaves_no_stale_picture,
        what_could_not_work_is_refused,
        a_number_that_does_not_fit_is_an_error_unless_it_saturates,
    );
}

const IMAGE: &str = "steps = []
    buffers.cells = { type = 'uchar4', count = 1 }
    draw = { primitive = 'image', size = [1, 1], colours = 'cells' }";

fn bytes_of(array: &DeviceArray) -> Vec<u8> {
    let array = array.to_host().unwrap();
    let bytes = array.shape().iter().product::<usize>() * array.number().bytes();
    // SAFETY: it is on the host, and is ours alone.
    unsafe { std::slice::from_raw_parts(array.address() as *const u8, bytes) }.to_vec()
}

fn each_write_reaches_its_own_frame_in_every_mode(backend: Backend) {
    let scene = Scene::from_text("image", IMAGE).unwrap();
    for (&mode, batch) in LaunchMode::ALL.iter().zip([1; 4]).chain([(&LaunchMode::Graph, 8)]) {
        let mut session =
            Session::new(&scene, &options(backend).resolution(4, 4).launch(mode).batch(batch)).unwrap();
        let mut stamped = |stamp: u8| {
            session.write_buffer(
                "cells",
                &Source::from_bytes(cast_slice(&[f64::from(stamp); 4]), Number::F64)?,
            )?;
            (0..stamp % 3).try_for_each(|_| session.draw())?;
            session.capture_on_device(&CaptureOptions::default())
        };
        let pictures = Vec::from_iter((0..100).map(|stamp| stamped(stamp).unwrap()));
        session.close().unwrap();
        for (stamp, picture) in (0..).zip(pictures) {
            assert_eq!(bytes_of(picture.rgb()), [stamp; 48], "{mode}, in batches of {batch}");
        }
    }
}

fn a_picture_on_the_device_is_the_captured_one(backend: Backend) {
    for (name, settings) in [("ripple", ""), ("isosurface", "n=24"), ("ocean", "n=32 columns=40 rows=24")] {
        let depths = RASTERS.map(|raster| {
            let open = || {
                Session::new(
                    &scene_with(name, settings),
                    &options(backend).resolution(161, 90).raster(raster),
                )
            };
            let (mut first, mut second) = (open().unwrap(), open().unwrap());
            let pictures = [false, true]
                .map(|depth| first.capture_on_device(&CaptureOptions::default().depth(depth)).unwrap());
            for picture in &pictures {
                assert_eq!(picture.to_host().unwrap(), second.capture().unwrap(), "{name}");
            }
            first.close().unwrap();
            bytemuck::pod_collect_to_vec::<_, f32>(&bytes_of(pictures[1].depth().unwrap()))
        });
        let pairs = depths[0].iter().zip(&depths[1]).filter(|(a, b)| a.is_finite() || b.is_finite());
        let (all, near) =
            (pairs.clone().count(), pairs.filter(|(a, b)| (*a / *b - 1.0).abs() < 0.01).count());
        assert!(
            all > 1000 && near > all * 98 / 100,
            "{name}: the rasterisers agree on {near} of {all} depths"
        );
    }
}

fn an_interrupted_capture_leaves_no_stale_picture(backend: Backend) {
    let scene = scene_from(
        "params.rounds = 0
        buffers = { cells = { type = 'uchar4', count = 1 }, sum = { type = 'uint', count = 1 } }
        steps = [{ kernel = 'slow', threads = 1, args = ['cells', 'sum', 'frame', 'rounds'] }]
        draw = { primitive = 'image', size = [1, 1], colours = 'cells' }",
        "__global__ void slow(uchar4* cell, unsigned* sum, int frame, unsigned rounds) {
            if (threadIdx.x > 0) return;
            unsigned state = *sum;
            for (unsigned round = 0; round < rounds; ++round) state = (state ^ state >> 7) * 2654435761u + round;
            *sum = state, cell->x = frame;
        }",
    );
    let (mut session, is_wanted) =
        (Session::new(&scene, &options(backend).resolution(1, 1)).unwrap(), Arc::new(AtomicBool::new(true)));
    let asked = is_wanted.clone();
    session.interrupt_when(move || asked.load(Ordering::Relaxed));
    session.set_param("rounds", if backend == Backend::Cpu { 2e9 } else { 2e8 }).unwrap();
    assert_contains(&session.capture().unwrap_err().to_string(), &["interrupted"]);
    is_wanted.store(false, Ordering::Relaxed);
    session.set_param("rounds", 0.0).unwrap();
    assert_eq!(session.capture().unwrap().rgb(), [1, 0, 0]);
    session.close().unwrap();
}

fn what_could_not_work_is_refused(backend: Backend) {
    let scene = Scene::from_text("any", &format!("steps = []\n{ANY_DRAW}")).unwrap();
    let mut session = Session::new(&scene, &options(backend).batch(4)).unwrap();
    assert_contains(&session.share_buffer("any").unwrap_err().to_string(), &["a batch of 1"]);
    let refusal = session.attach_graph(Some(Work::child(&Graph::new()))).unwrap_err().to_string();
    assert_contains(&refusal, &[if backend == Backend::Cpu { "needs a GPU" } else { "a batch of 1" }]);
    for count in [2, 6] {
        let written = session.write_buffer("any", &Source::from_bytes(&[1; 6][..count], Number::U8).unwrap());
        assert_contains(&written.unwrap_err().to_string(), &["up to 1 elements of 3"]);
    }
    // SAFETY: neither is ever read.
    let [huge, elsewhere] = [(None, usize::MAX / 2), (Some(99), 3)]
        .map(|(device, length)| unsafe { Source::from_raw(8, device, Number::F64, &[(length, 1)]) });
    assert_contains(&huge.unwrap_err().to_string(), &["larger than any memory"]);
    assert_contains(
        &session.write_buffer("any", &elsewhere.unwrap()).unwrap_err().to_string(),
        &["CUDA device 99"],
    );
    session.resize([8, 8]).unwrap();
    session.draw().unwrap();
    assert_eq!(values::<f32>(&mut session, "any"), [0.0; 3]);
    session.close().unwrap();
}

fn a_number_that_does_not_fit_is_an_error_unless_it_saturates(backend: Backend) {
    let scene = Scene::from_text("image", IMAGE).unwrap();
    let mut session = Session::new(&scene, &options(backend)).unwrap();
    session.write_buffer("cells", &Source::repeated(9.0, 4)).unwrap();
    let numbers = [1.0, 2.5, 300.0, -1.0f32];
    let array = Source::from_bytes(cast_slice(&numbers), Number::F32).unwrap();
    for (source, message) in [(&array, "number 1 is 2.5"), (&Source::repeated(256.0, 4), "number 0 is 256")] {
        let error = session.write_buffer("cells", source).unwrap_err().to_string();
        assert_contains(&error, &[message, "does not fit in uint8"]);
        assert_eq!(values::<u8>(&mut session, "cells"), [9; 4]);
    }
    session.write_buffer("cells", &array.saturating()).unwrap();
    assert_eq!(values::<u8>(&mut session, "cells"), [1, 2, 255, 0]);
    session.close().unwrap();
}
