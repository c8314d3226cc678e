//! Saving loses nothing: no input, no other output, no earlier run's frames and no file's mode.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use cugraft::{Backend, CaptureOptions, Scene, Session, Video};
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, Suite, assert_contains, folder_with, names_in, options,
        process::{Running, cugraft, expect},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]):
        no_output_replaces_an_input_by_any_path,
        no_output_replaces_another,
        a_folder_holds_the_frames_of_one_run,
        an_interrupted_run_leaves_the_earlier_frames,
        a_tilde_is_the_home_folder,
        a_refused_run_makes_no_folders,
        a_saved_file_keeps_its_mode,
    );
    register!(suite.test(&[Need::Ffmpeg]):
        a_sessions_results_spare_its_inputs,
        an_mp4_names_its_colour_space,
    );
}

/// It fails in frame `last`.
const SCENE: &str = "source = 'k.cu'
    sizes = { x = 0, last = -1 }
    meshes.scan = 'scan.ply'
    buffers = { p = { type = 'float3', count = 1 }, raw = { type = 'uchar', file = 'raw.bin' } }
    steps = { fill = 'p', value = ['x', '0 / (frame - last)', 0] }
    plots.x = 'p.x'
    draw = { primitive = 'points', positions = 'p', width = 200 }
    camera.position = [0, 0, 4]";
const SCAN: &str = "ply\nformat ascii 1.0\nelement vertex 1\n\
    property double x\nproperty double y\nproperty double z\nend_header\n1 2 3\n";

fn folder() -> TempDir {
    folder_with(&[
        ("s.toml", SCENE),
        ("k.cu", "#include \"k.cuh\"\n"),
        ("k.cuh", "// A header.\n"),
        ("scan.ply", SCAN),
        ("raw.bin", "\x01\x02\x03\x7f"),
    ])
}

fn run(folder: &Path, arguments: &str) -> Command {
    cugraft(folder, &format!("{arguments} --backend cpu --resolution 16x16"))
}

/// The files directly in a folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |name: String| Some((name.clone().into(), fs::read(folder.join(name)).ok()?));
    names_in(folder).into_iter().filter_map(read).collect()
}

fn no_output_replaces_an_input_by_any_path() {
    let folder = folder();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("all")).unwrap();
    symlink(".", at("here")).unwrap();
    symlink("s.toml", at("soft.png")).unwrap();
    symlink("k.cuh", at("soft.mp4")).unwrap();
    symlink("../k.cu", at("all/frame-00001.png")).unwrap();
    fs::hard_link(at("raw.bin"), at("hard.npy")).unwrap();
    let before = contents(folder.path());
    for (arguments, input) in [
        ("export scan.ply --out scan.ply", "scan.ply"),
        ("export s.toml --out here/missing/../scan.ply", "scan.ply"),
        ("export s.toml --buffer raw --out hard.npy", "raw.bin"),
        ("export s.toml --out new.ply --csv raw.bin", "raw.bin"),
        ("export s.toml --out new.ply --trace here/raw.bin", "raw.bin"),
        ("capture s.toml --out soft.png", "s.toml"),
        ("capture s.toml --out soft.mp4", "k.cuh"),
        ("capture s.toml --frames 2 --out all/", "k.cu"),
    ] {
        let said = expect(1, &mut run(folder.path(), arguments)).stderr;
        assert_contains(&said, &[&format!("{input}, which is an input")]);
        assert!(contents(folder.path()) == before, "{arguments}");
    }
}

fn a_sessions_results_spare_its_inputs() {
    let folder = folder();
    let (scan, link) = (folder.path().join("scan.ply"), folder.path().join("link.mp4"));
    symlink(&scan, &link).unwrap();
    let mut session = Session::new(&Scene::load(&scan).unwrap(), &options(Backend::Cpu)).unwrap();
    let (geometry, picture) = (session.export().unwrap(), session.capture().unwrap());
    let from_device = session.capture_on_device(&CaptureOptions::default()).unwrap().to_host().unwrap();
    let array = session.read_buffer("mesh.positions").unwrap();
    session.close().unwrap();
    for saved in [
        geometry.save_ply(&scan),
        geometry.save_obj(&scan),
        geometry.save_glb(&scan),
        picture.save_png(&scan),
        from_device.save_png(&scan),
        array.save_npy(&scan),
        Video::new(&link, [640, 360], None).and_then(|video| video.add(&picture)),
    ] {
        assert_contains(&saved.unwrap_err().to_string(), &["is an input"]);
    }
    assert_eq!(fs::read_to_string(&scan).unwrap(), SCAN);
}

fn no_output_replaces_another() {
    let folder = folder();
    symlink("x.ply", folder.path().join("mesh")).unwrap();
    symlink("all/frame-00000.png", folder.path().join("frame")).unwrap();
    for arguments in [
        "export s.toml --out y.ply --csv log --trace ./missing/../log",
        "export s.toml --out x.ply --csv mesh",
        "capture s.toml --out all/ --trace frame",
        "s.toml --csv log --trace log",
    ] {
        assert_contains(&expect(2, &mut run(folder.path(), arguments)).stderr, &["would both write"]);
    }
}

