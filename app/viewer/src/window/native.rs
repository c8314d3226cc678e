//! Joins a viewer to one of winit's windows.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::limits::PICTURE_SIDE;
use cugraft_interop::vulkan::Instance;
use cugraft_scene::Scene;
use cugraft_session::{Options, OptionsInternals};
use winit::{
    dpi::{LogicalSize, PhysicalSize, Size},
    event::WindowEvent,
    event_loop::ActiveEventLoop,
    keyboard::PhysicalKey,
    window::{Fullscreen, Window},
};

use super::{presenters, swapchain};
use crate::{
    controls::Role,
    input::Event,
    present::{Screen, title},
    start::{WindowSettings, start_session},
    viewer::{self, Display, Viewer},
};

/// Opens a window, which stays hidden until its session has started.
pub(super) fn create_window(
    events: &ActiveEventLoop,
    options: &Options,
    settings: &WindowSettings,
) -> Result<Arc<Window>> {
    let [width, height] = options.picture_size();
    if width.max(height) > PICTURE_SIDE {
        let message = format!("cannot draw {width}×{height} pixels: a side has 1 to {PICTURE_SIDE}");
        return Err(Error::input(message));
    }
    let size: Size = if settings.is_size_in_pixels {
        PhysicalSize::new(width, height).into()
    } else {
        LogicalSize::new(width, height).into()
    };
    let attributes =
        Window::default_attributes().with_title("cugraft").with_inner_size(size).with_visible(false);
    let window = events.create_window(attributes);
    window.map(Arc::new).map_err(|cause| Error::display("cannot open a window").caused_by(cause))
}

pub(super) struct NativeWindow {
    // First, because it presents to the window.
    pub(super) viewer: Viewer,
    /// Turns winit's events into egui's.
    translator: egui_winit::State,
    last_key: Option<PhysicalKey>,
    title: String,
    is_fullscreen: bool,
    window: Arc<Window>,
}

impl NativeWindow {
    /// Starts a session that can present to `window`, and shows the window.
    pub(super) fn new(
        window: Arc<Window>,
        scene: Option<&Scene>,
        options: &Options,
        settings: &WindowSettings,
        role: Role,
    ) -> Result<Self> {
        let extensions = swapchain::instance_extensions(&window);
        let is_known = !extensions.is_empty() && extensions.iter().all(|name| Instance::has_extension(name));
        let no_swapchain_because = settings
            .no_swapchain_because
            .or((!is_known).then_some("no Vulkan driver knows this kind of display"));
        // From now on the size comes from events. Asking for it panics once another program has destroyed the
        // window.
        let size = window.inner_size().into();
        let extensions = if no_swapchain_because.is_none() { &extensions[..] } else { &[] };
        let session = start_session(extensions, scene, options, settings)?;
        let hooks = settings.hooks.clone();
        let title = title(&session);
        window.set_title(&title);
        window.set_visible(true);
        let presenters = presenters::factory(window.clone(), no_swapchain_because, hooks.clone());
        let output = Box::new(Screen::new(&session, size, presenters, hooks)?);
        let display = Display { size, scale: window.scale_factor() as f32, output };
        let mut viewer = Viewer::new(session, display, viewer::Settings::new(role, settings))?;
        viewer.set_flat_out(settings.is_flat_out);
        let context = viewer.egui_context().clone();
        let translator = egui_winit::State::new(context, egui::ViewportId::ROOT, &window, None, None, None);
        Ok(Self { viewer, translator, last_key: None, title, is_fullscreen: false, window })
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) {
        let own = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Event::Closed,
            WindowEvent::Resized(size) => Event::Resized((*size).into()),
            WindowEvent::ScaleFactorChanged { scale_factor, .. } => Event::Rescaled(*scale_factor as f32),
            WindowEvent::DroppedFile(path) => Event::FileDropped(path.clone()),
            WindowEvent::RedrawRequested => Event::FrameShown,
            WindowEvent::HoveredFile(_) => return,
            _ => return self.handle_device(event),
        };
        self.viewer.handle(own);
    }

    fn handle_device(&mut self, event: &WindowEvent) {
        let mut is_repeat = false;
        if let WindowEvent::KeyboardInput { event, is_synthetic: false, .. } = event {
            // winit misses the release of a key that closed an earlier window, and takes its next press for a
            // repeat.
            is_repeat = self.last_key.replace(event.physical_key) == Some(event.physical_key) && event.repeat;
        }
        let _ = self.translator.on_window_event(&self.window, event);
        for mut event in self.translator.egui_input_mut().events.drain(..) {
            if let egui::Event::Key { repeat, .. } = &mut event {
                *repeat = is_repeat;
            }
            self.viewer.handle(Event::Device(event));
        }
    }

    /// As [`Viewer::redraw`]. The window then takes on the viewer's title, cursor and the like.
    pub(super) fn redraw(&mut self) -> Result<bool> {
        let has_advanced = self.viewer.redraw()?;
        if let Some(output) = self.viewer.take_platform_output() {
            self.translator.handle_platform_output(&self.window, output);
        }
        let title = title(self.viewer.session());
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        if self.viewer.controls().is_fullscreen != self.is_fullscreen {
            self.is_fullscreen ^= true;
            self.window.set_fullscreen(self.is_fullscreen.then_some(Fullscreen::Borderless(None)));
        }
        Ok(has_advanced)
    }

    pub(super) fn close(self) -> Result<()> {
        self.viewer.close()
    }
}
