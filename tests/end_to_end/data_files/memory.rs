//! Large files: what reading them costs, and those that do not fit.

use std::{fs, os::unix::process::CommandExt, path::Path, process::Command};

use cugraft::{Backend, Session};

use super::{load, scene_for};
use crate::{
    register,
    support::{
        Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect, python},
        values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]): a_file_that_does_not_fit_in_memory_is_refused);
    register!(suite.test(&[Need::Trimesh]): a_run_peaks_at_under_twice_its_files_buffers);
    register!(suite.on_each_backend(&[]): a_large_buffer_starts_again_as_its_file_was);
}

fn within_address_space(mut command: Command, bytes: u64) -> Command {
    // SAFETY: `setrlimit` may be called between a fork and an exec.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
            Ok(())
        });
    }
    command
}

fn a_file_that_does_not_fit_in_memory_is_refused() {
    const ROWS: u64 = 200_000_000;
    let folder = folder_with(&[]);
    let xyz = "property float x\nproperty float y\nproperty float z\n";
    let ply = format!("ply\nformat binary_little_endian 1.0\nelement vertex {ROWS}\n{xyz}end_header\n");
    for (name, header, keys) in [
        ("a.raw", Vec::new(), "type = 'float3'"),
        ("a.npy", super::npy("<f4", &format!("{ROWS}, 3"), &[]), "type = 'float3'"),
        ("a.ply", ply.into_bytes(), ""),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, &header).unwrap();
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_len(header.len() as u64 + 12 * ROWS)
            .unwrap();
        fs::write(folder.path().join("s.toml"), scene_for(name, keys)).unwrap();
        let check = cugraft(folder.path(), "check s.toml --backend=cpu");
        let said = expect(1, &mut within_address_space(check, 2 << 30)).stderr;
        assert_contains(&said, &[name, "does not fit in memory", "2.24 GiB"]);
    }
}

/// The most bytes that were resident in a run of one frame.
fn peak(folder: &Path, scene: &str) -> u64 {
    fs::write(folder.join("s.toml"), scene).unwrap();
    let run = cugraft(folder, "");
    // A small parent, since a child's figure starts from its parent's.
    let mut measure = python(
        "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)",
    );
    measure.current_dir(folder).envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    measure.arg(run.get_program()).args("export s.toml --backend=cpu --buffer any --out any.npy".split(' '));
    expect(0, &mut measure).stdout.trim().parse().unwrap()
}

fn a_run_peaks_at_under_twice_its_files_buffers() {
    const BYTES: u64 = 4_000_000 * 12;
    let folder = folder_with(&[]);
    let program = r#"import numpy as np
rows = np.ones((4_000_000, 3))
rows.astype('f4').tofile('a.raw')
np.save('a.npy', np.asfortranarray(rows))
header = f'ply\nformat binary_little_endian 1.0\nelement vertex {len(rows)}\n'
header += ''.join(f'property double {it}\n' for it in 'xyz')
open('a.ply', 'wb').write(f'{header}end_header\n'.encode() + rows.tobytes())"#;
    expect(0, python(program).current_dir(folder.path()));
    let draw = crate::support::ANY_DRAW;
    // The first run may also compile.
    let empty = [(); 2].map(|()| peak(folder.path(), &format!("steps = []\n{draw}")))[1];
    let array = |name| scene_for(name, "type = 'float3'");
    for scene in [array("a.raw"), array("a.npy"), format!("{draw}meshes.m = 'a.ply'")] {
        let more = peak(folder.path(), &scene).saturating_sub(empty);
        assert!((BYTES / 2..BYTES * 3 / 2).contains(&more), "{more} bytes for {scene}");
    }
}

fn a_large_buffer_starts_again_as_its_file_was(backend: Backend) {
    let folder = folder_with(&[]);
    let wanted = Vec::from_iter(0..1_300_001u32);
    fs::write(folder.path().join("a.raw"), bytemuck::cast_slice(&wanted)).unwrap();
    let scene = scene_for("a.raw", "type = 'uint'") + "\nsteps = { fill = 'b', value = 7 }";
    let mut session = Session::new(&load(folder.path(), &scene).unwrap(), &options(backend)).unwrap();
    fs::write(folder.path().join("a.raw"), "").unwrap();
    session.step().unwrap();
    assert!(values::<u32>(&mut session, "b").iter().all(|&it| it == 7));
    session.reset().unwrap();
    assert!(values::<u32>(&mut session, "b") == wanted);
}
