//! The scene format's repeats, swaps, branches, loops, fills and copies.

use cugraft::{Backend, LaunchMode, Session};

use crate::{
    register,
    support::{ANY_DRAW, Suite, assert_contains, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        repeats_count_and_swap,
        a_swap_keeps_the_older_state_however_the_turns_are_split,
        one_thread_is_one_thread,
        branches_and_loops_go_by_buffers_sliders_and_sizes,
        a_condition_divides_exactly_and_guards_its_steps,
        fills_and_copies_set_every_value,
    );
    register!(suite.test(&[]): each_mistake_in_a_step_or_a_draw_is_named);
}

const SOURCE: &str = "
    struct Pair { short a, b; };
    __global__ void append(long long* to, const long long* from, int digit) { *to = *from * 10 + digit; }
    __global__ void collatz(unsigned* to, const unsigned* from, unsigned* goes_on, unsigned* turns) {
        *to = *from % 2 ? 3 * *from + 1 : *from / 2, *goes_on = *to != 1, ++*turns;
    }
    __global__ void add_to(long long* older, const long long* newer) { *older += *newer; }
    __global__ void tally(unsigned* count) { atomicAdd(count, 1); }
    __constant__ const long long* fixed;
    __global__ void spoil(Pair* pairs) { pairs[threadIdx.x] = {1, 2}; }";

const BUFFERS: &str = "sizes.n = 3
    params.slider = 0
    buffers.a = { type = 'longlong', count = 1 }
    buffers.b = { type = 'long long', count = 1 }
    buffers.x = { type = 'uint', count = 1 }
    buffers.y = { type = 'unsigned', count = 1 }
    buffers.flag = { type = 'uint', count = 1 }
    buffers.turns = { type = 'uint', count = 1 }
    buffers.points = { type = 'float3', count = 300 }
    buffers.more = { type = 'float3', count = 301 }
    buffers.bytes = { type = 'uchar4', count = 70 }
    buffers.real = { type = 'float', count = 27 }
    buffers.waves = { type = 'float2', count = 24 }
    buffers.pairs = { type = 'Pair', count = 5 }\n";

fn start(backend: Backend, mode: LaunchMode, steps: &str) -> Session {
    let one = "blocks = 1, block = 1";
    let toml = format!("{ANY_DRAW}{BUFFERS}steps = [{}]", steps.replace("ONE", one));
    Session::new(&scene_from(&toml, SOURCE), &options(backend).launch(mode)).unwrap()
}

fn repeats_count_and_swap(backend: Backend) {
    let inner = "{ repeat = 'i + 1', index = 'j', swap = ['a', 'b'], steps = { kernel = 'append', ONE, args = ['b', 'a', '3 * i + j + 1'] } }";
    let mut session =
        start(backend, LaunchMode::Graph, &format!("{{ repeat = 'n', index = 'i', steps = {inner} }}"));
    for wanted in [145_789, 145_789_145_789] {
        session.step().unwrap();
        assert_eq!(values::<i64>(&mut session, "a"), [wanted]);
    }
}

/// As in a leapfrog scheme, each of Fibonacci's numbers needs the two before it.
fn a_swap_keeps_the_older_state_however_the_turns_are_split(backend: Backend) {
    for (repeat, turns) in
        [("repeat = 1", 1), ("repeat = 2", 2), ("repeat = 3", 3), ("while = 'flag', cap = 4", 4)]
    {
        let steps = format!(
            "{{ fill = 'a', value = 1, once = true }}, {{ fill = 'flag', value = 1 }},
             {{ {repeat}, swap = ['a', 'b'], steps = {{ kernel = 'add_to', ONE, args = ['b', 'a'] }} }}"
        );
        let session = &mut start(backend, LaunchMode::Graph, &steps);
        (0..12 / turns).for_each(|_| session.step().unwrap());
        assert_eq!(["a", "b"].map(|name| values::<i64>(session, name)[0]), [233, 144], "{repeat}");
    }
}

fn one_thread_is_one_thread(backend: Backend) {
    let steps =
        "{ kernel = 'tally', threads = 1, args = ['x'] }, { kernel = 'tally', blocks = 1, args = ['y'] }";
    let session = &mut start(backend, LaunchMode::Graph, steps);
    session.step().unwrap();
    assert_eq!(["x", "y"].map(|name| values::<u32>(session, name)[0]), [1, 256]);
}

