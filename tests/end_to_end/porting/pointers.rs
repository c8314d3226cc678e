//! Buffers of pointers, and elements of buffers as arguments. On a GPU, a kernel here follows a stored
//! pointer only once it is known to be right.

use cugraft::{Backend, LaunchMode, Scene, Session};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        an_element_is_its_value_at_the_launch,
        a_table_follows_swaps_growth_and_reloads,
        a_table_follows_a_rotating_buffer_and_the_picture,
        a_change_to_a_table_fails_the_frame,
    );
    register!(suite.test(&[]):
        a_reload_leaves_no_address_of_the_old_code,
        growth_leaves_no_address_of_an_old_buffer,
        each_mistake_is_named,
    );
    register!(suite.test(&[Need::Nvrtc]): they_compile_for_a_gpu);
}

fn scene([toml, source]: [&str; 2]) -> Scene {
    scene_from(&format!("{ANY_DRAW}{toml}"), source)
}

fn step(session: &mut Session, frames: usize) -> String {
    (0..frames).for_each(|_| session.step().unwrap());
    session.finish().unwrap();
    session.take_notes().concat()
}

/// Every thread of `append` raises the count that all of them were given.
const ELEMENTS: [&str; 2] = [
    "buffers.count = { type = 'uint', count = 2 }
     buffers.log = { type = 'int', count = 4096 }
     buffers.totals = { type = 'Total', count = 2 }
     buffers.seen = { type = 'float', count = 5 }
     constants.before = 'count[1]'
     steps = [{ kernel = 'append', threads = 1024, block = 32, args = ['log', 'count + 1', 'count[1]'] },
              { kernel = 'sum', threads = 1, args = ['totals + 1', 'count[2 - 1]'] },
              { kernel = 'note', threads = 1, waits_itself = true,
                args = ['seen', 'totals[1]', 'totals[1].mean', { n = 'count[1]', way = 'totals[1].way' }] }]",
    "struct Total { double mean; float2 way; short n; };
     struct Given { size_t n; float2 way; };
     __constant__ int before;
     __global__ void append(int* log, unsigned* count, int n) {
         log[(n + blockIdx.x * 32 + threadIdx.x) % 4096] = n;
         atomicAdd(count, 1);
     }
     __global__ void sum(Total* total, unsigned n) { *total = {n / 4.0, {0, n + 1.0f}, short(n + 2)}; }
     __global__ void note(float* seen, Total total, float mean, Given given) {
         seen[0] = total.n, seen[1] = mean, seen[2] = given.n, seen[3] = given.way.y, seen[4] = before;
     }",
];

fn an_element_is_its_value_at_the_launch(backend: Backend) {
    for mode in [LaunchMode::Graph, LaunchMode::Stream] {
        let mut session = Session::new(&scene(ELEMENTS), &options(backend).launch(mode)).unwrap();
        step(&mut session, 4);
        assert!(values::<i32>(&mut session, "log") == Vec::from_iter((0..4096).map(|i| i / 1024 * 1024)));
        assert_eq!(values::<f32>(&mut session, "seen"), [4098.0, 1024.0, 4096.0, 4097.0, 3072.0]);
    }
}

/// Only the table leads `advance` to the state. The table takes two launches to store.
const SWAPPED: [&str; 2] = [
    "sizes.room = { default = 16, grows_to = 'count' }
     buffers.count = { type = 'uint', count = 1 }
     buffers.wrong = { type = 'uint', count = 1 }
     buffers.old = { type = 'int', count = 'room' }
     buffers.new = { type = 'int', count = 'room' }
     buffers.table = { type = 'int *', points_to = ['old', 'null', 'null', 'null', 'null', 'null', 'null',
         'null', 'null', 'null', 'null', 'null', 'null', 'null', 'null', 'null', 'null', '&new[room - 1]'] }
     [[steps]]
     repeat = 3
     swap = ['old', 'new']
     steps = [{ kernel = 'judge', threads = 1,
                args = ['wrong', 'table', 'old', 'new + room - 1', 'count', 'frame'] },
              { kernel = 'advance', threads = 1, args = ['table', 'wrong[0]', 'room'] }]",
    "__global__ void judge(unsigned* wrong, const int* const* table, const int* first, const int* last,
                           unsigned* count, int frame) {
         *wrong += table[0] != first || table[1] || table[16] || table[17] != last;
         *count = frame < 2 ? 1 : 5000;
     }
     __global__ void advance(int** table, bool is_wrong, int room) {
         if (!is_wrong) table[17][1 - room] = *table[0] + 1;
     }",
];

