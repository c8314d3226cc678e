//! Opening a viewer, running its frames and closing it.

use std::{
    ffi::{c_char, c_int, c_uint, c_void},
    mem::MaybeUninit,
    ptr,
};

use cugraft::{
    Address, Backend, Error, Options, Raster, Result, display_name,
    interop::cuda::{SavedContext, Work},
};
use cugraft_error::ErrorExt;

use crate::{
    arguments::{self, Enum, Growable, Output, checked, non_null, optional_text, read_struct},
    handles::{self, cugraft_viewer, with_viewer},
    log, os,
    presenter::Destination,
    status::{Failure, call, cugraft_status},
    viewer::Viewer,
};

const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// A frame in a hundred seconds.
const MIN_FPS: f64 = 0.01;

/// Where a viewer's frames are shown.
#[repr(C)]
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "C makes the values")]
pub enum cugraft_show {
    /// In a window where there is a display, and otherwise in a browser.
    CUGRAFT_SHOW_AUTO,
    /// In a window. All of a program's windows belong to one thread.
    CUGRAFT_SHOW_WINDOW,
    /// In a browser, at the URL that goes to the log.
    CUGRAFT_SHOW_BROWSER,
    /// Nowhere, for pictures and videos.
    CUGRAFT_SHOW_NOTHING,
}

// SAFETY: as it is declared.
unsafe impl Enum for cugraft_show {
    const NAME: &str = "cugraft_show";
    const LAST: c_uint = Self::CUGRAFT_SHOW_NOTHING as c_uint;
}

/// The choices that a viewer opens with.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_options {
    /// `sizeof(cugraft_options)`.
    size: usize,
    /// Where frames are shown.
    show: MaybeUninit<cugraft_show>,
    /// The width of pictures, and of a window as it opens. The default is 1280 by 720.
    width: u32,
    /// Their height.
    height: u32,
    /// The server's port. By default it is 8765, or any if that is taken.
    port: u16,
    /// The most frames a second, or `INFINITY`. By default a window has 60, and a browser no limit.
    fps: f64,
    /// The address that the server listens on. The default is loopback.
    host: *const c_char,
    /// The origin of a proxy that pages may come through.
    allow_origin: *const c_char,
    /// "auto", "cuda" or "cpu". With "auto", the default, the CPU draws where there is no NVIDIA GPU.
    backend: *const c_char,
    /// A CUDA device's number or UUID. The default is the thread's current device.
    device: *const c_char,
    /// "auto", "cuda", "compute" or "hardware". With "auto", Vulkan draws a window and CUDA draws the rest.
    raster: *const c_char,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_options {
    const NAME: &str = "cugraft_options";
}

impl cugraft_options {
    unsafe fn destination(&self) -> Result<Destination> {
        use cugraft_show::*;
        // SAFETY: the caller's promise.
        let (host, origin) =
            unsafe { (optional_text("host", self.host)?, optional_text("allow_origin", self.allow_origin)?) };
        Ok(match checked(self.show)? {
            CUGRAFT_SHOW_AUTO if display_name().is_ok() => Destination::Window,
            CUGRAFT_SHOW_WINDOW => Destination::Window,
            CUGRAFT_SHOW_AUTO | CUGRAFT_SHOW_BROWSER => Destination::Browser(Address {
                host: host.map(Into::into),
                port: (self.port != 0).then_some(self.port),
                origins: origin.map(Into::into).into_iter().collect(),
            }),
            CUGRAFT_SHOW_NOTHING => Destination::Nowhere,
        })
    }

    /// `current` is the CUDA device that the thread has chosen, if any.
    unsafe fn devices(&self, current: Option<usize>) -> Result<Options> {
        let backends = [Backend::Auto, Backend::Cuda, Backend::Cpu].map(|it| (it.name(), it));
        let rasters =
            [Raster::Auto, Raster::Cuda, Raster::Compute, Raster::Hardware].map(|it| (it.name(), it));
        // SAFETY: the caller's promise.
        let (backend, raster, device) = unsafe {
            (
                arguments::choice("backend", self.backend, &backends)?,
                arguments::choice("raster", self.raster, &rasters)?,
                optional_text("device", self.device)?,
            )
        };
        let options = Options::default().backend(backend).raster(raster);
        // With no context yet, the runtime will take device 0.
        let has_gpu = backend != Backend::Cpu
            && cugraft::interop::cuda::Driver::load()
                .is_ok_and(|driver| driver.is_some_and(|driver| !driver.devices.is_empty()));
        let device = device.map(String::from).or(has_gpu.then(|| current.unwrap_or(0).to_string()));
        Ok(device.into_iter().fold(options, Options::device))
    }

    fn picture_size(&self) -> Result<[u32; 2]> {
        match [self.width, self.height] {
            [0, 0] => Ok(DEFAULT_SIZE),
            [0, _] | [_, 0] => Err(Error::input("give both `width` and `height`, or neither")),
            size => Ok(size),
        }
    }

