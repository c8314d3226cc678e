//! Runs that are cut short. Finished frames stay, no half of a file has a final name, and no old file is lost.

use std::{
    fs,
    os::unix::{
        fs::{PermissionsExt, symlink},
        process::CommandExt,
    },
    path::Path,
    process::Command,
};

use cugraft::Backend;
use libc::{SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, Suite, assert_contains, folder_with,
        image::Image,
        names_in,
        process::{Running, backend_flag, cugraft, expect},
        read,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): a_signal_keeps_finished_frames, instances_share_a_cache_and_mend_it);
    register!(suite.on_each_backend(&[Need::SpareGpu]): a_fault_keeps_every_frame_before_it);
    register!(suite.on_each_backend(&[Need::Xvfb]): a_signal_closes_a_window);
    register!(suite.test(&[Need::Ffmpeg]): a_video_that_is_cut_short_plays_under_another_name, a_dead_ffmpeg_spares_the_old_video);
    register!(suite.test(&[]): a_full_disk_or_a_bad_path_spares_old_files, a_link_and_permissions_outlast_a_new_file, a_link_to_no_file_is_followed);
}

const OLD: [&str; 5] = ["old.csv", "old.json", "old.mp4", "old.ply", "old.png"];

/// `mischief` goes at the top of the kernel.
fn folder(mischief: &str) -> TempDir {
    let toml = format!(
        "plots.clock = 'clock'\n{}",
        read("scenes/tuned.toml")
            .replace("buffers = {", "buffers = { clock = { type = 'float', count = 1 },")
    );
    let source = read("scenes/ripple.cu").replace("    float x", &format!("{mischief}\n    float x"));
    folder_with(
        &[&[("s.toml", &*toml), ("ripple.cu", &source)][..], &OLD.map(|name| (name, "precious"))].concat(),
    )
}

/// Checks the old files, and returns the names of any new ones.
#[track_caller]
fn new_files(folder: &Path) -> Vec<String> {
    assert_eq!(OLD.map(|name| fs::read(folder.join(name)).unwrap()), [b"precious"; 5]);
    names_in(folder)
        .into_iter()
        .filter(|name| !OLD.contains(&&**name) && name != "s.toml" && name != "ripple.cu")
        .collect()
}

fn a_signal_keeps_finished_frames(backend: Backend) {
    for signal in [SIGINT, SIGTERM] {
        let folder = folder("");
        let arguments = "capture s.toml --frames 999999 --resolution 200x100 --out all/ --csv old.csv --trace old.json --validate";
        let mut run = Running::start(cugraft(folder.path(), arguments).arg(backend_flag(backend)));
        run.wait_for("some frames", |run| run.stdout().lines().count() > 20);
        // Twice, as `timeout` sends it.
        [signal; 2].into_iter().for_each(|signal| run.signal(signal));
        let finished = run.finish();
        assert_eq!(finished.signal, Some(signal), "{}", finished.stderr);
        assert_eq!(new_files(folder.path()), ["all", "old.partial.csv", "old.partial.json"]);
        let frames = Vec::from_iter(
            names_in(&folder.path().join("all")).into_iter().map(|name| format!("all/{name}")),
        );
        assert_eq!(frames, Vec::from_iter(finished.stdout.lines()));
        assert!(frames.iter().all(|name| Image::load(&folder.path().join(name)).height() == 100));
        let rows = fs::read_to_string(folder.path().join("old.partial.csv")).unwrap();
        assert!(
            rows.lines().count() > frames.len() && rows.ends_with(",0.0\n"),
            "{} rows for {} frames",
            rows.lines().count(),
            frames.len()
        );
        serde_json::from_slice::<serde_json::Value>(
            &fs::read(folder.path().join("old.partial.json")).unwrap(),
        )
        .unwrap();
    }
}

fn a_fault_keeps_every_frame_before_it(backend: Backend) {
    let folder = folder("if (time > 0.49f) __trap();");
    let arguments =
        "capture s.toml --frames 99 --batch 1 --resolution 64x64 --out all/ --csv old.csv --validate";
    expect(1, cugraft(folder.path(), arguments).arg(backend_flag(backend)));
    assert_eq!(new_files(folder.path()), ["all", "old.partial.csv"]);
    let rows = fs::read_to_string(folder.path().join("old.partial.csv")).unwrap().lines().count() - 1;
    assert_eq!([rows, names_in(&folder.path().join("all")).len()], [30; 2]);
}

