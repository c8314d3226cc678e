//! `doctor`: what this machine has, which path a run will take, and how to get what is missing.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    cuda::Driver,
    vulkan::{Adapter, Instance},
};
use cugraft_scene::{Scene, built_in};
use cugraft_session::{
    Backend, Options, OptionsInternals, Session, SessionInternals,
    devices::{Compute, no_cuda_device},
};
use serde_json::{Value, json};

use super::window::suggest_capture;
use crate::console;

/// Each finding is added as text and as JSON at once, so that they cannot drift apart.
#[derive(Default)]
struct Report {
    lines: Vec<String>,
    problems: Vec<Problem>,
}

struct Problem {
    error: Error,
    /// Whether it stops cugraft from running.
    is_fatal: bool,
}

impl Problem {
    fn json(&self) -> Value {
        json!({ "what": self.error.message(), "remedy": self.error.help(), "fatal": self.is_fatal })
    }

    fn text(&self) -> String {
        let label = if self.is_fatal { "problem" } else { "note" };
        let remedy = self.error.help().map_or(String::new(), |help| format!("\n  remedy: {help}"));
        format!("\n{label}: {}{remedy}", self.error.message())
    }
}

pub(super) fn print(options: &Options, as_json: bool) -> Result<()> {
    let mut report = Report::default();
    report.lines.push(format!("cugraft {}", env!("CARGO_PKG_VERSION")));
    let vulkan = Instance::new(&[], false).and_then(|instance| Ok((instance.adapters()?, instance)));
    let vulkan = vulkan.map_err(|error| report.note(error.into())).ok();
    let adapters = vulkan.as_ref().map_or(&[][..], |(adapters, _)| adapters);
    let mut findings = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "cuda": report.cuda(options, adapters),
        "vulkan": vulkan.as_ref().map(|(adapters, instance)| report.vulkan(instance, adapters)).or_else(|| {
            report.lines.push("Vulkan: no working driver".into());
            None
        }),
        "display": report.display(),
        "path": report.path(options, adapters),
    });
    let works = report.problems.iter().all(|problem| !problem.is_fatal);
    findings["problems"] = report.problems.iter().map(Problem::json).collect();
    findings["works"] = works.into();
    report.lines.extend(report.problems.iter().map(Problem::text));
    console::print(if as_json { format!("{findings:#}") } else { report.lines.join("\n") })?;
    if !works {
        return Err(Error::device("cugraft cannot run here until the problems above are put right"));
    }
    Ok(())
}