fn branches_and_loops_go_by_buffers_sliders_and_sizes(backend: Backend) {
    let steps = "{ fill = 'x', value = '25 + frame' }, { fill = 'flag', value = 1 }, { fill = 'turns' }, { fill = 'a' },
        { while = 'flag', cap = 100, swap = ['x', 'y'], steps = { kernel = 'collatz', ONE, args = ['y', 'x', 'flag', 'turns'] } },
        { if = 'flag', steps = { kernel = 'append', ONE, args = ['a', 'a', 1] }, else = { kernel = 'append', ONE, args = ['a', 'a', 2] } },
        { if = 'slider / 2', steps = { kernel = 'append', ONE, args = ['a', 'a', 3] } },
        { if = 'n > 3', steps = { kernel = 'missing', ONE }, else = { kernel = 'append', ONE, args = ['a', 'a', 4] } }";
    for &mode in LaunchMode::ALL {
        let mut session = start(backend, mode, steps);
        // From 25, 26 and 27, Collatz's rule reaches 1 in 23, 10 and 111 steps.
        for (slider, turns, digits) in [(0.0, 23, 24), (1.0, 10, 234), (0.0, 100, 14)] {
            session.set_param("slider", slider).unwrap();
            session.step().unwrap();
            assert_eq!(
                (values::<u32>(&mut session, "turns")[0], values::<i64>(&mut session, "a")[0]),
                (turns, digits),
                "{mode}"
            );
        }
    }
}

/// Outside their branches, the arguments would divide by zero or not fit.
fn a_condition_divides_exactly_and_guards_its_steps(backend: Backend) {
    let steps = "{ if = 'frame > 0', steps = { kernel = 'append', ONE, args = ['a', 'a', '6 / frame'] } },
        { if = 'frame < 2', steps = { fill = 'y' }, else = { fill = 'x', value = 'frame - 2' } },
        { if = 'slider > 0 && frame % slider == 0 || frame / 4 < 1 / 2', steps = { kernel = 'append', ONE, args = ['b', 'b', 'frame + 1'] } }";
    let session = &mut start(backend, LaunchMode::Graph, steps);
    (0..4).for_each(|_| session.step().unwrap());
    assert_eq!(
        (values::<i64>(session, "a")[0], values::<i64>(session, "b")[0], values::<u32>(session, "x")[0]),
        (632, 12, 1)
    );
}

fn fills_and_copies_set_every_value(backend: Backend) {
    let steps = "{ fill = 'points', value = [1, 'frame', 'n / 2'] }, { fill = 'more', value = -1, once = true }, { copy = 'points', to = 'more' },
        { fill = 'bytes', value = [1, 2, 3, 255] }, { kernel = 'spoil', blocks = 1, block = 5, args = ['pairs'] }, { fill = 'pairs' }";
    let session = &mut start(backend, LaunchMode::Graph, steps);
    (0..3).for_each(|_| session.step().unwrap());
    assert_eq!(values::<[f32; 3]>(session, "more"), [&[[1.0, 2.0, 1.5]; 300][..], &[[-1.0; 3]]].concat());
    assert_eq!(values::<[u8; 4]>(session, "bytes"), [[1, 2, 3, 255]; 70]);
    assert_eq!(values::<u32>(session, "pairs"), [0; 5]);
}