fn a_table_follows_swaps_growth_and_reloads(backend: Backend) {
    let mut session = Session::new(&scene(SWAPPED), &options(backend).batch(1)).unwrap();
    // A session whose buffers have been lent out goes on with the larger ones.
    session.share_buffer("count").unwrap();
    assert_contains(&session.share_buffer("table").err().unwrap().to_string(), &["has `points_to`"]);
    assert_eq!(step(&mut session, 3) + &step(&mut session, 2), "");
    let state = values::<i32>(&mut session, "old");
    assert_eq!((state[0], state.len()), (15, 5000));
    session.reload(&scene([SWAPPED[0], &SWAPPED[1].replace("+ 1;", "+ 100;")])).unwrap();
    assert_eq!(step(&mut session, 1), "");
    assert_eq!(values::<u32>(&mut session, "wrong"), [0]);
    assert_eq!(values::<i32>(&mut session, "old")[0], 315);
}

const MOVING: [&str; 2] = [
    "buffers.shown = { type = 'float3', count = 1, rewritten = true }
     buffers.kept = { type = 'float4', count = 1 }
     buffers.fields = { type = 'const float*', points_to = ['shown', '(float*)kept + 2'] }
     buffers.pictures = { type = 'float4*', points_to = 'picture' }
     buffers.right = { type = 'int', count = 2 }
     buffers.posted = { type = 'int', count = 1 }
     constants.in_constant = 'fields'
     steps = [{ kernel = 'begin', threads = 1, args = ['right', 'kept'], once = true },
              { kernel = 'show', threads = 1, args = ['shown', 'right'] },
              { kernel = 'judge', threads = 1, args = ['right', 'shown', 'fields[0]'] }]
     post = { kernel = 'paint', threads = 1, args = ['posted', 'picture', 'pictures'] }",
    "__constant__ const float* const* in_constant;
     __global__ void begin(int* right, const float4* kept) {
         right[1] = in_constant && in_constant[1] == &kept->z;
     }
     __global__ void show(float3* shown, int* right) { shown->x = *right; }
     __global__ void judge(int* right, const float3* shown, const float* first) {
         *right += first == &shown->x;
     }
     __global__ void paint(int* posted, float4* picture, float4** all) {
         *posted += *all == picture ? 1 : 1000;
     }",
];

fn a_table_follows_a_rotating_buffer_and_the_picture(backend: Backend) {
    // With post steps no buffer rotates.
    let (without_post, _) = MOVING[0].split_once("post =").unwrap();
    let toml = without_post.replace("'picture'", "'kept'").replace("constants.in_constant = 'fields'", "");
    let rotating =
        scene_from(&format!("draw = {{ primitive = 'points', positions = 'shown' }}\n{toml}"), MOVING[1]);
    let mut session = Session::new(&rotating, &options(backend)).unwrap();
    (0..20).for_each(|_| session.draw().unwrap());
    assert_eq!(values::<i32>(&mut session, "right")[0], 20);
    session.close().unwrap();

    let toml = MOVING[0].replace(", rewritten = true", "");
    let mut session = Session::new(&scene([&toml, MOVING[1]]), &options(backend).resolution(32, 32)).unwrap();
    session.capture().unwrap();
    session.resize([200, 100]).unwrap();
    session.render().unwrap();
    assert_eq!(values::<i32>(&mut session, "right"), [1, 1]);
    assert_eq!(values::<i32>(&mut session, "posted"), [2]);
}

const RIGHT: [&str; 2] = [
    "buffers.a = { type = 'float', count = 4 }
     buffers.b = { type = 'float', count = 4 }
     buffers.n = { type = 'uint', count = 1 }
     buffers.table = { type = 'float*', points_to = ['a', 'b'] }
     steps = [{ kernel = 'run', threads = 1, args = ['table', 'n[0]', 'a', 'frame'] }]",
    "__global__ void run(float** table, int n, float* a, int frame) { if (frame == 2) table[1] = a; }",
];

