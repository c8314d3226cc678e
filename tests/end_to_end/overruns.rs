//! On the CPU back end, a write past the end of any buffer is an error that names the step.

use cugraft::{Backend, LaunchMode, Session};

use crate::{
    register,
    support::{ANY_DRAW, Suite, assert_contains, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]): one_element_too_many_is_named, a_missing_bounds_check_is_named, a_reader_finds_zeros);
}

const KERNELS: &str = "
    template <class T> __global__ void set(T* to, int index) { to[index] = T(); }
    __global__ void add(float3* to, int index) { to[index].y += 1e-9f; }
    __global__ void copy(float3* to, const float3* from, int index) { to[index] = from[index]; }
    __global__ void keep(float3** kept, float3* to) { *kept = to; }
    __global__ void through(float3** kept, int index) { (*kept)[index].z = 1; }
    __global__ void unchecked(float3* to) { to[blockIdx.x * blockDim.x + threadIdx.x] = make_float3(7, 7, 7); }";

fn one_element_too_many_is_named() {
    // 1024 of them fill their pages exactly.
    let buffers = [("drawn", 100), ("rotating", 100), ("private", 100), ("paged", 1024), ("bytes", 4097)];
    let toml = |steps: &str| {
        format!(
            "params.index = {{ default = 0, min = 0, max = 9999 }}
             buffers.drawn = {{ type = 'float3', count = 100 }}
             buffers.rotating = {{ type = 'float3', count = 100, rewritten = true }}
             buffers.private = {{ type = 'float3', count = 100 }}
             buffers.paged = {{ type = 'float3', count = 1024 }}
             buffers.bytes = {{ type = 'uchar', count = 4097 }}
             buffers.kept = {{ type = 'ulonglong', count = 1 }}
             draw = [{{ primitive = 'points', positions = 'drawn' }}, {{ primitive = 'points', positions = 'rotating' }},
                     {{ primitive = 'points', positions = 'paged' }}]
             steps = [{{ kernel = 'set<float3>', blocks = 1, block = 1, args = ['rotating', 0] }},
                      {{ kernel = 'keep', blocks = 1, block = 1, args = ['kept', 'drawn'] }},
                      {{ kernel = {steps}, 'floor(index)'], blocks = 1, block = 1 }}]"
        )
    };
    for (name, step, buffer) in [
        ("set<float3>", "'drawn'", 0),
        ("set<float3>", "'rotating'", 1),
        ("set<float3>", "'private'", 2),
        ("set<float3>", "'paged'", 3),
        ("set<unsigned char>", "'bytes'", 4),
        ("add", "'drawn'", 0),
        ("copy", "'drawn', 'private'", 0),
        ("through", "'kept'", 0),
    ] {
        let (buffer, count) = buffers[buffer];
        let scene = scene_from(&toml(&format!("'{name}', args = [{step}")), KERNELS);
        let mode = if count == 100 { LaunchMode::Graph } else { LaunchMode::Stream };
        let mut session =
            Session::new(&scene, &options(Backend::Cpu).launch(mode).resolution(16, 16)).unwrap();
        session.set_param("index", f64::from(count - 1)).unwrap();
        session.export().unwrap();
        session.set_param("index", f64::from(count)).unwrap();
        let error = session.export().unwrap_err().to_string();
        let cause =
            if buffer == "paged" { "illegal address".into() } else { format!("end of buffer `{buffer}`") };
        assert_contains(&error, &[&format!("step `{name}` failed"), &cause]);
    }
}

fn a_missing_bounds_check_is_named() {
    let toml = |threads| {
        format!(
            "{ANY_DRAW}buffers.values = {{ type = 'float3', count = 256 }}
             steps = {{ kernel = 'unchecked', threads = {threads}, args = ['values'] }}"
        )
    };
    let run = |threads| Session::new(&scene_from(&toml(threads), KERNELS), &options(Backend::Cpu)).unwrap();
    let mut exact = run(256);
    exact.step().unwrap();
    assert_eq!(values::<f32>(&mut exact, "values"), [7.0; 768]);
    let error = run(100_000).export().unwrap_err().to_string();
    assert_contains(&error, &["step `unchecked` failed"]);
}

fn a_reader_finds_zeros() {
    let toml = format!(
        "{ANY_DRAW}buffers.ones = {{ type = 'int', count = 100 }}
         buffers.sum = {{ type = 'int', count = 1 }}
         steps = [{{ fill = 'ones', value = 1 }}, {{ kernel = 'add', threads = 100, args = ['ones', 'sum'] }}]"
    );
    let source = "__global__ void add(const int* values, int* sum) { atomicAdd(sum, values[threadIdx.x]); }";
    let mut session = Session::new(&scene_from(&toml, source), &options(Backend::Cpu)).unwrap();
    session.step().unwrap();
    assert_eq!(values::<i32>(&mut session, "sum"), [100]);
}