fn a_signal_closes_a_window(backend: Backend) {
    let (folder, x) = (folder(""), Xvfb::start());
    let (window, _) = x.open(
        cugraft(folder.path(), "s.toml --resolution 400x300 --csv new.csv --validate")
            .arg(backend_flag(backend)),
    );
    window.signal(SIGINT);
    let finished = window.finish();
    assert_contains(&finished.stderr, &["closed after", "stopped by SIGINT"]);
    assert_eq!((finished.signal, new_files(folder.path())), (Some(SIGINT), vec!["new.csv".into()]));
}

const VIDEO: &str = "capture s.toml --backend cpu --frames 999999 --resolution 64x64 --out old.mp4";

/// The frames in a video of that size, by decoding it.
fn frames_in(path: &Path) -> usize {
    let decoded = Command::new("ffmpeg")
        .args(["-v", "error", "-i"])
        .arg(path)
        .args(["-f", "rawvideo", "-pix_fmt", "gray", "-"])
        .output()
        .unwrap();
    assert!(
        decoded.status.success() && decoded.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&decoded.stderr)
    );
    decoded.stdout.len() / (64 * 64)
}

fn a_video_that_is_cut_short_plays_under_another_name() {
    let at_frame_30 = |what| format!("if (time > 0.49f && i + j == 0) {{ printf(\"there\\n\"); {what} }}");
    let stuck = at_frame_30("for (volatile int k = 0; !k;) {}");
    for (mischief, timeout, interrupts) in [
        (at_frame_30(""), 10, true),
        (at_frame_30("__trap();"), 10, false),
        (at_frame_30("__builtin_abort();"), 10, false),
        (stuck.clone(), 1, false),
        (stuck, 0, true),
    ] {
        let folder = folder(&mischief);
        // As a terminal does, it signals all of the command's group.
        let mut run = Running::start(
            cugraft(folder.path(), VIDEO).arg(format!("--timeout={timeout}")).process_group(0),
        );
        if interrupts {
            run.wait_for("the video to begin", |run| {
                run.stdout().contains("there") || timeout == 0 && run.stderr().contains("s: CPU")
            });
            std::thread::sleep(std::time::Duration::from_secs(if timeout == 0 { 3 } else { 0 }));
            // SAFETY: the group is the child's own.
            assert_eq!(unsafe { libc::killpg(run.id() as i32, SIGINT) }, 0);
        }
        let finished = run.finish();
        assert_eq!(
            (finished.status, finished.signal),
            if interrupts { (None, Some(SIGINT)) } else { (Some(1), None) }
        );
        assert_contains(&finished.stderr, &["the frames so far are in", "old.partial.mp4"]);
        assert_eq!(new_files(folder.path()), ["old.partial.mp4"]);
        assert!(frames_in(&folder.path().join("old.partial.mp4")) >= 22, "{mischief}");
    }
}

