//! Output that outgrows its buffers.

use cugraft::{Backend, LaunchMode, Scene, Session};

use crate::{
    register,
    support::{Suite, after, assert_contains, folder_with, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_mesh_that_starts_with_no_room_is_whole,
        state_is_as_if_there_had_always_been_room,
        a_count_that_no_memory_holds_is_an_error,
    );
}

fn isosurface(room: &str) -> Scene {
    let text = cugraft_assets::file("isosurface.toml").unwrap();
    let changed = text.replace("16 * n * n", room);
    assert_ne!(text, changed);
    // The room decides how triangles are shared among threads, and so how depths round. These two would show that.
    let changed = changed.replace("shadows = true", "").replace("occlusion = true", "");
    let folder = folder_with(&cugraft_assets::files().collect::<Vec<_>>());
    std::fs::write(folder.path().join("changed.toml"), changed).unwrap();
    let mut scene = Scene::load(folder.path().join("changed.toml")).unwrap();
    scene.set("n", "33").unwrap();
    scene
}

fn a_mesh_that_starts_with_no_room_is_whole(backend: Backend) {
    let take = |session: &mut Session| {
        session.set_param("scale", 0.3)?;
        let first = session.capture()?;
        session.set_param("scale", 1.0)?;
        let second = session.export()?;
        session.set_param("scale", 2.0)?;
        (0..20).try_for_each(|_| session.draw())?;
        Ok((first, second, values::<[f32; 3]>(session, "surface.positions"), session.capture()?))
    };
    let roomy = after(0, &isosurface("3 * n * n * n"), &options(backend), take);
    assert!(roomy.2.len() > 3 * roomy.1.positions.len() / 2);
    for mode in [LaunchMode::Graph, LaunchMode::HostCopy] {
        assert!(after(0, &isosurface("1"), &options(backend).launch(mode), take) == roomy, "{mode}");
    }
}

/// Each frame appends `rate` points and sums all of them, so a frame that was cut short would show in every later one.
fn appending(room: u32) -> Scene {
    let toml = format!(
        "sizes.room = {{ default = {room}, grows_to = 'count' }}
         params.rate = 3
         buffers = {{ points = {{ type = 'float3', count = 'room' }}, count = {{ type = 'uint', count = 1 }} }}
         steps = [{{ kernel = 'append', once = true, blocks = 1, block = 1, args = ['points', 'count', 'room', 5, 0] }},
                  {{ kernel = 'append', blocks = 1, block = 1, args = ['points', 'count', 'room', 'rate', 'frame'] }}]
         draw = {{ primitive = 'points', positions = 'points', count = 'count' }}"
    );
    let source = "__device__ float total;
        __global__ void append(float3* points, unsigned* count, unsigned room, unsigned rate, float frame) {
            for (unsigned i = *count; i < min(*count + rate, room); ++i) points[i] = make_float3(i, frame, total += 1);
            *count += rate;
        }";
    scene_from(&toml, source)
}

fn state_is_as_if_there_had_always_been_room(backend: Backend) {
    let take = |session: &mut Session| {
        session.set_param("rate", 10.0)?;
        (0..29).try_for_each(|_| session.step())?;
        session.export()
    };
    let frame_of = |i: u32| if i < 95 { i.saturating_sub(5) / 3 } else { 30 + (i - 95) / 10 };
    let wanted: Vec<_> = (0..395).map(|i| [i, frame_of(i), i + 1].map(|it| it as f32)).collect();
    for &mode in LaunchMode::ALL {
        assert_eq!(
            after(30, &appending(2), &options(backend).launch(mode), take).positions,
            wanted,
            "{mode}"
        );
    }
}

fn a_count_that_no_memory_holds_is_an_error(backend: Backend) {
    let mut session = Session::new(&appending(100), &options(backend)).unwrap();
    session.set_param("rate", 4e9).unwrap();
    for _ in 0..2 {
        assert_contains(
            &session.capture().unwrap_err().to_string(),
            &["`room` must grow to hold 4000000005"],
        );
    }
}