/// A line to add to a scene, and what the message must say.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str)] = &[
    ("steps = { kernal = 'append' }", "did you mean `kernel`?"),
    ("steps = { threads = 1 }", "a step needs `kernel`, `use`"),
    ("steps = { while = 'flag', steps = [] }", "a `while` needs `cap`"),
    ("steps = { while = 'points', cap = 1, steps = [] }", "holds float3, and a flag is a uint"),
    ("steps = { repeat = '1 << 62', steps = [] }", "over 20000 steps"),
    ("steps = { repeat = 2, index = 'n', steps = [] }", "`n` is already the name"),
    ("steps = { repeat = 2, swap = ['points', 'more'], steps = [] }", "types or counts differ"),
    ("steps = { repeat = 2, swap = [['a', 'b'], ['b', 'a']], steps = [] }", "`swap` names `b` twice"),
    ("steps = { repeat = 2, swap = ['a', 'b'], steps = [] }\nconstants.fixed = 'b + 0'", "`b` is in [constants]"),
    ("steps = { kernel = 'tally', blocks = 1, threads = 64 }", "the threads in each block are `block`"),
    ("steps = { if = 'flag', steps = { fill = 'a', once = true } }", "`once` belongs on one of [[steps]]"),
    ("steps = { fill = 'bytes', value = 256 }", "256 does not fit"),
    ("steps = { fill = 'points', value = [1, 2] }", "cannot set a float3 from 2 numbers"),
    ("steps = { fill = 'pairs', value = 1 }", "cannot give a value to a Pair"),
    ("steps = { fill = 'real', value = 'camera.x' }", "`camera.x` needs a [camera]"),
    ("steps = { copy = 'more', to = 'points' }", "needs 301 elements, but buffer `points` holds 300"),
    ("steps = { copy = 'x', to = 'real' }", "cannot turn uint into float"),
    ("steps = { use = 'marching_cube' }", "did you mean `marching_cubes`?"),
    ("steps = { use = 'marching_cubes', field = 'real', size = 4, as = 's' }", "needs 64 elements"),
    ("steps = { use = 'marching_cubes', field = 'points', size = 3, as = 's' }", "holds float3, which cannot be `field`"),
    ("steps = { use = 'marching_cubes', field = 'real', size = 3 }", "`marching_cubes` needs `as`"),
    ("steps = { use = 'fft', values = 'waves', size = 12 }", "powers of two up to 4096, not 12"),
    ("steps = { use = 'fft', values = 'waves', size = 16 }", "a multiple of 16 values"),
    ("steps = { use = 'fft', values = 'waves', size = 8, invers = true }", "did you mean `inverse`?"),
    ("steps = { use = 'reduce', values = 'x', to = 'y', op = 'mean' }", "the choices are sum, min, max"),
    ("steps = { use = 'compact', values = 'x', keep = 'y', to = 'x', count = 'flag' }", "buffer `x` in two roles"),
    ("steps = { use = 'bloom' }", "belongs in [[post]]"),
    ("steps = { fill = 'picture' }\npost = { fill = 'picture' }", "uses `picture`, so it belongs in [[post]]"),
    ("post = { fill = 'any' }", "a post step may use nothing that is drawn"),
    ("post = { fill = 'a' }", "post step `fill: clear` may write `a`, which step `fill: clear` uses"),
    ("post = { use = 'marching_cubes', field = 'real', size = 3, as = 's' }", "belongs in [[steps]]"),
    ("steps = { repeat = 2, steps = { use = 'marching_cubes', field = 'real', size = 3, as = 's' } }", "can make `s` only once in a frame"),
    ("steps = { while = 'flag', cap = 2, steps = { use = 'marching_cubes', field = 'real', size = 3, as = 's' } }", "only once in a frame"),
    ("steps = { use = 'marching_cubes', field = 'real', size = 3, as = 's', low = [0, 1, 0], high = 1 }", "`low` and `high` to differ"),
    ("steps = { while = 'frame < 3', cap = 1, steps = [] }", "goes by a uint buffer, not by an expression"),
    ("steps = { fill = 'x', value = 'time' }", "a whole number is needed here"),
    ("sizes.room = { default = 1, grows_to = 'real' }", "holds float, and a count is a uint"),
    ("params.kind = { choices = ['a', 'b'], default = 'c' }", "there is no choice `c`"),
    ("sky = 'sunsett'", "did you mean `sunset`?"),
    ("camera.position = ['camera.x', 0, 1]", "cannot follow itself"),
    ("draw.map = 'magma'", "`map` needs `scalars`"),
    ("draw.scalars = 'real'\ndraw.range = [0, 1]\ndraw.map = 'virdis'", "did you mean `viridis`?"),
    ("draw.scalars = 'real'\ndraw.range = [0, 1]\ndraw.map = ['#000000', 'rde']", "`rde` is not a colour"),
];

fn each_mistake_in_a_step_or_a_draw_is_named() {
    for (line, message) in MISTAKES {
        let steps = if line.starts_with("steps") { "" } else { "steps = { fill = 'a' }" };
        let draw =
            "draw.primitive = 'points'\ndraw.positions = 'any'\nbuffers.any = { type = 'float3', count = 1 }";
        let toml = format!("source = 'k.cu'\n{draw}\n{BUFFERS}{steps}\n{line}");
        let folder = crate::support::folder_with(&[("s.toml", &toml), ("k.cu", SOURCE)]);
        let run = || {
            Session::new(&cugraft::Scene::load(folder.path().join("s.toml"))?, &options(Backend::Cpu))?.step()
        };
        assert_contains(&run().expect_err(line).to_string(), &[message]);
    }
}
