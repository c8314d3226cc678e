//! Machines that lack something. Each takes the best path that works and says why, or names what to install.

use std::fs;

use cugraft_interop::cuda::Driver;

use crate::{
    register,
    support::{
        Need, Suite, assert_contains, folder_with,
        image::Image,
        library_path, names_in,
        process::{cugraft, expect},
        stand_in, vulkan_stand_in,
        xvfb::{self, Xvfb},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]): a_driver_that_cannot_be_used_is_named, with_no_gpu_visible_the_cpu_runs_and_says_why, no_vulkan_driver_names_a_package);
    register!(suite.test(&[Need::Lavapipe]): a_vulkan_driver_that_stops_drawing_is_given_up);
    register!(suite.test(&[Need::Gpu]): a_gpu_without_nvrtc_is_an_error_not_a_switch, a_gpu_pairs_however_it_is_listed);
    register!(suite.test(&[Need::Gpu, Need::Lavapipe, Need::Xvfb]): cuda_works_beside_another_devices_vulkan);
}

const EXPORT: &str = "export wave --set n=8 --out x.ply";

fn a_vulkan_driver_that_stops_drawing_is_given_up() {
    let (loader, lavapipe) = (vulkan_stand_in(), xvfb::lavapipe().unwrap());
    for mode in ["graph", "blocking"] {
        let folder = folder_with(&[("stuck", ""), ("x.ply", "precious")]);
        let flags = format!("--frames 99 --backend cpu --device {lavapipe} --launch {mode} --timeout 2");
        let mut command = cugraft(folder.path(), &format!("{EXPORT} {flags}"));
        let said = expect(1, command.env("LD_LIBRARY_PATH", library_path(&loader))).stderr;
        assert_contains(&said, &["scene `wave`: Vulkan has not finished drawing after 2 s"]);
        assert_eq!(names_in(folder.path()), ["stuck", "x.ply"]);
        assert_eq!(fs::read_to_string(folder.path().join("x.ply")).unwrap(), "precious");
    }
}

fn a_driver_that_cannot_be_used_is_named() {
    let folder = folder_with(&[]);
    for (version, start, status, parts) in [
        (
            11040,
            0,
            1,
            [
                "runs CUDA 11.4, and 12.0 is needed",
                "install NVIDIA driver 525 or later, or run kernels on the CPU",
            ],
        ),
        (10020, 100, 0, ["CPU back end", "NVIDIA's driver sees none"]),
        (12040, 803, 1, ["CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "restart the machine"]),
        match Driver::load().unwrap() {
            None => (0, 34, 0, ["CPU back end", "libcuda.so is only the CUDA toolkit's stub"]),
            Some(_) => (0, 34, 1, ["libcuda.so is the CUDA toolkit's stub", "hides NVIDIA's driver"]),
        },
    ] {
        let driver = stand_in(
            "cuda.cpp",
            "libcuda.so",
            &[format!("-DVERSION={version}"), format!("-DSTATUS={start}")],
        );
        let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
        let run = |status, arguments: &str| {
            expect(
                status,
                cugraft(folder.path(), arguments)
                    .env("LD_LIBRARY_PATH", format!("{}:{others}", driver.path().display())),
            )
        };
        assert_contains(&run(status, EXPORT).stderr, &parts);
        assert_contains(&run(status, "doctor").stdout, &parts);
        assert!(!run(0, &format!("{EXPORT} --backend cpu")).stderr.contains("because"));
    }
}

fn with_no_gpu_visible_the_cpu_runs_and_says_why() {
    let folder = folder_with(&[]);
    let run = |status, backend| {
        expect(status, cugraft(folder.path(), EXPORT).arg(backend).env("CUDA_VISIBLE_DEVICES", ""))
    };
    let why =
        if Driver::load().unwrap().is_some() { "CUDA_VISIBLE_DEVICES=\"\"" } else { "is not installed" };
    assert_contains(
        &run(1, "--backend=cuda").stderr,
        &["error: there is no CUDA device", why, "the `backend` option to `cpu`"],
    );
    assert!(!folder.path().join("x.ply").exists());
    assert_contains(
        &run(0, "--backend=auto").stderr,
        &["CPU back end", "on the CPU, because there is no CUDA device", why],
    );
}

fn no_vulkan_driver_names_a_package() {
    let folder = folder_with(&[]);
    let nowhere =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|variable| (variable, folder.path().join("missing")));
    for (status, raster) in [(0, "auto"), (1, "compute")] {
        let mut command = cugraft(folder.path(), &format!("{EXPORT} --raster {raster}"));
        assert_contains(
            &expect(status, command.envs(nowhere.clone())).stderr,
            &["Vulkan has no driver", "mesa-vulkan-drivers"],
        );
    }
}

fn a_gpu_without_nvrtc_is_an_error_not_a_switch() {
    let folder = folder_with(&[]);
    let failed = expect(1, cugraft(folder.path(), EXPORT).env("CUGRAFT_NVRTC", folder.path()));
    assert_contains(&failed.stderr, &["no usable NVRTC", "pip install nvidia-cuda-nvrtc"]);
}

/// Every GPU in reverse order, and then each alone. Vulkan's list stays as it is.
fn a_gpu_pairs_however_it_is_listed() {
    let (folder, devices) = (folder_with(&[]), Driver::load().unwrap().unwrap().devices);
    let names = Vec::from_iter(devices.iter().rev().map(|device| format!("GPU-{}", device.uuid)));
    for visible in [names.join(",")].iter().chain(&names) {
        let printed = expect(
            0,
            cugraft(folder.path(), "doctor --json --device 0").env("CUDA_VISIBLE_DEVICES", visible),
        )
        .stdout;
        let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
        let drawing =
            &report["vulkan"]["devices"][report["path"]["vulkan_device"].as_u64().unwrap() as usize];
        assert!(visible.starts_with(&format!("GPU-{}", drawing["uuid"].as_str().unwrap())), "{printed}");
        assert_eq!(report["path"]["shares_memory"], true);
    }
}

/// As on a laptop or under WSL2. The picture must be the one that shared memory gives.
fn cuda_works_beside_another_devices_vulkan() {
    let (folder, x) = (folder_with(&[]), Xvfb::start());
    let apart = |arguments: &str| {
        let mut command = cugraft(folder.path(), arguments);
        command.envs(xvfb::only_lavapipe());
        let said = expect(0, command.env("DISPLAY", &x.display)).stderr;
        assert_contains(
            &said,
            &["CUDA on", "Vulkan on llvmpipe", "does not have the GPU that CUDA runs on", "libnvidia-gl"],
        );
    };
    let ocean =
        "ocean --set n=64 --set columns=320 --set rows=192 --resolution 640x360 --validate --frames 12";
    apart(ocean);
    apart(&format!("capture {ocean} --out apart.png"));
    expect(0, &mut cugraft(folder.path(), &format!("capture {ocean} --out shared.png")));
    let [apart, shared] = ["apart.png", "shared.png"].map(|name| Image::load(&folder.path().join(name)));
    let difference: u64 = apart
        .pixels
        .as_flattened()
        .iter()
        .zip(shared.pixels.as_flattened())
        .map(|(a, b)| u64::from(a.abs_diff(*b)))
        .sum();
    assert!(
        difference < 3 * apart.pixels.len() as u64,
        "they differ by over one level on average: {difference}"
    );
}
