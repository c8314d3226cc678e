//! Pictures in memory and in files, and videos.

use std::{
    ffi::{c_char, c_void},
    ptr,
};

use cugraft::{CaptureOptions, DeviceArray, Error, Result, Video};
use cugraft_error::ErrorExt;

use crate::{
    arguments::{self, Growable, Output},
    handles::{cugraft_viewer, with_viewer},
    status::{call, cugraft_status},
};

/// A flag of `cugraft_render`: the picture has `depth`.
pub const CUGRAFT_RENDER_DEPTH: u32 = 1;
/// The picture has `normals`.
pub const CUGRAFT_RENDER_NORMALS: u32 = 2;
/// The picture has `ids`.
pub const CUGRAFT_RENDER_IDS: u32 = 4;
/// A pixel has the colour at its centre, which is faster than the mean of four samples.
pub const CUGRAFT_RENDER_NO_ANTIALIAS: u32 = 8;
/// The host waits for the picture, and gets it in its own memory.
pub const CUGRAFT_RENDER_TO_HOST: u32 = 16;

/// A picture for each camera, one after the other. Each has its top row first, and no gaps. An array that was not
/// asked for is `NULL`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_picture {
    /// `sizeof(cugraft_picture)`.
    size: usize,
    /// How many pictures there are.
    count: u32,
    /// In pixels.
    width: u32,
    /// In pixels.
    height: u32,
    /// 3, or 4 with a transparent background.
    channels: u32,
    /// sRGB, and any straight alpha.
    color: *const u8,
    /// How far ahead of the camera the surface at each pixel's centre is, or infinity.
    depth: *const f32,
    /// Three floats for each pixel: a unit normal in the world's axes that faces the camera, or zeros.
    normals: *const f32,
    /// A pose's number from `CUGRAFT_IDS`, or else its object's from `cugraft_get_id`. -1 is nothing.
    ids: *const i32,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_picture {
    const NAME: &str = "cugraft_picture";
}

/// Draws the world as it stands after `stream`'s work, with no attached graph, and fills `picture`, whose `size` is set.
/// `flags` joins those named `CUGRAFT_RENDER_...`.
///
/// The arrays are on the viewer's device, and `stream` may read them until the next `cugraft_render`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_render(
    viewer: *mut cugraft_viewer,
    flags: u32,
    stream: *mut c_void,
    picture: *mut cugraft_picture,
) -> cugraft_status {
    call("cugraft_render", || {
        // SAFETY: the caller's pointers are valid.
        let (output, stream) = unsafe { (Output::new(picture)?, arguments::stream(stream)) };
        if flags >= 2 * CUGRAFT_RENDER_TO_HOST {
            return Err(
                Error::input(format!("`flags` is {flags:#x}, which has bits that mean nothing")).into()
            );
        }
        let has = |flag| flags & flag != 0;
        let options = CaptureOptions::default()
            .depth(has(CUGRAFT_RENDER_DEPTH))
            .normals(has(CUGRAFT_RENDER_NORMALS))
            .ids(has(CUGRAFT_RENDER_IDS))
            .antialias(!has(CUGRAFT_RENDER_NO_ANTIALIAS));
        with_viewer(viewer, |viewer| {
            let drawn = viewer.render_on_device(stream, options)?;
            // The session has now waited for the stream that read the last picture, and may use its memory again.
            viewer.picture.clear();
            let mut keep = |array: Option<&DeviceArray>| -> Result<*const c_void> {
                let Some(array) = array else { return Ok(ptr::null()) };
                let kept = if has(CUGRAFT_RENDER_TO_HOST) { array.to_host()? } else { array.clone() };
                Ok(viewer.picture.push_mut(kept).address() as _)
            };
            let (batch, &[height, width, channels]) =
                drawn.rgb().shape().split_last_chunk().expect("a picture has three axes");
            output.write(cugraft_picture {
                size: 0,
                count: batch.iter().product::<usize>() as u32,
                width: width as u32,
                height: height as u32,
                channels: channels as u32,
                color: keep(Some(drawn.rgb()))?.cast(),
                depth: keep(drawn.depth())?.cast(),
                normals: keep(drawn.normals())?.cast(),
                ids: keep(drawn.ids())?.cast(),
            });
            Ok(())
        })
    })
}

/// As `cugraft_render`, into a .png, .jpg or .exr file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_save(
    viewer: *mut cugraft_viewer,
    file: *const c_char,
    stream: *mut c_void,
) -> cugraft_status {
    call("cugraft_save", || {
        // SAFETY: the caller's pointers are valid.
        let (file, stream) = unsafe { (arguments::path("file", file)?, arguments::stream(stream)) };
        with_viewer(viewer, |viewer| Ok(viewer.render(stream)?.save(file)?))
    })
}

/// Ends any video, and starts an .mp4 or .gif `file` unless that is `NULL`. It needs ffmpeg. Each `cugraft_draw` then
/// waits for its frame and adds it. An `fps` of 0 gives 60 frames a second, or 50 in a GIF.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_record(
    viewer: *mut cugraft_viewer,
    file: *const c_char,
    fps: f64,
) -> cugraft_status {
    call("cugraft_record", || {
        // SAFETY: the caller's pointer is valid.
        let file = (!file.is_null()).then(|| unsafe { arguments::path("file", file) }).transpose()?;
        with_viewer(viewer, |viewer| {
            viewer.finish_video()?;
            viewer.video =
                file.map(|file| Video::new(file, viewer.size, (fps != 0.0).then_some(fps))).transpose()?;
            Ok(())
        })
    })
}