    fn frame_rate(&self) -> Result<Option<f64>> {
        match self.fps {
            0.0 => Ok(None),
            fps @ MIN_FPS.. => Ok(Some(fps)),
            fps => Err(Error::input(format!(
                "`fps` must be at least {MIN_FPS}, or 0 for the default, not {fps}"
            ))),
        }
    }
}

/// Opens a viewer with an empty world. `options` may be `NULL`. After a failure `*viewer` is `NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_open(
    options: *const cugraft_options,
    viewer: *mut *mut cugraft_viewer,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_open", || unsafe {
        let output = non_null("viewer", viewer)?;
        output.write(ptr::null_mut());
        let options = read_struct(options)?;
        let context = SavedContext::of_this_thread();
        let devices = options.devices(context.as_ref().and_then(SavedContext::device))?;
        let opened =
            Viewer::open(options.destination()?, devices, options.picture_size()?, options.frame_rate()?)?;
        drop(context);
        os::at_exit(prepare_for_exit);
        let handle = handles::add_viewer(opened);
        // This logs the URL.
        with_viewer(handle, |_| Ok(()))?;
        output.write(handle);
        Ok(())
    })
}

fn prepare_for_exit() {
    for shared in handles::open_viewers() {
        if let Ok(mut guard) = shared.try_lock()
            && let Some(Err(error)) = guard.as_mut().map(Viewer::prepare_for_exit)
        {
            log::write_to_stderr(&format!("error: {error}"));
        }
    }
}

/// Ends any video, waits for every frame, and frees the viewer with its objects, whatever the status.
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_close(viewer: *mut cugraft_viewer) -> cugraft_status {
    call("cugraft_close", || {
        let mut notes = Vec::new();
        let context = SavedContext::of_this_thread();
        let closed = handles::take_viewer(viewer)?.close(&mut notes);
        drop(context);
        notes.iter().for_each(|note| log::write(note));
        Ok(closed?)
    })
}

/// Runs a frame after the work that `stream` has now: any attached graph, the copies of the arrays that have been set,
/// and the drawing. The stream's later work may overwrite those arrays, and the host does not wait for the GPU.
///
/// It does not return while the user has paused. It gives `CUGRAFT_CLOSED` once they have closed the viewer.
/// If an object's arrays do not fit together, it drops them, fails and draws nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_draw(viewer: *mut cugraft_viewer, stream: *mut c_void) -> cugraft_status {
    call("cugraft_draw", || {
        with_viewer(viewer, |viewer| {
            // SAFETY: the caller's stream is alive.
            let is_open = viewer.draw(unsafe { arguments::stream(stream) })?;
            is_open.then_some(()).ok_or_else(|| Failure {
                status: cugraft_status::CUGRAFT_CLOSED,
                message: "the user has closed the viewer".into(),
            })
        })
    })
}

/// Makes a copy of a `cudaGraph_t` the first part of every frame, in place of any earlier one. `NULL` takes it away.
/// A frame is one launch if the graph writes lent memory. Arrays that are set are copied after the graph has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_attach_graph(
    viewer: *mut cugraft_viewer,
    graph: *mut c_void,
) -> cugraft_status {
    call("cugraft_attach_graph", || {
        with_viewer(viewer, |viewer| {
            if graph.is_null() {
                return Ok(viewer.attach_graph(None)?);
            }
            let cuda = viewer
                .cuda
                .as_ref()
                .ok_or_else(|| Error::input("a graph needs a GPU, and this viewer runs on the CPU"))?;
            // SAFETY: the graph is the caller's, who keeps what it points at.
            let work = unsafe { Work::from_raw_graph(cuda.context(), graph.cast()) }.map_err(Error::from)?;
            Ok(viewer.attach_graph(Some(work))?)
        })
    })
}

/// What is known of a viewer. Its texts last until the viewer is closed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_info {
    /// `sizeof(cugraft_info)`.
    size: usize,
    /// The CUDA device that has lent memory and pictures, or -1 where the CPU draws and the host has them.
    cuda_device: c_int,
    /// The devices and the path between them, in a line for people.
    description: *const c_char,
    /// Where a browser finds it, with the token, or `NULL`.
    url: *const c_char,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_info {
    const NAME: &str = "cugraft_info";
}

/// Fills `info`, whose `size` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_get_info(
    viewer: *mut cugraft_viewer,
    info: *mut cugraft_info,
) -> cugraft_status {
    call("cugraft_get_info", || {
        // SAFETY: the caller's pointer is valid.
        let output = unsafe { Output::new(info) }?;
        with_viewer(viewer, |viewer| {
            output.write(cugraft_info {
                size: 0,
                cuda_device: viewer.session()?.cuda_device().map_or(-1, |ordinal| ordinal as c_int),
                description: viewer.description.as_ptr(),
                url: viewer.url.as_ref().map_or(ptr::null(), |url| url.as_ptr()),
            });
            Ok(())
        })
    })
}
