//! Headers are found as `nvcc` finds them, by both compilers, and the cache and the window follow each of
//! them.

use std::{fs, path::Path, process::Command};

use cugraft::Backend;
use cugraft_kernels::{Cache, Compiler, Error, Request, Sources};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with,
        process::{Running, backend_flag, cugraft, expect},
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc]):
        headers_are_those_that_a_preprocessor_finds_on_disk,
        the_cache_follows_computed_and_absent_headers,
        a_header_that_cannot_be_had_is_named_with_its_line,
    );
    register!(suite.test(&[]): a_computed_header_is_decoded_and_is_never_overwritten);
    register!(suite.on_each_backend(&[Need::Xvfb]): the_window_follows_computed_and_absent_headers);
}

fn compilers(cache: &Cache) -> [Compiler; 2] {
    [Compiler::for_gpu(90, u32::MAX), Compiler::for_cpu()].map(|it| it.unwrap().with_cache(cache.clone()))
}

/// The size of the type `Result` in `src/k.cu`, and whether the cache had it.
fn result_bytes(compiler: &Compiler, folder: &Path) -> Result<(u32, bool), Error> {
    let searched = ["first", "second"].map(|name| folder.join(name));
    let sources =
        Sources::gather_searching(&[folder.join("src/k.cu")], &searched, |it| fs::read_to_string(it))?;
    let mut request = Request::new();
    request.type_named("Result");
    let program = compiler.compile(&sources, &request)?;
    Ok((program.types()[0].bytes, program.was_cached()))
}

/// Each header and each branch that should be taken adds a bit of its own to a sum.
const TREE: &[(&str, &str)] = &[
    (
        "src/k.cu",
        r#"#define TEXT(x) #x
#define NAME(x) TEXT(x)
#define HAS(x) (__has_include(x))
#define ANGLED <angled.h>
#define STEM stem
const char* raw = R"x(
#include "poison.h"
)x";
/*
#include "poison.h"
*/
#if 0
#include "poison.h"
#include UNDEFINED
#endif
enum { SUM = 0
/* before */ # /* between */ include \
    "inner/../beside.h"
#include ANGLED
#include NAME(inner/STEM.inc)
#include <layered.h>
#include <limits.h>
#if __has_include("beside.h") && !__has_include(<beside.h>) && __has_include(<angled.h>)
+ 128
#endif
#if __has_include("absent.h") || HAS("inner") || __has_include(NAME(STEM.h))
- 1000
#elif defined(__has_include) && HAS(ANGLED) && __has_include(NAME(inner/STEM.inc))
+ 256
#endif
#define EACH "../first/a.inc"
#include "each.h"
#undef EACH
#define EACH "b.inc"
#include "each.h"
+ __LINE__ * 4096 };
struct Result { char bytes[SUM]; };
"#,
    ),
    ("src/poison.h", "#error poison"),
    ("src/beside.h", "+ 1"),
    ("first/other.h", "- 1000"),
    ("first/angled.h", "+ 2"),
    ("second/angled.h", "- 1000"),
    ("src/angled.h", "- 1000"),
    ("src/inner/stem.inc", "+ 4\n#include \"other.h\""),
    ("src/inner/other.h", "+ 8"),
    ("first/layered.h", "+ 16\n#if __has_include_next(<layered.h>)\n#include_next <layered.h>\n#endif"),
    ("second/layered.h", "+ 32\n#if __has_include_next(<layered.h>)\n- 1000\n#endif"),
    ("second/limits.h", "+ 64"),
    ("src/each.h", "#include EACH"),
    ("first/a.inc", "+ 512"),
    ("second/b.inc", "+ 1024"),
];