fn a_dead_ffmpeg_spares_the_old_video() {
    let (folder, tools) =
        (folder(""), folder_with(&[("ffmpeg", "#!/bin/sh\nexec timeout -s KILL 2 ffmpeg \"$@\"")]));
    fs::set_permissions(tools.path().join("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    let said =
        expect(1, cugraft(folder.path(), VIDEO).env("CUGRAFT_FFMPEG", tools.path().join("ffmpeg"))).stderr;
    assert_contains(&said, &["ffmpeg stopped before old.mp4 was whole"]);
    assert_eq!(new_files(folder.path()), [""; 0]);
}

/// A limit on a file's size fails a write half way, as a full disk does, and needs no root.
fn a_full_disk_or_a_bad_path_spares_old_files() {
    let folder = folder("");
    expect(0, &mut cugraft(folder.path(), "check s.toml --backend cpu"));
    for (arguments, name) in [
        ("capture s.toml --out old.png", "old.png"),
        ("capture s.toml --frames 3 --out all/", "all/frame-00000.png"),
        ("export s.toml --set n=200 --out old.ply", "old.ply"),
        ("export s.toml --frames 99999 --out old.csv", "old.csv"),
        ("export s.toml --frames 99999 --out new.ply --trace old.json", "old.json"),
    ] {
        let mut command = cugraft(folder.path(), arguments);
        let limit = libc::rlimit { rlim_cur: 100_000, rlim_max: 100_000 };
        // SAFETY: the call may be made between fork and exec.
        unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))) };
        assert_contains(
            &expect(1, command.arg("--backend=cpu")).stderr,
            &[&format!("cannot write {name}: File too large")],
        );
        let _ = fs::remove_dir(folder.path().join("all"));
        assert_eq!(new_files(folder.path()), [""; 0], "{arguments}");
    }
    fs::set_permissions(folder.path().join("old.png"), fs::Permissions::from_mode(0o444)).unwrap();
    expect(0, Command::new("mkfifo").arg(folder.path().join("pipe.png")));
    for (path, cause) in [
        ("old.png", "read-only"),
        ("old.ply/x.png", "cannot write old.ply/x.png"),
        ("pipe.png", "not a regular file"),
    ] {
        assert_contains(
            &expect(1, cugraft(folder.path(), "capture s.toml --frames 999999999 --out").arg(path)).stderr,
            &[cause],
        );
    }
    assert_eq!(new_files(folder.path()), ["pipe.png"]);
}

fn a_link_and_permissions_outlast_a_new_file() {
    let folder = folder("");
    let [link, old] = ["link.png", "old.png"].map(|name| folder.path().join(name));
    symlink(&old, &link).unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o600)).unwrap();
    expect(0, &mut cugraft(folder.path(), "capture s.toml --resolution 9x9 --out link.png"));
    assert_eq!(
        (link.is_symlink(), Image::load(&old).width, old.metadata().unwrap().permissions().mode() & 0o777),
        (true, 9, 0o600)
    );
}

fn a_link_to_no_file_is_followed() {
    let folder = folder_with(&[("a/note", "")]);
    let links = [("first.png", "a/second.png"), ("a/second.png", "../new.png"), ("loop.png", "loop.png")];
    links.iter().for_each(|(link, to)| symlink(to, folder.path().join(link)).unwrap());
    let capture =
        |path| cugraft(folder.path(), &format!("capture wave --set n=8 --resolution 9x9 --out {path}"));
    expect(0, &mut capture("first.png"));
    assert_eq!(Image::load(&folder.path().join("new.png")).width, 9);
    assert_contains(
        &expect(1, &mut capture("loop.png")).stderr,
        &["cannot write loop.png", "symbolic links"],
    );
    assert!(links.iter().all(|(link, _)| folder.path().join(link).is_symlink()));
}

fn instances_share_a_cache_and_mend_it(backend: Backend) {
    let (folder, cache) = (folder(""), folder_with(&[]));
    let entries = || Vec::from_iter(names_in(cache.path()).iter().map(|name| cache.path().join(name)));
    let four_at_once = || {
        let start = |index| {
            let mut command = cugraft(folder.path(), &format!("export s.toml --frames 2 --out {index}.ply"));
            Running::start(command.arg(backend_flag(backend)).env("CUGRAFT_CACHE_DIR", cache.path()))
        };
        [0, 1, 2, 3].map(start).into_iter().for_each(|run| _ = run.succeed());
        [0, 1, 2, 3].map(|index| fs::read(folder.path().join(format!("{index}.ply"))).unwrap())
    };
    let (results, whole) = (four_at_once(), entries());
    assert!(results.iter().all(|result| *result == results[0]) && !whole.is_empty());
    for path in &whole {
        let mut bytes = fs::read(path).unwrap();
        bytes.truncate(bytes.len() / 2);
        fs::write(path, bytes).unwrap();
    }
    let size = || entries().iter().map(|path| path.metadata().unwrap().len()).sum::<u64>();
    let damaged = size();
    assert!(four_at_once() == results && entries() == whole && size() >= 2 * damaged);
}