fn a_change_to_a_table_fails_the_frame(backend: Backend) {
    let mut session = Session::new(&scene(RIGHT), &options(backend)).unwrap();
    step(&mut session, 2);
    let error = session.step().and_then(|()| session.finish()).unwrap_err();
    assert_contains(&error.to_string(), &["a kernel has changed `table`", "`once` step"]);
}

/// What to replace, with what, and what the message must say.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &[&str])] = &[
    ("'n[0]'", "'n[1]'", &["`n` holds 1, so it has no element 1"]),
    ("'n[0]'", "'n[0] - 1'", &["only the GPU knows `n[…]`", "arithmetic in the kernel"]),
    ("'n[0]'", "'n'", &["`n` is a buffer; its first element is `n[0]`"]),
    ("'n[0]'", "'a[0]'", &["parameter 2 of kernel `run` cannot hold every float", "scene.toml:8"]),
    ("'n[0]'", "'n[0].x'", &["has no field `x`"]),
    ("'uint'", "'size_t'", &["cannot hold every unsigned long"]),
    ("'a', 'frame'", "'a[1]', 'frame'", &["is a pointer, and the step gives a value"]),
    ("threads = 1", "threads = 'n[0]'", &["only the GPU knows", "Launch enough threads"]),
    ("['table',", "['a',", &["has type float**, but buffer `a` holds float", "`points_to`"]),
    ("'a', 'frame'", "'table', 'frame'",
     &["has type float*, but buffer `table` holds float*; the buffer is a float**"]),
    ("'b']", "'n']", &["a pointer in `table` has type float*, but buffer `n` holds uint"]),
    ("'b']", "'b + 4']", &["16 bytes into buffer `b`"]),
    ("'b']", "'c']", &["no buffer `c`"]),
    ("'b']", "3]", &["`points_to` takes addresses"]),
    ("'b']", "'table']", &["cannot be pointed at"]),
    ("'b']", "'b'], count = 3", &["takes no `count`"]),
    ("'float*'", "'float'", &["write its type as `float*`"]),
    ("points_to = ['a', 'b']", "file = 'all.bin'", &["a file cannot give pointers"]),
    ("steps = [", "steps = [{ fill = 'table' }, ", &["only the scene's kernels can take it"]),
    ("steps = [", "steps = [{ repeat = 1, swap = ['table', 'a'], steps = [] }, ",
     &["`table` has `points_to`, so it cannot swap"]),
    ("steps = [", "constants.all = 'table'\nsteps = [{ repeat = 2, swap = ['a', 'b'], steps = [] }, ",
     &["`a` is in [constants]"]),
    ("points_to = ['a', 'b'] }\n     steps = [",
     "count = 2 }\nsteps = [{ repeat = 3, swap = ['a', 'b'], steps = [] }, ",
     &["`run` may store pointers to `a` in `table`"]),
];

fn each_mistake_is_named() {
    let folder = folder_with(&[("k.cu", RIGHT[1])]);
    for (right, wrong, message) in MISTAKES {
        assert!(RIGHT[0].contains(right), "{right}");
        let text = format!("source = 'k.cu'\n{ANY_DRAW}{}", RIGHT[0].replacen(right, wrong, 1));
        std::fs::write(folder.path().join("scene.toml"), text).unwrap();
        assert_contains(
            &expect(1, &mut cugraft(folder.path(), "check scene.toml --backend cpu")).stderr,
            message,
        );
    }
}

