//! What a scene's frames leave out is noted once, and what is empty for good reason is not.

use cugraft::{Backend, Raster, Scene, Session};

use crate::{
    register,
    support::{
        Suite, assert_contains, folder_with, options,
        process::{backend_flag, cugraft, expect},
        scene_from,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        dropped_shapes_are_counted_with_no_wait,
        a_mesh_with_no_surface_is_noted_unless_it_grows_one,
        a_frame_that_outgrew_its_buffers_is_no_mistake,
        a_capture_of_one_frame_says_what_is_wrong,
    );
}

fn notes_after(frames: usize, scene: &Scene, backend: Backend) -> Vec<String> {
    let mut session = Session::new(scene, &options(backend).resolution(32, 24)).unwrap();
    (0..frames).for_each(|_| session.draw().unwrap());
    session.finish().unwrap();
    session.take_notes()
}

/// From frame 2 on, every tenth of 100 points is NaN.
fn dropped_shapes_are_counted_with_no_wait(backend: Backend) {
    let toml = "buffers.p = { type = 'float3', count = 100 }
        steps = { kernel = 'k', threads = 100, args = ['p', 'frame'] }
        draw = { name = 'dust', primitive = 'points', positions = 'p' }";
    let source = "__global__ void k(float3* p, int frame) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < 100) p[i] = make_float3(i, i % 7, frame >= 2 && i % 10 == 0 ? nanf(\"\") : 0);
    }";
    let options = options(backend).resolution(32, 24).raster(Raster::Compute).batch(1);
    let mut session = Session::new(&scene_from(toml, source), &options).unwrap();
    (0..20).for_each(|_| session.draw().unwrap());
    let notes = session.take_notes();
    assert_eq!(notes.len(), 1, "{notes:?}");
    assert_contains(&notes[0], &["draw `dust`: 10 points are not drawn in frame 2", "not finite"]);
    session.finish().unwrap();
    assert_eq!(session.take_notes(), [""; 0]);
}

/// The field is the distance from its middle, less 0.2 for each frame after the first.
fn ball(step: &str) -> Scene {
    let toml = format!(
        "params.on = 0
         buffers.f = {{ type = 'float', count = 512 }}
         steps = [{{ kernel = 'k', threads = 512, args = ['f', 'frame'] }}, {step}]
         draw.mesh = 'ball'"
    );
    let source = "__global__ void k(float* f, int frame) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        float x = i % 8 - 3.5f, y = i / 8 % 8 - 3.5f, z = i / 64 - 3.5f;
        if (i < 512) f[i] = sqrtf(x * x + y * y + z * z) - 0.2f * frame;
    }";
    scene_from(&toml, source)
}

const CUBES: &str = "use = 'marching_cubes', field = 'f', size = 8, as = 'ball'";

fn a_mesh_with_no_surface_is_noted_unless_it_grows_one(backend: Backend) {
    let growing = ball(&format!("{{ {CUBES} }}"));
    let notes = notes_after(2, &growing, backend);
    assert_eq!(notes.len(), 1, "{notes:?}");
    assert_contains(&notes[0], &["mesh `ball`", "never crosses `level`"]);
    assert_eq!(notes_after(9, &growing, backend), [""; 0]);
    let switched_off = ball(&format!("{{ if = 'on > 0', steps = [{{ {CUBES} }}] }}"));
    assert_eq!(notes_after(2, &switched_off, backend), [""; 0]);
}

/// Until it has grown, the mesh has indices past the vertices that there is room for.
fn a_frame_that_outgrew_its_buffers_is_no_mistake(backend: Backend) {
    let notes = notes_after(30, &ball(&format!("{{ {CUBES}, level = 2.5, room = 100 }}")), backend);
    assert!(!notes.is_empty() && notes.iter().all(|note| note.contains("has grown")), "{notes:?}");
}

fn a_capture_of_one_frame_says_what_is_wrong(backend: Backend) {
    let toml = "source = 'k.cu'
        camera = { position = [0, 0, 4], target = [0, 0, 9] }
        buffers = { p = { type = 'float3', count = 4 }, c = { type = 'uchar4', count = 4 } }
        steps = { kernel = 'k', blocks = 1, block = 4, args = ['p', 'c'] }
        draw = { name = 'dust', primitive = 'points', positions = 'p', colours = 'c' }";
    let source = "__global__ void k(float3* p, uchar4* c) {
        p[threadIdx.x] = make_float3(threadIdx.x, 1, 0);
        c[threadIdx.x] = make_uchar4(1, 0, 1, 255);
    }";
    let folder = folder_with(&[("s.toml", toml), ("k.cu", source)]);
    let mut command = cugraft(folder.path(), "capture s.toml --resolution 32x24 --out x.png");
    let errors = expect(0, command.arg(backend_flag(backend))).stderr;
    for note in ["note: the camera sees nothing of `dust`", "note: draw `dust`: the colours are too dark"] {
        assert_eq!(errors.matches(note).count(), 1, "{errors}");
    }
}