impl Report {
    fn require<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.push(Problem { error, is_fatal: true })).ok()
    }

    fn note(&mut self, error: Error) {
        self.problems.push(Problem { error, is_fatal: false });
    }

    fn cuda(&mut self, options: &Options, adapters: &[Adapter]) -> Value {
        let loaded = Driver::load();
        // Where this stops a run, choosing the path says so.
        match &loaded {
            Ok(driver)
                if options.wanted_backend() != Backend::Cuda
                    && driver.as_ref().is_none_or(|driver| driver.devices.is_empty()) =>
            {
                self.note(no_cuda_device(driver.is_some()));
            }
            Err(error) if options.wanted_backend() == Backend::Cpu => self.note(error.clone().into()),
            _ => {}
        }
        let Ok(Some(driver)) = loaded else {
            self.lines.push("\nCUDA: no working driver".into());
            return Value::Null;
        };
        let version = format!("{}.{}", driver.version.0, driver.version.1);
        self.lines.push(format!("\nCUDA: driver for CUDA {version}"));
        let devices = driver.devices.iter().map(|device| {
            let name = &device.name;
            let uuid = device.uuid.to_string();
            let architecture = format!("sm_{}", device.architecture);
            let pair = adapters.iter().position(|adapter| adapter.can_share_with(device.uuid));
            let pairing = pair.map_or("pairs with no Vulkan device".into(), |index| {
                format!("pairs with Vulkan device {index}")
            });
            let gibibytes = device.memory_bytes as f64 / f64::from(1 << 30);
            self.lines.push(format!(
                "  {}  {name}, {architecture}, {gibibytes:.1} GiB\n     {uuid}, {pairing}",
                device.ordinal
            ));
            json!({
                "index": device.ordinal, "name": name, "uuid": uuid, "architecture": architecture,
                "memory_bytes": device.memory_bytes, "vulkan_device": pair,
            })
        });
        json!({ "driver_version": version, "devices": devices.collect::<Vec<_>>() })
    }

    fn vulkan(&mut self, instance: &Arc<Instance>, adapters: &[Adapter]) -> Value {
        let dotted = |[major, minor, patch]: [u32; 3]| format!("{major}.{minor}.{patch}");
        let loader = dotted(instance.loader_version());
        let can_validate = Instance::can_validate();
        self.lines.push(format!(
            "Vulkan: loader {loader}, {} validation layer",
            if can_validate { "with the" } else { "no" }
        ));
        if !can_validate {
            let missing = Error::device("`--validate` needs Vulkan's validation layer");
            self.note(missing.with_help("on Debian and Ubuntu: apt install vulkan-validationlayers"));
        }
        let devices = adapters.iter().enumerate().map(|(index, adapter)| {
            let Adapter { name, driver, lacks, .. } = adapter;
            let uuid = adapter.uuid.to_string();
            let version = dotted(adapter.version);
            let unusable = lacks.map_or(String::new(), |what| format!(", unusable: it lacks {what}"));
            self.lines.push(format!("  {index}  {name}, Vulkan {version}, {driver}\n     {uuid}{unusable}"));
            json!({
                "index": index, "name": name, "uuid": uuid, "version": version, "driver": driver,
                "lacks": lacks,
            })
        });
        let devices: Vec<_> = devices.collect();
        json!({ "loader_version": loader, "validation_layer": can_validate, "devices": devices })
    }

    fn display(&mut self) -> Value {
        let display = cugraft_viewer::display_name().map_err(suggest_capture);
        self.lines.push(format!("Display: {}", display.as_deref().unwrap_or("none")));
        display.map_err(|error| self.note(error)).ok().into()
    }

    /// Tries the path too, on one small frame: only that shows that the parts work together.
    fn path(&mut self, options: &Options, adapters: &[Adapter]) -> Option<Value> {
        let compute = self.require(Compute::choose(options, adapters))?;
        let compiler = self.require(compute.compiler())?;
        let version = compiler.version();
        let location = compiler.location().to_string_lossy();
        self.lines.push(format!("Compiler: {version}, at {location}"));
        // Most scenes have no host code, so its absence is no problem.
        let host_code = compiler.host_code_support();
        self.lines.push(match &host_code {
            Ok(found) => format!("For sources with host code: {found}"),
            Err(absence) => {
                format!("For sources with host code: nothing; {}", absence.help().unwrap_or_default())
            }
        });
        let trial = || {
            let mut session =
                Session::new(&Scene::load(built_in("wave"))?, &options.clone().resolution(64, 64))?;
            session.capture().map(|_| session)
        };
        let session = self.require(trial())?;
        self.lines.push(format!("\nPath: {}\n  A trial frame ran on it.", session.description()));
        let used = session.frames().device().vulkan().map(|device| device.adapter());
        if let Some(why) = console::why_kernels_draw(&session).filter(|_| !adapters.is_empty()) {
            self.note(why);
        }
        if let Some(shortfall) = compute.shortfall(used).filter(|_| session.backend() == Backend::Cuda) {
            self.note(shortfall);
        }
        Some(json!({
            "backend": session.backend().name(),
            "cuda_device": compute.ordinal(),
            "vulkan_device": adapters.iter().position(|adapter| Some(adapter.uuid) == used.map(|it| it.uuid)),
            "raster": session.raster().name(),
            "shares_memory": session.shares_memory(),
            "compiler": { "version": version, "location": location, "for_host_code": host_code.ok() },
        }))
    }
}
