//! A viewer: gives a session the objects' changes and runs its frames, in order with the program's stream.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::CString,
    mem,
    ops::RangeBounds,
    sync::{Arc, Mutex},
};

use cugraft::{
    Attribute, CaptureOptions, DeviceArray, DevicePicture, Error, ErrorKind, ObjectKind, Options, Picture,
    Result, Session, Video, Widgets,
    interop::cuda::{RawStream, SharedContext, Work},
};
use cugraft_error::ErrorExt;

use crate::{
    array::Array,
    log::c_text,
    object::PendingObject,
    os,
    presenter::{Destination, Opened, Presenter},
    sliders::Sliders,
};

/// It is `None` while the viewer opens, and once it is closed.
pub(crate) type SharedViewer = Arc<Mutex<Option<Viewer>>>;

pub(crate) struct Viewer {
    /// `None` if closing the window has failed.
    presenter: Option<Presenter>,
    /// By their ids, and so in the order that they were added in.
    objects: BTreeMap<usize, PendingObject>,
    ids_by_name: HashMap<String, usize>,
    /// The memory that the program writes in place, with its object's id.
    lent: Vec<(usize, DeviceArray)>,
    /// The arrays of the last `cugraft_render`, which the program may still be reading.
    pub(crate) picture: Vec<DeviceArray>,
    pub(crate) video: Option<Video>,
    has_graph: bool,
    is_closed_by_user: bool,
    /// That of pictures and videos, whatever a window's is.
    pub(crate) size: [u32; 2],
    pub(crate) widgets: Widgets,
    pub(crate) sliders: Sliders,
    pub(crate) url: Option<CString>,
    pub(crate) description: CString,
    /// Lines for the log.
    advice: Vec<String>,
    /// `None` on the CPU back end.
    pub(crate) cuda: Option<SharedContext>,
}

/// Starting and ending.
impl Viewer {
    pub(crate) fn open(
        destination: Destination,
        options: Options,
        size: [u32; 2],
        fps: Option<f64>,
    ) -> Result<SharedViewer> {
        let shared = SharedViewer::default();
        let weak = Arc::downgrade(&shared);
        let ask_for_snapshot = move || {
            if let Some(shared) = weak.upgrade()
                && let Ok(mut guard) = shared.try_lock()
                && let Some(viewer) = guard.as_mut().filter(|viewer| viewer.check_device().is_ok())
            {
                viewer.presenter.iter_mut().for_each(Presenter::take_snapshot);
            }
        };
        let options = options.resolution(size[0], size[1]).batch(1);
        let Opened { mut presenter, widgets, url, mut advice } =
            Presenter::open(destination, options, fps, ask_for_snapshot)?;
        let session = presenter.session();
        advice.extend(session.shortfall().map(|why| format!("note: {why}")));
        let viewer = Self {
            cuda: session.cuda_device().map(SharedContext::open).transpose()?,
            description: c_text(&session.description()),
            url: url.as_deref().map(c_text),
            presenter: Some(presenter),
            objects: BTreeMap::new(),
            ids_by_name: HashMap::new(),
            lent: Vec::new(),
            picture: Vec::new(),
            video: None,
            has_graph: false,
            is_closed_by_user: false,
            size,
            widgets,
            sliders: Sliders::default(),
            advice,
        };
        *shared.lock().expect("nothing has panicked with it") = Some(viewer);
        Ok(shared)
    }

    /// Fails if nothing of the viewer's may be used any more.
    pub(crate) fn check_device(&self) -> Result<()> {
        if self.cuda.as_ref().is_some_and(SharedContext::is_destroyed) {
            return Err(Error::of_kind(
                ErrorKind::DeviceLost,
                "the device has been reset, with the viewer's memory",
            )
            .with_help("call cudaDeviceReset before opening a viewer, or after closing it"));
        }
        Ok(())
    }

    /// Ends the video, waits for every frame, and adds the last notes to `log`.
    pub(crate) fn close(mut self, log: &mut Vec<String>) -> Result<()> {
        let recorded = self.finish_video();
        if self.check_device().is_err() {
            // Many programs end with a reset. It has freed all that dropping would.
            if let Some(Presenter::Browser { serving, .. }) = &mut self.presenter {
                serving.abandon();
            }
            mem::forget(self);
            return recorded;
        }
        let finished = self.session().and_then(Session::finish);
        log.extend(self.take_notes());
        let closed = self.presenter.take().map_or(Ok(()), |presenter| presenter.into_session()?.close());
        recorded.and(finished).and(closed)
    }

    /// For a program that exits with the viewer open: ends the video, and the threads that would outlive CUDA.
    pub(crate) fn prepare_for_exit(&mut self) -> Result<()> {
        let recorded = self.finish_video();
        if matches!(self.presenter, Some(Presenter::Browser { .. })) && self.check_device().is_ok() {
            self.stop_showing()?;
        }
        recorded
    }

