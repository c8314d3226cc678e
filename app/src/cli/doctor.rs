//! `doctor`: what this machine has, which path a run will take, and how to get what is missing.

use std::sync::Arc;

use cugraft_interop::{
    cuda::Driver,
    vulkan::{Adapter, Instance},
};
use cugraft_scene::scene::lookup;
use cugraft_session::{
    SessionInternals,
    devices::{Compute, no_cuda_device},
};
use serde_json::{Value, json};

use crate::{Backend, Error, Options, Result, Scene, Session, window};

/// Each finding is added in both forms at once, so that they cannot drift apart.
#[derive(Default)]
struct Report {
    lines: Vec<String>,
    /// Each with whether it stops cugraft from running.
    problems: Vec<(Error, bool)>,
}

pub(super) fn print(options: &Options, as_json: bool) -> Result<()> {
    let mut report = Report::default();
    report.lines.push(format!("cugraft {}", env!("CARGO_PKG_VERSION")));
    let vulkan = Instance::new(&[], false).and_then(|instance| Ok((instance.adapters()?, instance)));
    let vulkan = report.needs(vulkan.map_err(Error::from));
    let adapters = vulkan.as_ref().map_or(&[][..], |(adapters, _)| adapters);
    let mut findings = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "cuda": report.cuda(options, adapters),
        "vulkan": vulkan.as_ref().map(|(adapters, instance)| report.vulkan(instance, adapters)),
        "display": report.display(),
        "path": report.path(options, adapters),
    });
    let works = report.problems.iter().all(|(_, stops)| !stops);
    let problem = |(error, stops): &(Error, bool)| json!({ "what": error.message(), "remedy": error.help(), "fatal": stops });
    findings["problems"] = report.problems.iter().map(problem).collect();
    findings["works"] = works.into();
    for (error, stops) in &report.problems {
        let remedy = error.help().map_or(String::new(), |help| format!("\n  remedy: {help}"));
        report.lines.push(format!(
            "\n{}: {}{remedy}",
            if *stops { "problem" } else { "note" },
            error.message()
        ));
    }
    super::print(if as_json { format!("{findings:#}") } else { report.lines.join("\n") })?;
    works
        .then_some(())
        .ok_or_else(|| Error::new("cugraft cannot run here until the problems above are put right"))
}

impl Report {
    fn needs<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.push((error, true))).ok()
    }

    fn note(&mut self, error: Error) {
        self.problems.push((error, false));
    }

    fn cuda(&mut self, options: &Options, adapters: &[Adapter]) -> Value {
        let loaded = Driver::load();
        // Where this stops a run, choosing the path says so.
        match &loaded {
            Ok(driver)
                if options.backend != Backend::Cuda
                    && driver.as_ref().is_none_or(|driver| driver.devices.is_empty()) =>
            {
                self.note(no_cuda_device(driver.is_some()));
            }
            Err(error) if options.backend == Backend::Cpu => self.note(error.clone().into()),
            _ => {}
        }
        let Ok(Some(driver)) = loaded else {
            self.lines.push("\nCUDA: no working driver".into());
            return Value::Null;
        };
        let version = format!("{}.{}", driver.version.0, driver.version.1);
        self.lines.push(format!("\nCUDA: driver for CUDA {version}"));
        let devices = driver.devices.iter().map(|device| {
            let (name, uuid, architecture) =
                (&device.name, device.uuid.to_string(), format!("sm_{}", device.architecture));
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
        let (loader, can_validate) = (dotted(instance.loader_version()), Instance::can_validate());
        self.lines.push(format!(
            "Vulkan: loader {loader}, {} validation layer",
            if can_validate { "with the" } else { "no" }
        ));
        if !can_validate {
            let missing = Error::new("`--validate` needs Vulkan's validation layer");
            self.note(missing.with_help("on Debian and Ubuntu: apt install vulkan-validationlayers"));
        }
        let devices = adapters.iter().enumerate().map(|(index, adapter)| {
            let Adapter { name, driver, lacks, .. } = adapter;
            let (uuid, version) = (adapter.uuid.to_string(), dotted(adapter.version));
            let unusable = lacks.map_or(String::new(), |what| format!(", unusable: it lacks {what}"));
            self.lines.push(format!("  {index}  {name}, Vulkan {version}, {driver}\n     {uuid}{unusable}"));
            json!({ "index": index, "name": name, "uuid": uuid, "version": version, "driver": driver, "lacks": lacks })
        });
        json!({ "loader_version": loader, "validation_layer": can_validate, "devices": devices.collect::<Vec<_>>() })
    }

    fn display(&mut self) -> Value {
        let display = window::display();
        self.lines.push(format!("Display: {}", display.as_deref().unwrap_or("none")));
        display.map_err(|error| self.note(error)).ok().into()
    }

    /// Tries the path too, on one small frame: only that shows that the parts work together.
    fn path(&mut self, options: &Options, adapters: &[Adapter]) -> Option<Value> {
        let compute = self.needs(Compute::choose(options, adapters))?;
        let compiler = self.needs(compute.compiler())?;
        let (version, location) = (compiler.version(), compiler.location().to_string_lossy());
        self.lines.push(format!("Compiler: {version}, at {location}"));
        if adapters.is_empty() {
            return None;
        }
        let trial = || {
            let mut session =
                Session::new(&Scene::load(lookup::built_in("wave"))?, &options.clone().resolution(64, 64))?;
            session.capture().map(|_| session)
        };
        let session = self.needs(trial())?;
        self.lines.push(format!("\nPath: {}\n  A trial frame ran on it.", session.description()));
        if session.backend() == Backend::Cuda {
            compute
                .shortfall(session.frames().device().adapter())
                .into_iter()
                .for_each(|note| self.note(note));
        }
        Some(json!({
            "backend": session.backend().name(),
            "cuda_device": if let Compute::Cuda { device, .. } = &compute { Some(device.ordinal) } else { None },
            "vulkan_device": adapters.iter().position(|adapter| adapter.uuid == session.frames().device().adapter().uuid),
            "shares_memory": session.shares_memory(),
            "compiler": { "version": version, "location": location },
        }))
    }
}
