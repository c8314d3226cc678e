//! What is legal but may not be meant is mentioned once; and what a reload cannot keep starts again, with a note.

use cugraft::{Backend, LaunchMode, Scene, Session};

use crate::{
    register,
    support::{
        ANY_DRAW, Suite, assert_contains, folder_with, options,
        process::{backend_flag, cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_loop_at_its_cap_is_mentioned_once,
        a_replay_after_growth_is_mentioned_once,
        a_reload_restarts_a_buffer_whose_layout_has_changed,
        a_reload_restarts_a_buffer_whose_layout_is_hidden,
        a_reload_restarts_buffers_with_pointers,
        growth_restarts_what_it_would_garble,
    );
}

fn start(toml: &str, source: &str, backend: Backend) -> Session {
    Session::new(&scene_from(&format!("{ANY_DRAW}{toml}"), source), &options(backend).batch(1)).unwrap()
}

fn step(session: &mut Session, frames: usize) -> Vec<String> {
    (0..frames).for_each(|_| session.step().unwrap());
    session.finish().unwrap();
    session.take_notes()
}

/// Frame k wants k turns, and the cap is 5.
fn a_loop_at_its_cap_is_mentioned_once(backend: Backend) {
    let toml = "buffers.left = { type = 'uint', count = 1 }
        steps = [{ kernel = 'want', blocks = 1, block = 1, args = ['left', 'frame'] },
                 { while = 'left', cap = 5, steps = [{ kernel = 'turn', blocks = 1, block = 1, args = ['left'] }] }]";
    let source = "__global__ void want(unsigned* left, int frame) { *left = frame; }
                  __global__ void turn(unsigned* left) { --*left; }";
    for &mode in LaunchMode::ALL {
        let mut session = start(toml, source, backend);
        session.set_launch_mode(mode).unwrap();
        assert_eq!(step(&mut session, 6), [""; 0], "a loop that ends by itself on its last turn is whole");
        let notes = step(&mut session, 40);
        assert_eq!(notes.len(), 1, "{notes:?}");
        assert_contains(&notes[0], &["`while left", "cap", "frame 6"]);
        assert_eq!(values::<u32>(&mut session, "left"), [45 - 5]);
        assert_eq!(step(&mut session, 40), [""; 0]);
    }
}

const GROWING: &str = "sizes.room = { default = 16, grows_to = 'count' }
    buffers.count = { type = 'uint', count = 1 }
    buffers.items = { type = 'float', count = 'room' }\n";

fn a_replay_after_growth_is_mentioned_once(backend: Backend) {
    let steps = "steps = { kernel = 'k', blocks = 1, block = 1, args = ['count', 'frame'] }";
    let toml = format!("source = 'k.cu'\n{ANY_DRAW}{GROWING}{steps}");
    let source = "__global__ void k(unsigned* count, int frame) { *count = 10 + frame; }";
    let folder = folder_with(&[("s.toml", &toml), ("k.cu", source)]);
    for (frames, notes) in [(7, 0), (100, 1)] {
        let mut command = cugraft(folder.path(), &format!("export s.toml --frames {frames} --out x.ply"));
        let said = expect(0, command.arg(backend_flag(backend))).stderr;
        assert_eq!(said.matches("note: size `room` has grown").count(), notes, "{said}");
        assert_eq!(said.matches("runs again from frame 0").count(), notes, "{said}");
    }
}

/// `speed` counts the frames since the buffer was filled.
fn a_reload_restarts_a_buffer_whose_layout_has_changed(backend: Backend) {
    let source = |fields: &str| {
        format!(
            "struct Body {{ {fields} }};
             __global__ void fill(Body* body) {{ body->mass = 100, body->speed = 0; }}
             __global__ void go(Body* body, float* seen) {{ seen[0] = body->mass, seen[1] = ++body->speed, ++seen[2]; }}"
        )
    };
    for element in ["Body", "float2"] {
        let toml = format!(
            "buffers.body = {{ type = '{element}', count = 1 }}
             buffers.seen = {{ type = 'float', count = 3 }}
             steps = [{{ kernel = 'fill', blocks = 1, block = 1, args = ['body'], once = true }},
                      {{ kernel = 'go', blocks = 1, block = 1, args = ['body', 'seen'] }}]"
        );
        let mut session = start(&toml, &source("float mass, speed;"), backend);
        step(&mut session, 3);
        let mut reload = |fields| {
            session.reload(&scene_from(&format!("{ANY_DRAW}{toml}"), &source(fields))).unwrap();
            (step(&mut session, 1), values::<f32>(&mut session, "seen"))
        };
        assert_eq!(reload("float mass; /* kept */ float speed;"), (vec![], vec![100.0, 4.0, 4.0]));
        let note = "buffer `body` starts again, because its layout has changed";
        assert_eq!(reload("float speed, mass;"), (vec![note.into()], vec![100.0, 1.0, 5.0]));
    }
}

fn a_reload_restarts_a_buffer_whose_layout_is_hidden(backend: Backend) {
    let source = |fields: &str| {
        format!(
            "struct Body {{ {fields} }};
             __global__ void fill(void* body) {{ ((Body*)body)->mass = 100; }}
             __global__ void go(void* body, float* seen) {{ *seen = ++((Body*)body)->mass; }}"
        )
    };
    let toml = "buffers.body = { type = 'float', count = 2 }
        buffers.seen = { type = 'float', count = 1 }
        steps = [{ kernel = 'fill', blocks = 1, block = 1, args = ['body'], once = true },
                 { kernel = 'go', blocks = 1, block = 1, args = ['body', 'seen'] }]";
    // In one folder, since a cubin has its sources' paths.
    let folder = folder_with(&[("s.toml", &format!("source = 'k.cu'\n{ANY_DRAW}{toml}"))]);
    let load = |fields| {
        std::fs::write(folder.path().join("k.cu"), source(fields)).unwrap();
        Scene::load(folder.path().join("s.toml")).unwrap()
    };
    let mut session = Session::new(&load("float mass, speed;"), &options(backend)).unwrap();
    step(&mut session, 3);
    for (fields, mass, notes) in [("float mass, speed;", 104.0, 0), ("float speed, mass;", 101.0, 1)] {
        session.reload(&load(fields)).unwrap();
        assert_eq!(step(&mut session, 1).len(), notes);
        assert_eq!(values::<f32>(&mut session, "seen"), [mass]);
    }
}

/// A stale pointer would fault, so each reload is judged by its notes before any frame runs.
fn a_reload_restarts_buffers_with_pointers(backend: Backend) {
    for (parameter, stored, loaded) in [
        ("Shape**", "(Shape*)new Flat", "*shapes"),
        ("void*", "(Shape*)new Flat", "*(Shape**)shapes"),
        ("unsigned long long*", "(unsigned long long)new Flat", "(Shape*)*shapes"),
    ] {
        let source = |height: u32| {
            format!(
                "struct Shape {{ __device__ virtual float height() const = 0; }};
                 struct Flat : Shape {{ __device__ float height() const {{ return {height}; }} }};
                 __global__ void make({parameter} shapes) {{ *(decltype({stored})*)shapes = {stored}, ((int*)shapes)[2] = 1; }}
                 __global__ void go({parameter} shapes, float* seen, unsigned long long* turns) {{
                     *seen = ({loaded})->height(), ++*turns;
                 }}"
            )
        };
        let toml = "buffers.shapes = { type = 'ulonglong', count = 2 }
            buffers.turns = { type = 'ulonglong', count = 1 }
            buffers.seen = { type = 'float', count = 1 }
            steps = [{ kernel = 'make', blocks = 1, block = 1, args = ['shapes'], once = true },
                     { kernel = 'go', blocks = 1, block = 1, args = ['shapes', 'seen', 'turns'] }]";
        let mut session = start(toml, &source(1), backend);
        step(&mut session, 3);
        session.reload(&scene_from(&format!("{ANY_DRAW}{toml}"), &source(2))).unwrap();
        assert_contains(&session.take_notes().concat(), &["buffer `shapes` starts again", "pointers"]);
        step(&mut session, 1);
        assert_eq!(values::<f32>(&mut session, "seen"), [2.0]);
        assert_eq!(values::<u64>(&mut session, "turns"), [4]);
    }
}

/// A session whose buffers have been lent out cannot run again, so it goes on with the larger ones.
fn growth_restarts_what_it_would_garble(backend: Backend) {
    let toml = format!(
        "{GROWING}defines.ROOM = 'room'
         buffers.table = {{ type = 'Table', count = 1 }}
         buffers.seen = {{ type = 'float', count = 1 }}
         steps = [{{ kernel = 'fill', blocks = 1, block = 1, args = ['table'], once = true }},
                  {{ kernel = 'go', blocks = 1, block = 1, args = ['table', 'seen', 'count', 'frame'] }}]"
    );
    let source = "struct Table { float rows[ROOM]; float last; };
        __global__ void fill(Table* table) { table->last = 9; }
        __global__ void go(const Table* table, float* seen, unsigned* count, int frame) {
            *seen = table->last, *count = frame < 2 ? 1 : 20;
        }";
    let mut session = start(&toml, source, backend);
    session.share_buffer("seen").unwrap();
    assert_contains(&step(&mut session, 3).concat(), &["every buffer starts again", "`table`"]);
    step(&mut session, 1);
    assert_eq!(values::<f32>(&mut session, "seen"), [9.0]);
}