    pub(crate) fn finish_video(&mut self) -> Result<()> {
        self.video.take().map_or(Ok(()), Video::finish)
    }

    fn stop_showing(&mut self) -> Result<()> {
        self.is_closed_by_user = true;
        let session = self.presenter.take().map(Presenter::into_session).transpose()?;
        self.presenter = session.map(|session| Presenter::Headless(session.into()));
        Ok(())
    }

    pub(crate) fn presenter(&mut self) -> Result<&mut Presenter> {
        self.presenter.as_mut().ok_or_else(|| Error::input("an earlier failure has ended the viewer"))
    }

    pub(crate) fn session(&mut self) -> Result<&mut Session> {
        self.presenter().map(Presenter::session)
    }

    /// The session, and the context that its arrays are checked in.
    pub(crate) fn parts(&mut self) -> Result<(&mut Session, Option<&SharedContext>)> {
        self.presenter()?;
        Ok((self.presenter.as_mut().expect("it was just there").session(), self.cuda.as_ref()))
    }

    pub(crate) fn add_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.advice.extend(notes.into_iter().map(|note| format!("note: {note}")));
    }

    /// The lines for the log since the last call.
    pub(crate) fn take_notes(&mut self) -> Vec<String> {
        let notes = self.session().map(|session| session.take_notes_with_frames(false)).unwrap_or_default();
        self.add_notes(notes.into_iter().map(|(note, _)| note));
        mem::take(&mut self.advice)
    }
}

/// Objects.
impl Viewer {
    /// No other object has its name.
    pub(crate) fn add(&mut self, id: usize, object: PendingObject) {
        self.ids_by_name.insert(object.name.clone(), id);
        self.objects.insert(id, object);
    }

    pub(crate) fn id_of(&self, name: &str) -> Option<usize> {
        self.ids_by_name.get(name).copied()
    }

    pub(crate) fn has_object(&self, id: usize) -> bool {
        self.objects.contains_key(&id)
    }

    pub(crate) fn object(&mut self, id: usize) -> &mut PendingObject {
        self.objects.get_mut(&id).expect("its handle has been checked")
    }

    pub(crate) fn remove(&mut self, id: usize) -> Result<()> {
        let name = self.objects.remove(&id).expect("its handle has been checked").name;
        self.ids_by_name.remove(&name);
        self.free_unused_memory();
        let session = self.session()?;
        if session.has_object(&name) { session.remove(&name) } else { Ok(()) }
    }

    /// Frees what removed objects had lent, unless an attached graph may still write it.
    fn free_unused_memory(&mut self) {
        self.lent.retain(|(id, _)| self.has_graph || self.objects.contains_key(id));
    }

    /// The memory that an array is drawn from, if `check` accepts its shape. The stream may write it at once.
    pub(crate) fn lend(
        &mut self,
        id: usize,
        attribute: Attribute,
        stream: RawStream,
        check: impl FnOnce(&[usize]) -> Result<()>,
    ) -> Result<DeviceArray> {
        self.session()?.wait_for_stream(stream)?;
        self.commit(id..=id, stream)?;
        let name = self.object(id).name.clone();
        let session = self.session()?;
        let info = session.object(&name).map_err(|_| {
            Error::input(format!("object `{name}` has no array to lend"))
                .with_help("first give it one, by cugraft_set or cugraft_set_zeros")
        })?;
        let is_grid = matches!(attribute, Attribute::Field | Attribute::Colours | Attribute::VertexColours);
        if is_grid && info.kind == Some(ObjectKind::Volume) && !info.is_x_fastest {
            return Err(Error::input(format!(
                "volume `{name}` is stored with z running fastest, and lent memory has x so"
            ))
            .with_help("make it with cugraft_set_zeros, or from a grid in which x runs fastest"));
        }
        info.shape(attribute).map_or(Ok(()), check)?;
        let array = session.lend(&name, attribute)?;
        array.ready().hold_up(stream)?;
        if !self.lent.iter().any(|(_, known)| known.address() == array.address()) {
            self.lent.push((id, array.clone()));
        }
        Ok(array)
    }

    /// Gives the session these objects' changes. It has waited for `stream`, which then waits for the copies.
    fn commit(&mut self, ids: impl RangeBounds<usize> + Clone, stream: RawStream) -> Result<()> {
        let mut objects = mem::take(&mut self.objects);
        let arrays = objects.range(ids.clone()).flat_map(|(_, object)| object.arrays());
        let reading = Reading::of(arrays);
        let committed = self.read_arrays(reading, stream, |session, cuda| {
            objects.range_mut(ids).try_for_each(|(_, object)| object.commit(session, cuda))
        });
        self.objects = objects;
        committed
    }

