//! Collects what the validation layer says.

use std::{
    ffi::{CStr, c_void},
    sync::{Arc, Mutex},
};

use ash::vk;

use crate::lock;

pub(super) const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The layer says this when one thread's wait returns before it has noted another thread's signal. That is a race in
/// its own bookkeeping, and no mistake of the program's.
const LAYERS_OWN_TIMEOUT: &CStr = c"UNASSIGNED-VkSemaphore-state-timeout";

/// A mistake that repeats every frame must not fill memory.
const MAX_MESSAGES: usize = 100;

/// Warnings and errors from the validation layer. A clone outlives the instance, so it has those
/// from teardown too.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    /// The first hundred messages so far.
    pub fn messages(&self) -> Vec<String> {
        lock(&self.0).clone()
    }

    /// A messenger that writes here. The log must outlive it.
    pub(super) fn messenger(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(record))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

unsafe extern "system" fn record(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and `log` is the pointer that `messenger` gave it.
    let (name, text, log) = unsafe {
        ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*log.cast::<Mutex<Vec<String>>>())
    };
    let mut messages = lock(log);
    if messages.len() < MAX_MESSAGES && name != Some(LAYERS_OWN_TIMEOUT) {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    vk::FALSE
}