fn headers_are_those_that_a_preprocessor_finds_on_disk() {
    let folder = folder_with(TREE);
    let expected = 2047 + 36 * 4096;
    let oracle = format!("#include \"src/k.cu\"\nstatic_assert(sizeof(Result) == {expected});");
    fs::write(folder.path().join("oracle.cpp"), oracle).unwrap();
    let mut host = Command::new(Compiler::for_cpu().unwrap().location());
    expect(
        0,
        host.current_dir(&folder).args("-std=c++17 -fsyntax-only -Ifirst -Isecond oracle.cpp".split(' ')),
    );
    for compiler in compilers(&Cache::disabled()) {
        let result = result_bytes(&compiler, folder.path()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(result.0, expected, "{}", compiler.version());
    }
}

fn the_cache_follows_computed_and_absent_headers() {
    let cache = tempfile::tempdir().unwrap();
    for compiler in compilers(&Cache::in_folder(cache.path())) {
        let folder = folder_with(&[("second/size.h", "1"), ("src/far.h", "+ 10"), ("src/near.h", "+ 0")]);
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let source = format!(
            "#define SIZE \"size.h\"\n#define FAR {:?}\n#define EXTRA \"extra.h\"
             struct Result {{ char bytes[\n#include SIZE\n#include FAR\n#include <near.h>
             #if __has_include(EXTRA)\n+ 100\n#endif\n]; }};",
            folder.path().join("src/far.h")
        );
        write("src/k.cu", &source);
        let result = || result_bytes(&compiler, folder.path()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!([result(), result()], [(11, false), (11, true)]);
        for (name, text, bytes) in
            [("src/far.h", "+ 20", 21), ("src/size.h", "2", 22), ("src/extra.h", "", 122)]
        {
            write(name, text);
            assert_eq!(result(), (bytes, false), "{name}");
        }
    }
}

fn a_header_that_cannot_be_had_is_named_with_its_line() {
    let cases: [(&str, &[&str]); 4] = [
        ("#define NAME \"gone.h\"\n#include NAME", &["k.cu:2", "gone.h"]),
        ("#define NAME <lost/gone.h>\n#include NAME", &["k.cu:2", "lost/gone.h"]),
        (
            "#if 0\n#include \"binary.h\"\n#endif\n#include \"binary.h\"",
            &["k.cu:4", "binary.h: it is not a text file"],
        ),
        ("#define HAS(x) __has_include(#x)\n#if HAS(k.cu)\n#endif", &["k.cu"]),
    ];
    for compiler in compilers(&Cache::disabled()) {
        for (source, parts) in cases {
            let source = format!("{source}\nstruct Result {{}};");
            let folder = folder_with(&[("src/k.cu", &source), ("src/binary.h", "\0")]);
            let message = result_bytes(&compiler, folder.path()).unwrap_err().to_string();
            assert_contains(&message.replace("k.cu(", "k.cu:"), parts);
        }
    }
}

fn talking_scene() -> tempfile::TempDir {
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}defines.CONFIG = {{ text = '\"config.npy\"' }}
         buffers.out = {{ type = 'int', count = 1 }}\nsteps = {{ kernel = 'k', threads = 1, args = 'out' }}"
    );
    let source =
        "#include CONFIG\n#if __has_include(\"extra.h\")\n#define EXTRA 10\n#else\n#define EXTRA 0\n#endif
        __global__ void k(int* out) { if (*out != V + EXTRA) printf(\"value %d\\n\", *out = V + EXTRA); }";
    folder_with(&[("s.toml", &toml), ("k.cu", source), ("config.npy", "#define V 1")])
}

fn a_computed_header_is_decoded_and_is_never_overwritten() {
    let folder = talking_scene();
    let utf_16: Vec<_> = "\u{feff}#define V 7\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("config.npy"), &utf_16).unwrap();
    let export =
        |to: &str| cugraft(folder.path(), &format!("export s.toml --backend cpu --buffer out --out {to}"));
    assert_contains(&expect(0, &mut export("o.npy")).stdout, &["value 7"]);
    assert_contains(&expect(1, &mut export("config.npy")).stderr, &["an input of the scene"]);
    assert_eq!(fs::read(folder.path().join("config.npy")).unwrap(), utf_16);
}

fn the_window_follows_computed_and_absent_headers(backend: Backend) {
    let (folder, x) = (talking_scene(), Xvfb::start());
    let mut command = cugraft(folder.path(), "s.toml --resolution 200x200");
    let mut window = Running::start(command.arg(backend_flag(backend)).env("DISPLAY", &x.display));
    window.wait_for("the first value", |it| it.stdout().contains("value 1\n"));
    for (name, text, value) in
        [("config.npy", "#define V 2", 2), ("config.npy", "#define V 3", 3), ("extra.h", "", 13)]
    {
        fs::write(folder.path().join(name), text).unwrap();
        window.wait_for(name, |it| it.stdout().contains(&format!("value {value}\n")));
    }
}
