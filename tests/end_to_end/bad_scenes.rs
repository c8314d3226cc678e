//! One mistake at a time in the manual's example. Each must get a message that names its cause.

use cugraft::{Backend, Scene, Session};

use crate::{
    register,
    support::{Suite, assert_contains, folder_with, options, read},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): each_mistake_is_named, a_wrong_argument_count_reads_as_the_manual_shows);
}

/// What to replace, in the scene file or its kernel, with what, and what the message must say.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &[&str])] = &[
    ("n = 256", "n = ", &["not valid TOML", "ripple.toml:5"]),
    ("format = 1", "format = 2\nnovelty = 1", &["has format 2", "update cugraft"]),
    ("format = 1", "up = \"x\"", &["no `up` axis `x`", "ripple.toml:1"]),
    ("format = 1", "camera = { position = [1, 2, 3], up = 'z' }", &["`up` belongs to the whole scene", "above every [table]"]),
    ("n = 256", "n = 256\nup = \"z\"", &["`up` belongs to the whole scene", "ripple.toml:6", "above every [table]"]),
    ("[buffers]", "sky = \"space\"\n[buffers]", &["`sky` belongs to the whole scene", "above every [table]"]),
    ("[[draw]]", "[[draw]]\ncamera.position = [1, 2, 3]", &["`camera` belongs to the whole scene"]),
    ("n = 256", "n = 256\nz = 2.5\nup = \"z\"", &["whole number", "2.5"]),
    ("format = 1", "sky.background = [255, 0, 0]", &["run from 0 to 1, and one is 255", "#ff8800"]),
    ("format = 1", "sky.background = [\"height\", 0, 0]", &["cannot use parameters"]),
    ("format = 1", "sky.background = \"white\"", &["`white` is not a colour", "#ffffff"]),
    ("format = 1", "sky = \"#ffffff\"", &["a sky is not a colour", "sky = { background"]),
    ("format = 1", "background = \"#ffffff\"", &["belongs to the sky", "sky = { background"]),
    ("[buffers]", "[bufers]", &["no key `bufers`", "did you mean `buffers`?"]),
    ("\"ripple.cu\"", "\"gone.cu\"", &["cannot read", "gone.cu", "ripple.toml:2"]),
    ("n = 256", "n = 2.5", &["whole number", "2.5", "ripple.toml:5"]),
    ("n = 256", "n = 0", &["the count of buffer `positions` must be at least 1, and it is 0"]),
    ("threads = [\"n\"", "threads = [0", &["`threads` must be at least 1, and it is 0"]),
    ("n = 256", "n = \"n + 1\"", &["size `n` is not known yet"]),
    ("n = 256", "n = 256\nheight = 1", &["`height` is already the name"]),
    ("min = 0.0", "min = 2.0", &["`min` above its `max`"]),
    ("\"float3\"", "\"flaot3\"", &["`flaot3` is neither a CUDA type", "did you mean `float3`?"]),
    ("\"float3\"", "\"float4\"", &["has type float3*, but buffer `positions` holds float4"]),
    ("\"float3\"", "\"float\"", &["buffer `positions` holds float; if that is meant, write `(float3*)positions`"]),
    ("\"float3\"", "\"float3; int x\"", &["is neither a CUDA type"]),
    ("\"n * n\"", "\"n * m\"", &["nothing named `m`", "ripple.toml:11"]),
    ("\"n * n\"", "\"n * n * height\"", &["cannot use parameters"]),
    ("\"n * n\"", "\"n\"", &["the draw has 65536 vertices, but buffer `positions` holds 256"]),
    ("[buffers]", "[buffers]\nvast = { type = \"double\", count = \"1 << 55\" }", &["buffer `vast` is larger than any memory"]),
    ("kernel = \"ripple\"", "kernel = \"riple\"", &["no kernel `riple`", "ripple.toml:14", "did you mean `ripple`?"]),
    ("threads =", "blocks = 1\nthreads =", &["`threads` or `blocks`, not both"]),
    ("[16, 16]", "[64, 64]", &["blocks of 64×64×1 threads", "1024"]),
    ("block =", "shared_bytes = 999999\nblock =", &["`ripple`", "999999 bytes of shared memory"]),
    ("\"n\", \"height\", \"time\"", "\"time\", \"height\", \"n\"", &["parameter 2", "has type int, but the step gives a fraction"]),
    ("\"positions\", \"n\"", "\"n\", \"positions\"", &["parameter 1", "a number, not a buffer"]),
    ("\"n\", \"height\"", "\"1 << 31\", \"height\"", &["2147483648 does not fit", "int"]),
    ("\"time\"]", "\"1 / time\"]", &["divides by zero", "ripple.toml:17"]),
    ("\"grid\" ", "\"mesh\" ", &["no primitive `mesh`", "grid, points, lines, triangles, spheres, image"]),
    ("positions = \"positions\"", "positions = \"position\"", &["no buffer `position`", "did you mean `positions`?"]),
    ("positions = \"positions\"", "positions = \"positions\"\nglow = 7", &["7.0 is outside 0.0 to 1.0"]),
    ("[[steps]]", "[[steps]]\nrepeat = 1e9\n[[steps.steps]]", &["over 20000 steps"]),
    ("float time)", "float3 time)", &["do not compile", "ripple.cu"]),
    ("sinf(", "sine(", &["do not compile", "ripple.cu", "sine"]),
    ("z);\n}", "z);", &["a bracket is never closed", "ripple.cu"]),
];

fn error_with(backend: Backend, right: &str, wrong: &str) -> String {
    let [toml, source] = ["scenes/ripple.toml", "scenes/ripple.cu"].map(read);
    assert!(toml.contains(right) || source.contains(right), "the example has no {right:?}");
    let folder = folder_with(&[
        ("ripple.toml", &toml.replacen(right, wrong, 1)),
        ("ripple.cu", &source.replacen(right, wrong, 1)),
    ]);
    let run = || {
        Session::new(&Scene::load(folder.path().join("ripple.toml"))?, &options(backend))?.export().map(drop)
    };
    run().expect_err(wrong).to_string().replace(&format!("{}/", folder.path().display()), "")
}

fn each_mistake_is_named(backend: Backend) {
    for (right, wrong, message) in MISTAKES {
        assert_contains(&error_with(backend, right, wrong), message);
    }
}

fn a_wrong_argument_count_reads_as_the_manual_shows(backend: Backend) {
    let wanted = "kernel `ripple` takes 4 arguments, but the step gives 3
  --> ripple.toml:17:8
  17 | args = [\"positions\", \"n\", \"time\"]
     |        ^^^^^^^^^^^^^^^^^^^^^^^^^^
  help: its parameters are (float3*, int, float, float)";
    assert_eq!(error_with(backend, "\"height\", ", ""), wanted);
}