/// Each buffer that `make` fills hides an object, or its address, in another way.
const OBJECTS: [&str; 2] = [
    "buffers.typed = { type = 'Shape*', count = 1 }
     buffers.named = { type = 'ShapePointer', count = 1 }
     buffers.handle = { type = 'Handle', count = 1 }
     buffers.arena = { type = 'float4', count = 1 }
     buffers.word = { type = 'ulonglong', count = 1 }
     buffers.copied = { type = 'ulonglong', count = 1 }
     buffers.seen = { type = 'float', count = 7 }
     steps = [{ kernel = 'make<Shape*>', threads = 1, args = 'typed', once = true },
              { kernel = 'make<Shape*>', threads = 1, args = 'named', once = true },
              { kernel = 'make<Handle>', threads = 1, args = 'handle', once = true },
              { kernel = 'make<Word>', threads = 1, args = 'word', once = true },
              { kernel = 'build', threads = 1, args = 'arena', once = true },
              { copy = 'word', to = 'copied', once = true },
              { kernel = 'go', threads = 1,
                args = ['seen', 'typed', 'named[0]', 'handle', 'arena', 'copied'] }]",
    "struct Shape { __device__ virtual float height() const = 0; };
     struct Flat : Shape { __device__ float height() const { return 1; } };
     typedef Shape* ShapePointer;
     typedef unsigned long long Word;
     struct Handle { Word address; };
     template <class T> __global__ void make(T* to) { Shape* made = new Flat; memcpy(to, &made, 8); }
     __global__ void build(float4* arena) { Flat flat; memcpy(arena, &flat, sizeof flat); }
     __global__ void go(float* seen, Shape** typed, const Shape* named, Handle* handle, float4* arena,
                        Word* copied) {
         const Shape* all[] = {*typed, named, (Shape*)handle->address, (Shape*)arena, (Shape*)*copied};
         for (int i = 0; i < 5; ++i) seen[i] = all[i]->height();
         ++seen[5];
     }",
];

/// A stale address would fault a GPU, so this runs only on the CPU.
fn a_reload_leaves_no_address_of_the_old_code() {
    let edited = OBJECTS[1].replace("return 1", "return 2");
    let in_frame_0 = OBJECTS[0].replace(
        "{ kernel = 'make<Shape*>', threads = 1, args = 'typed', once = true }",
        "{ if = 'frame == 0', steps = { kernel = 'make<Shape*>', threads = 1, args = 'typed' } }",
    );
    let restarts = ["typed", "handle", "arena", "copied"].map(|name| format!("buffer `{name}` starts again"));
    for (toml, frames, notes) in [
        (OBJECTS[0], 4, &restarts.each_ref().map(String::as_str)[..]),
        (&in_frame_0, 1, &["the scene starts again from frame 0", "`typed`"]),
    ] {
        let mut session = Session::new(&scene([toml, OBJECTS[1]]), &options(Backend::Cpu)).unwrap();
        step(&mut session, 3);
        session.reload(&scene([toml, &edited])).unwrap();
        assert_contains(&session.take_notes().concat(), notes);
        step(&mut session, 1);
        assert_eq!(session.frame(), frames);
        assert_eq!(values::<f32>(&mut session, "seen")[..6], [2.0, 2.0, 2.0, 2.0, 2.0, frames as f32]);
    }
}

/// Frame 0 stores the pointer, so the scene cannot just go on with larger buffers.
fn growth_leaves_no_address_of_an_old_buffer() {
    let toml = "sizes.room = { default = 16, grows_to = 'count' }
        buffers.count = { type = 'uint', count = 1 }
        buffers.items = { type = 'int', count = 'room' }
        buffers.last = { type = 'int*', count = 1 }
        steps = { kernel = 'go', threads = 1, args = ['last', 'items', 'count', 'frame'] }";
    let source = "__global__ void go(int** last, int* items, unsigned* count, int frame) {
            if (frame == 0) *last = items;
            ++**last, *count = frame < 2 ? 1 : 5000;
        }";
    let mut session = Session::new(&scene([toml, source]), &options(Backend::Cpu).batch(1)).unwrap();
    session.share_buffer("count").unwrap();
    assert_contains(&step(&mut session, 3), &["starts again from frame 0", "`last`"]);
    step(&mut session, 4);
    assert_eq!((session.frame(), values::<i32>(&mut session, "items")[0]), (4, 4));
}

fn they_compile_for_a_gpu() {
    for [toml, source] in [ELEMENTS, SWAPPED, MOVING, OBJECTS] {
        let toml = format!("source = 'k.cu'\n{ANY_DRAW}{}", toml.replace(", rewritten = true", ""));
        let folder = folder_with(&[("s.toml", &toml), ("k.cu", source)]);
        let said = expect(0, &mut cugraft(folder.path(), "check s.toml --sm 90")).stdout;
        assert_eq!(said, "s: no mistakes found\n");
    }
}
