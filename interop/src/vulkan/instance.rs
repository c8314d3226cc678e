//! Loading Vulkan and creating an instance.

use std::{
    ffi::{CStr, CString},
    sync::{Arc, Mutex, MutexGuard, Once, OnceLock},
};

use ash::{ext::debug_utils, khr, vk};

use super::{Adapter, Doing, ValidationLog, validation};
use crate::{Error, Result, lock};

/// A Vulkan 1.3 instance.
pub struct Instance {
    entry: &'static ash::Entry,
    raw: ash::Instance,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    log: ValidationLog,
    extensions: Vec<CString>,
}

/// Lets one thread at a time list, create or destroy instances and devices. Vulkan does not ask for
/// that, but the loader walks one list of all devices while other threads free its entries
/// (Vulkan-Loader issue 2018), and NVIDIA's driver has races of its own there (blade issue 336).
pub(super) fn lock_loader() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    lock(&LOCK)
}

fn entry() -> Result<&'static ash::Entry> {
    static ENTRY: OnceLock<std::result::Result<ash::Entry, Arc<ash::LoadingError>>> = OnceLock::new();
    // SAFETY: the Vulkan loader has no preconditions, and it is never unloaded.
    ENTRY.get_or_init(|| unsafe { ash::Entry::load() }.map_err(Arc::new)).as_ref().map_err(|cause| {
        Error::device(format!("cannot load Vulkan: {cause}"))
            .with_help("install the Vulkan loader (on Debian and Ubuntu: apt install libvulkan1)")
            .with_source(cause.clone())
    })
}

/// The loader unloads drivers with the last instance, and NVIDIA's then crashes a thread that used
/// it when that thread ends. One instance that is never destroyed prevents that.
fn keep_drivers_loaded(entry: &ash::Entry) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _alone = lock_loader();
        // SAFETY: the default description is valid. If this fails, so does the caller's own instance.
        let _ = unsafe { entry.create_instance(&Default::default(), None) };
    });
}

impl Instance {
    /// Creates an instance with those of `extensions` that the drivers have. With `validate`, the
    /// Khronos layer checks every call, synchronisation included, and reports to [`Self::validation_log`].
    ///
    /// Debian 12's layer (1.3.239) keeps its devices in a table with no lock. With it, do not open or close
    /// a validated instance or device while another thread uses one: the process can crash.
    pub fn new(extensions: &[&CStr], validate: bool) -> Result<Arc<Self>> {
        let entry = entry()?;
        keep_drivers_loaded(entry);
        if validate && !Self::can_validate() {
            return Err(Error::device("Vulkan's validation layer is not installed")
                .with_help("on Debian and Ubuntu: apt install vulkan-validationlayers"));
        }
        let mut present: Vec<_> =
            extensions.iter().filter(|name| Self::has_extension(name)).map(|&name| name.to_owned()).collect();
        // Each window system's surface extension needs the common one.
        if present.iter().any(|name| name.to_bytes().ends_with(b"_surface")) {
            present.push(khr::surface::NAME.into());
        }
        if validate {
            present.push(debug_utils::NAME.into());
        }
        present.sort();
        present.dedup();
        let mut names: Vec<_> = present.iter().map(|name| name.as_ptr()).collect();
        let application =
            vk::ApplicationInfo::default().engine_name(c"cugraft").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let log = ValidationLog::default();
        let layers = [validation::LAYER.as_ptr()];
        let mut messenger = log.messenger();
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validate {
            names.push(ash::ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layers).push_next(&mut checks).push_next(&mut messenger);
        }
        let created = {
            let _alone = lock_loader();
            // SAFETY: everything that `info` points at is alive, and the log outlives the instance.
            unsafe { entry.create_instance(&info.enabled_extension_names(&names), None) }
        };
        let raw = match created {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => return Err(Self::no_driver()),
            other => other.doing("create an instance")?,
        };
        let mut instance = Self { entry, raw, messenger: None, log, extensions: present };
        if validate {
            let debug = debug_utils::Instance::new(entry, &instance.raw);
            // SAFETY: the extension is enabled, and the log outlives the messenger.
            let messenger = unsafe { debug.create_debug_utils_messenger(&instance.log.messenger(), None) };
            instance.messenger = Some(messenger.doing("listen to the validation layer")?);
        }
        Ok(Arc::new(instance))
    }

    /// Whether it was created with this extension.
    pub fn is_enabled(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    fn no_driver() -> Error {
        Error::device("Vulkan has no driver").with_help(
            "install your GPU's Vulkan driver, or Mesa's, which also draws on the CPU \
             (on Debian and Ubuntu: apt install mesa-vulkan-drivers)",
        )
    }

    /// Whether the validation layer is installed.
    pub fn can_validate() -> bool {
        let _alone = lock_loader();
        // SAFETY: the call has no preconditions.
        let layers = entry().map(|entry| unsafe { entry.enumerate_instance_layer_properties() });
        layers
            .into_iter()
            .flatten()
            .flatten()
            .any(|layer| layer.layer_name_as_c_str() == Ok(validation::LAYER))
    }

    /// Whether some driver has this instance extension.
    pub fn has_extension(name: &CStr) -> bool {
        let _alone = lock_loader();
        // SAFETY: the call has no preconditions.
        let all = entry().map(|entry| unsafe { entry.enumerate_instance_extension_properties(None) });
        all.into_iter().flatten().flatten().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    /// The devices that the drivers offer, usable or not. There is at least one.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        let _alone = lock_loader();
        // SAFETY: the instance is valid.
        match unsafe { self.raw.enumerate_physical_devices() } {
            Ok(devices) if devices.is_empty() => Err(Self::no_driver()),
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Err(Self::no_driver()),
            listed => listed
                .doing("list its devices")?
                .into_iter()
                .map(|device| Adapter::describe(&self.raw, device))
                .collect(),
        }
    }

    /// The loader's version: major, minor and patch.
    pub fn loader_version(&self) -> [u32; 3] {
        // SAFETY: the call has no preconditions.
        let version = unsafe { self.entry.try_enumerate_instance_version() };
        super::adapter::split_version(version.ok().flatten().unwrap_or(vk::API_VERSION_1_0))
    }

    /// What the validation layer has said. It stays empty without validation.
    pub fn validation_log(&self) -> &ValidationLog {
        &self.log
    }

    /// The loader, for `ash` calls.
    pub fn entry(&self) -> &ash::Entry {
        self.entry
    }

    /// The instance, for `ash` calls.
    pub fn raw(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let _alone = lock_loader();
        // SAFETY: every device holds the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                debug_utils::Instance::new(self.entry, &self.raw)
                    .destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