fn a_folder_holds_the_frames_of_one_run() {
    let folder = folder();
    let all = folder.path().join("all");
    let capture = |status, flags| {
        expect(status, &mut run(folder.path(), &format!("capture s.toml --out all/ {flags}")))
    };
    let listed = capture(0, "--frames 3").stdout;
    fs::write(all.join("notes.txt"), "mine").unwrap();
    let first = contents(&all);
    assert_contains(&capture(1, "--frames 2 --set x=1").stderr, &["earlier run", "frame-00002.png"]);
    assert!(contents(&all) == first);

    assert_eq!(capture(0, "--frames 3 --set x=1").stdout, listed);
    let second = contents(&all);
    assert_eq!(names_in(&all), ["frame-00000.png", "frame-00001.png", "frame-00002.png", "notes.txt"]);
    assert!(second.iter().all(|(name, bytes)| (*bytes == first[name]) == name.ends_with("notes.txt")));

    assert_contains(&capture(1, "--frames 3 --set last=2").stderr, &["so far are in all/partial"]);
    assert!(contents(&all) == second);
    assert!(contents(&all.join("partial")).into_iter().eq(first.into_iter().take(2)));
}

fn an_interrupted_run_leaves_the_earlier_frames() {
    let folder = folder();
    let all = folder.path().join("all");
    expect(0, &mut run(folder.path(), "capture s.toml --out all/ --frames 2"));
    let before = contents(&all);
    let arguments = "capture s.toml --out all/ --frames 99999 --set x=1";
    let mut long = Running::start(&mut run(folder.path(), arguments));
    long.wait_for("a frame", |_| all.join("partial/frame-00001.png").exists());
    assert_contains(&expect(1, &mut run(folder.path(), arguments)).stderr, &["another run is writing"]);
    long.signal(libc::SIGINT);
    assert_contains(&long.finish().stderr, &["so far are in all/partial"]);
    assert!(contents(&all) == before);
}

fn a_tilde_is_the_home_folder() {
    let (home, elsewhere) = (folder(), folder_with(&[]));
    let scene = SCENE.replace("'k.cu'", "'~/k.cu'\ninclude = '~'").replace("'raw.", "'~/raw.");
    fs::create_dir(home.path().join("scenes")).unwrap();
    fs::write(home.path().join("scenes/s.toml"), scene.replace("'scan.", "'~/scan.")).unwrap();
    for mut command in [
        run(elsewhere.path(), "capture ~/scenes/s.toml --out=~/all/ --csv=~/x.csv --trace=~/x.json"),
        cugraft(elsewhere.path(), "new ~/fresh"),
    ] {
        expect(0, command.env("HOME", home.path()));
    }
    assert_eq!(names_in(elsewhere.path()), [""; 0]);
    for name in ["all/frame-00000.png", "x.csv", "x.json", "fresh/fresh.toml"] {
        assert!(home.path().join(name).is_file(), "{name}");
    }
}

fn a_refused_run_makes_no_folders() {
    let folder = folder();
    let before = names_in(folder.path());
    for (arguments, cause) in [
        ("export missing.toml --out made/x.ply --csv made2/x.csv", "missing.toml"),
        ("capture s.toml --out ~nobody/t.png", "`~nobody` is not expanded"),
    ] {
        assert_contains(&expect(1, &mut run(folder.path(), arguments)).stderr, &[cause]);
        assert_eq!(names_in(folder.path()), before);
    }
    expect(0, &mut run(folder.path(), "capture s.toml --out ./~nobody/t.png"));
    assert!(folder.path().join("~nobody/t.png").is_file());
}

/// Any usual umask would narrow this mode.
fn a_saved_file_keeps_its_mode() {
    let folder = folder();
    fs::create_dir(folder.path().join("all")).unwrap();
    let paths = ["all/frame-00000.png", "x.csv"].map(|name| folder.path().join(name));
    for path in &paths {
        fs::write(path, "").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o662)).unwrap();
    }
    expect(0, &mut run(folder.path(), "capture s.toml --out all/ --csv x.csv"));
    for saved in paths.map(|path| fs::metadata(path).unwrap()) {
        assert!(saved.len() > 0 && saved.permissions().mode() & 0o777 == 0o662, "{saved:?}");
    }
}

fn an_mp4_names_its_colour_space() {
    let folder = folder();
    expect(0, &mut run(folder.path(), "capture s.toml --frames 2 --out x.mp4"));
    let mut probe = Command::new("ffprobe");
    let said = expect(0, probe.arg("-show_streams").arg(folder.path().join("x.mp4"))).stdout;
    assert_contains(&said, &["color_space=bt709", "color_primaries=bt709", "color_transfer=iec61966-2-1"]);
}