    /// Runs `read`, which gives the session some arrays, once that has waited for `stream`.
    pub(crate) fn read_arrays(
        &mut self,
        reading: Reading,
        stream: RawStream,
        read: impl FnOnce(&mut Session, Option<&SharedContext>) -> Result<()>,
    ) -> Result<()> {
        let (session, cuda) = self.parts()?;
        if let Some(cuda) = cuda.filter(|_| reading == Reading::AfterHostWait) {
            // An attached graph may write pinned memory too.
            hold_up(session, stream)?;
            cuda.synchronize(stream)?;
        }
        let result = read(session, cuda);
        // After a failure too, since some of the copies may have been launched.
        let held = if reading == Reading::AtOnce { Ok(()) } else { hold_up(session, stream) };
        result.and(held)
    }
}

/// When some arrays can be read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reading {
    AtOnce,
    InStreamOrder,
    AfterHostWait,
}

impl Reading {
    pub(crate) fn of<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Self {
        let of_one = |array: &Array| match array {
            _ if array.is_pinned() => Self::AfterHostWait,
            _ if array.follows_stream() => Self::InStreamOrder,
            _ => Self::AtOnce,
        };
        arrays.into_iter().map(of_one).max().unwrap_or(Self::AtOnce)
    }
}

/// Makes the stream's later work wait for all that the session has launched.
fn hold_up(session: &mut Session, stream: RawStream) -> Result<()> {
    // On the CPU there is no stream, but the program writes lent memory itself, and `mark` waits for the frame.
    Ok(session.mark()?.hold_up(stream)?)
}

/// Frames.
impl Viewer {
    pub(crate) fn attach_graph(&mut self, graph: Option<Work>) -> Result<()> {
        let has_graph = graph.is_some();
        self.session()?.attach_graph(graph)?;
        self.has_graph = has_graph;
        self.free_unused_memory();
        Ok(())
    }

    /// Runs the next frame. `false` means that the user has closed the viewer.
    pub(crate) fn draw(&mut self, stream: RawStream) -> Result<bool> {
        if self.is_closed_by_user {
            return Ok(false);
        }
        let is_open = self.in_stream_order(stream, |viewer| {
            let reading = Reading::of(viewer.objects.values().flat_map(PendingObject::arrays));
            if viewer.has_graph && reading != Reading::AtOnce {
                // The graph may write those arrays, and the picture must not be a step behind it.
                viewer.session()?.step_ahead()?;
            }
            viewer.commit(.., stream)?;
            viewer.run_frame()
        })?;
        if !is_open {
            self.stop_showing()?;
        }
        Ok(is_open)
    }

    fn run_frame(&mut self) -> Result<bool> {
        let is_recording = self.video.is_some();
        let picture = match self.presenter()? {
            Presenter::Headless(session) if is_recording => session.capture()?,
            presenter => {
                let is_open = presenter.draw()?;
                if !is_open || !is_recording {
                    return Ok(is_open);
                }
                self.session_at_picture_size()?.render()?
            }
        };
        let added = os::without_sigpipe(|| self.video.iter().try_for_each(|video| video.add(&picture)));
        added.inspect_err(|_| self.video = None).map(|()| true)
    }

    /// The world as it stands, on the host.
    pub(crate) fn render(&mut self, stream: RawStream) -> Result<Picture> {
        self.render_on_device(stream, CaptureOptions::default())?.to_host()
    }

    /// The world as it stands. The stream may read the picture at once.
    pub(crate) fn render_on_device(
        &mut self,
        stream: RawStream,
        options: CaptureOptions,
    ) -> Result<DevicePicture> {
        self.in_stream_order(stream, |viewer| {
            viewer.commit(.., stream)?;
            let session = viewer.session_at_picture_size()?;
            let picture = session.capture_on_device(&options.step(false))?;
            hold_up(session, stream).map(|()| picture)
        })
    }

    fn session_at_picture_size(&mut self) -> Result<&mut Session> {
        let size = self.size;
        let session = self.session()?;
        if session.size() != size {
            session.resize(size)?;
        }
        Ok(session)
    }

    /// Runs `act` after the stream's work. The stream waits for the drawing only if it may write what is drawn, so
    /// otherwise the program's next step runs beside that.
    fn in_stream_order<T>(
        &mut self,
        stream: RawStream,
        act: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.session()?.wait_for_stream(stream)?;
        let result = act(self);
        let shares_memory = self.has_graph || !self.lent.is_empty();
        // Lavapipe must not be left drawing: an exit destroys its compiler before a global viewer.
        let held =
            if shares_memory || self.cuda.is_none() { hold_up(self.session()?, stream) } else { Ok(()) };
        result.and_then(|result| held.map(|()| result))
    }
}
