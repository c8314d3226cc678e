//! A running world or scene, with or without a window.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use cugraft::{
    Address, DevicePicture, Group, Scene, Serving, SliderScale, Widgets, Window, interop::cuda::RawStream,
};
use pyo3::{prelude::*, types::PyByteArray};

use crate::{
    array::Array,
    deferred::{Deferred, free_dropped, free_dropped_cheaply, keep_until},
    dlpack::ManagedTensor,
    error::{Exception, Result},
    gil::{is_forked, is_interrupted, lock, with_timeout, without_gil},
    graph::Graph,
    group::Ranks,
    input::Input,
    objects::{Description, ObjectId, Update, set_world, update_object},
    page::Entrance,
    picture::Picture,
    properties::{self, Properties, Reading},
    settings::{Settings, Wanted},
    view::{SeeingCamera, View},
};

/// More than a ring has slots, so the line that asked for a picture is still known when its notes arrive.
const CALLERS_KEPT: usize = 128;

/// A note, and the `Caller` of `_notes.py` that it is about if that is not the call in hand.
type Note = (String, Option<Arc<Py<PyAny>>>);

/// The state is `None` once it is closed. The widgets have their own lock, so reading them waits for no frame.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Session(Arc<Mutex<Option<State>>>, Widgets);

struct State {
    // First, because its thread draws copies that are in the session's memory.
    serving: Option<Serving>,
    target: Target,
    size: [u32; 2],
    /// Whether the caller's streams may use its buffers, or the arrays of an attached graph.
    has_lent: bool,
    /// The latest calls of `render`, each with its frame. Oldest first.
    callers: VecDeque<(u64, Arc<Py<PyAny>>)>,
    /// The arrays of calls of `render` that failed, whose frames may still be reading them. It is dropped last.
    abandoned: Vec<Arc<ManagedTensor>>,
    /// Whether the call in hand goes into the caller's graph.
    is_recording: bool,
}

enum Target {
    Headless(Box<cugraft::Session>),
    Windowed(Box<Window>),
}

impl Target {
    fn session(&mut self) -> &mut cugraft::Session {
        match self {
            Self::Headless(session) => session,
            Self::Windowed(window) => window.session(),
        }
    }
}

/// One slider.
#[pyclass(frozen, get_all, module = "cugraft._native")]
pub(crate) struct Param {
    name: String,
    whole: String,
    value: f64,
    choices: Vec<String>,
    is_colour: bool,
}

impl From<cugraft::Param> for Param {
    fn from(cugraft::Param { name, whole, value, choices, is_colour, .. }: cugraft::Param) -> Self {
        Self { name, whole, value, choices, is_colour }
    }
}

impl State {
    fn open(settings: &Settings, scene: Option<&Scene>) -> Result<Self> {
        let options = settings.options();
        let target = if settings.window {
            let mut window = match scene {
                Some(scene) => Window::open(scene, &options)?,
                None => Window::empty(&options)?,
            };
            window.set_flat_out(settings.is_unpaced);
            Target::Windowed(window.into())
        } else {
            Target::Headless(Box::new(match scene {
                Some(scene) => cugraft::Session::new(scene, &options)?,
                None => cugraft::Session::empty(&options)?,
            }))
        };
        Ok(Self {
            serving: None,
            target,
            size: settings.size,
            has_lent: false,
            callers: VecDeque::new(),
            abandoned: Vec::new(),
            is_recording: false,
        })
    }

    fn session(&mut self) -> &mut cugraft::Session {
        self.target.session()
    }

    /// With `polls`, it asks the driver which frames have finished. A viewer's frames are spared that.
    fn take_notes(&mut self, polls: bool) -> Vec<Note> {
        let polls = polls || !self.callers.is_empty();
        let notes = self.session().take_notes_with_frames(polls);
        let caller_of = |frame| Some(self.callers.iter().rfind(|(own, _)| *own == frame)?.1.clone());
        notes.into_iter().map(|(note, frame)| (note, frame.and_then(caller_of))).collect()
    }

    /// Makes the streams wait for all that is queued, and keeps the borrowed arrays until then.
    fn release(&mut self, streams: &[RawStream], borrowed: &[&Input]) -> Result<()> {
        if !self.has_lent && borrowed.is_empty() {
            return Ok(());
        }
        let mark = self.session().mark()?;
        if !borrowed.is_empty() {
            keep_until(mark.clone(), borrowed.iter().map(|input| input.owner.clone()).collect());
        }
        Ok(streams.iter().try_for_each(|&stream| mark.hold_up(stream))?)
    }
}

impl Session {
    /// Locks it without the GIL, and afterwards gives its notes to Python as warnings.
    fn with<T: Send>(&self, py: Python, act: impl FnOnce(&mut State) -> Result<T> + Send) -> PyResult<T> {
        let mut notes = Vec::new();
        let result = without_gil(py, || {
            let mut guard = lock(&self.0)?;
            let state = guard.as_mut().ok_or_else(|| Exception::value("it has been closed"))?;
            let result = act(state);
            notes = state.take_notes(false);
            result
        });
        let warned = warn_of(py, notes);
        result.and_then(|result| warned.map(|()| result))
    }

    fn with_serving<T: Send>(
        &self,
        py: Python,
        act: impl FnOnce(&mut Serving) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with(py, |state| {
            act(state.serving.as_mut().ok_or_else(|| Exception::value("it is not being served"))?)
        })
    }

    /// Runs `act`, which may read `inputs`, after the work that `streams` and the inputs' own streams have.
    /// If anything is lent or borrowed, their later work follows.
    fn in_stream_order<'a, T: Send>(
        &self,
        py: Python,
        streams: Vec<usize>,
        inputs: impl IntoIterator<Item = &'a Input>,
        act: impl FnOnce(&mut State) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.in_order_or_recorded(py, streams, false, inputs, act)
    }

    /// Likewise. With `may_record`, if one of the streams is capturing a graph, `act`'s work goes into that.
    fn in_order_or_recorded<'a, T: Send>(
        &self,
        py: Python,
        mut streams: Vec<usize>,
        may_record: bool,
        inputs: impl IntoIterator<Item = &'a Input>,
        act: impl FnOnce(&mut State) -> Result<T> + Send,
    ) -> PyResult<T> {
        let borrowed: Vec<_> = inputs.into_iter().filter(|input| input.device.is_some()).collect();
        streams.extend(borrowed.iter().map(|input| input.stream));
        streams.sort_unstable();
        streams.dedup();
        self.with(py, |state| {
            // SAFETY: they are the caller's, and are used only during this call.
            let streams: Vec<_> = streams.iter().map(|&handle| unsafe { RawStream::new(handle) }).collect();
            // The legacy stream sorts first, and may not be asked while another is capturing.
            for &stream in streams.iter().rev().filter(|_| may_record) {
                if state.session().begin_recording(stream)? {
                    state.is_recording = true;
                    let result = act(state);
                    state.is_recording = false;
                    // From now on the caller's streams use its buffers.
                    state.has_lent = true;
                    return state.session().end_recording().map_err(Exception::from).and(result);
                }
            }
            streams.iter().try_for_each(|&stream| state.session().wait_for_stream(stream))?;
            free_dropped_cheaply();
            let result = act(state);
            // After a failure too, since some of the work may have been queued.
            let released = state.release(&streams, &borrowed);
            result.and_then(|result| released.map(|()| result))
        })
    }
}

fn picture_of(picture: DevicePicture, is_recorded: bool) -> Picture {
    let uses_cuda = picture.rgb().device().is_some();
    Picture(Deferred::new(picture, uses_cuda), is_recorded)
}

fn warn_of(py: Python, notes: Vec<Note>) -> PyResult<()> {
    for (note, caller) in notes {
        py.import("cugraft._notes")?.call_method1("warn", (note, caller.as_deref()))?;
    }
    Ok(())
}

/// The package closes it first, unless it is in a forked child.
impl Drop for Session {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget(std::mem::take(&mut self.0));
        }
    }
}

#[pymethods]
impl Session {
    /// With no `scene` its world is empty. `values` are a scene's settings.
    #[new]
    fn new(
        py: Python,
        settings: Settings,
        scene: Option<PathBuf>,
        values: Vec<(String, String)>,
    ) -> PyResult<Self> {
        without_gil(py, || {
            free_dropped();
            let mut scene = scene.map(Scene::load).transpose()?;
            if let Some(scene) = &mut scene {
                values.iter().try_for_each(|(name, value)| scene.set(name, value))?;
            }
            let mut state = State::open(&settings, scene.as_ref())?;
            state.session().interrupt_when(is_interrupted);
            let widgets = match &state.target {
                Target::Windowed(window) => window.widgets(),
                Target::Headless(_) => Widgets::default(),
            };
            Ok(Self(Mutex::new(Some(state)).into(), widgets))
        })
    }

    fn description(&self, py: Python) -> PyResult<String> {
        self.with(py, |state| Ok(state.session().description()))
    }

    fn cuda_device(&self, py: Python) -> PyResult<Option<usize>> {
        self.with(py, |state| Ok(state.session().cuda_device()))
    }

    /// Why it is not as fast as it could be.
    fn shortfall(&self, py: Python) -> PyResult<Option<String>> {
        self.with(py, |state| Ok(state.session().shortfall().map(|why| why.to_string())))
    }

    fn frame(&self, py: Python) -> PyResult<u64> {
        self.with(py, |state| Ok(state.session().frame()))
    }

    fn params(&self, py: Python) -> PyResult<Vec<Param>> {
        self.with(py, |state| Ok(state.session().params().into_iter().map(Param::from).collect()))
    }

    /// The sliders of one number, vector or colour.
    fn params_of(&self, py: Python, whole: &str) -> PyResult<Vec<Param>> {
        self.with(py, |state| Ok(state.session().params_of(whole).into_iter().map(Param::from).collect()))
    }

    /// All of them, or none.
    fn set_params(&self, py: Python, values: Vec<(String, f64)>) -> PyResult<()> {
        let values: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        self.with(py, |state| state.session().set_params(&values).map_err(Exception::of_arguments))
    }

    fn set_world(
        &self,
        py: Python,
        streams: Vec<usize>,
        objects: Vec<Description>,
        view: &View,
    ) -> PyResult<()> {
        let inputs = objects.iter().flat_map(Description::inputs).chain(view.inputs());
        self.in_stream_order(py, streams, inputs, |state| {
            set_world(state.session(), &objects, view, Reading::Copy)
        })
    }

    fn insert(&self, py: Python, streams: Vec<usize>, object: Description) -> PyResult<()> {
        self.in_stream_order(py, streams, object.inputs(), |state| {
            object.insert(state.session(), Reading::Copy)
        })
    }

    fn remove(&self, py: Python, name: &str) -> PyResult<()> {
        self.with(py, |state| state.session().remove(name).map_err(Exception::of_arguments))
    }

    fn has_object(&self, py: Python, name: &str) -> PyResult<bool> {
        self.with(py, |state| Ok(state.session().has_object(name)))
    }

    fn object_count(&self, py: Python) -> PyResult<usize> {
        self.with(py, |state| Ok(state.session().object_count()))
    }

    fn object_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |state| Ok(state.session().object_names()))
    }

    fn object(&self, py: Python, name: &str) -> PyResult<ObjectId> {
        self.with(py, |state| ObjectId::find(state.session(), name))
    }

    fn update(
        &self,
        py: Python,
        streams: Vec<usize>,
        object: &ObjectId,
        properties: &Properties,
    ) -> PyResult<()> {
        self.in_order_or_recorded(py, streams, true, properties.inputs(), |state| {
            let session = state.session();
            object.info(session)?;
            update_object(session, &object.name, properties)
        })
    }

    fn is_visible(&self, py: Python, object: &ObjectId) -> PyResult<bool> {
        self.with(py, |state| Ok(object.info(state.session())?.is_visible))
    }

    fn set_visible(&self, py: Python, object: &ObjectId, is_visible: bool) -> PyResult<()> {
        self.with(py, |state| {
            object.info(state.session())?;
            Ok(state.session().set_visible(&object.name, is_visible)?)
        })
    }

    /// `None` if the object has no such array.
    fn lend(&self, py: Python, object: &ObjectId, attribute: &str) -> PyResult<Option<Array>> {
        let attribute = properties::attribute(attribute)?;
        self.with(py, |state| {
            if object.info(state.session())?.shape(attribute).is_none() {
                return Ok(None);
            }
            let array = state.session().lend(&object.name, attribute)?;
            state.has_lent = true;
            Ok(Some(Array::new(array)))
        })
    }

    fn buffer_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |state| Ok(state.session().buffer_names()))
    }

    /// One of the scene's buffers. Unless `is_lent`, only its type and shape may be used.
    fn share(&self, py: Python, name: &str, is_lent: bool) -> PyResult<Array> {
        self.with(py, |state| {
            let array = state.session().share_buffer(name)?;
            state.has_lent |= is_lent;
            Ok(Array::new(array))
        })
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        streams: Vec<usize>,
        name: &str,
    ) -> PyResult<(Bound<'py, PyByteArray>, &'static str, Vec<usize>)> {
        let array =
            self.in_stream_order(py, streams, [], |state| Ok(state.session().read_buffer(name)?))?;
        Ok((PyByteArray::new(py, array.as_bytes()), array.number().name(), array.shape().into()))
    }

    fn write(&self, py: Python, streams: Vec<usize>, name: &str, array: &Input) -> PyResult<()> {
        self.in_stream_order(py, streams, [array], |state| {
            Ok(state.session().write_buffer(name, &array.source())?)
        })
    }

    /// Makes later copies of its buffers wait for the work that the streams have now.
    fn wait_for_streams(&self, py: Python, streams: Vec<usize>) -> PyResult<()> {
        self.in_stream_order(py, streams, [], |_| Ok(()))
    }

    fn step(&self, py: Python, streams: Vec<usize>) -> PyResult<()> {
        self.in_stream_order(py, streams, [], |state| Ok(state.session().step()?))
    }

    /// `false` if the user has closed the window.
    fn draw(&self, py: Python, streams: Vec<usize>, update: Option<Update>) -> PyResult<bool> {
        self.in_stream_order(py, streams, update.iter().flat_map(Update::inputs), |state| {
            update.iter().try_for_each(|update| update.apply(state.session()))?;
            match (&mut state.target, &mut state.serving) {
                (Target::Headless(session), Some(serving)) => Ok(serving.give_frame(session)?),
                (Target::Headless(session), None) => Ok(session.draw().map(|()| true)?),
                (Target::Windowed(window), _) => Ok(window.draw()?),
            }
        })
    }

    fn capture(
        &self,
        py: Python,
        streams: Vec<usize>,
        update: Option<Update>,
        wanted: Wanted,
        steps: bool,
    ) -> PyResult<Picture> {
        self.in_order_or_recorded(py, streams, true, update.iter().flat_map(Update::inputs), |state| {
            update.iter().try_for_each(|update| update.apply(state.session()))?;
            let picture = state.session().capture_on_device(&wanted.options().step(steps))?;
            if let Some(serving) = state.serving.as_mut().filter(|_| !state.is_recording) {
                serving.frame_given(state.target.session())?;
            }
            Ok(picture_of(picture, state.is_recording))
        })
    }

    /// The picture of a whole new world, with the size and the wireframe of `settings`. Its notes point at
    /// `caller`.
    #[expect(clippy::too_many_arguments, reason = "they are Python's")]
    fn render(
        &self,
        py: Python,
        streams: Vec<usize>,
        objects: Vec<Description>,
        view: &View,
        settings: Settings,
        wanted: Wanted,
        group: Option<Bound<PyAny>>,
        caller: Py<PyAny>,
    ) -> PyResult<Picture> {
        let mut ranks = group.map(Ranks::new).transpose()?;
        let inputs = || objects.iter().flat_map(Description::inputs).chain(view.inputs());
        let picture = self.in_stream_order(py, streams, inputs(), |state| {
            set_world(state.session(), &objects, view, Reading::InPlace)?;
            if state.size != settings.size {
                state.session().resize(settings.size)?;
                state.size = settings.size;
            }
            state.session().set_wireframe(settings.wireframe);
            state.session().reset_view();
            let frame = state.session().frame();
            state.callers.push_back((frame, Arc::new(caller)));
            state.callers.drain(..state.callers.len().saturating_sub(CALLERS_KEPT));
            let group = ranks.as_mut().map(|ranks| ranks as &mut dyn Group);
            let picture = state.session().capture_standalone(&wanted.options(), group);
            match picture {
                Ok(_) => state.abandoned.clear(),
                Err(_) => state.abandoned.extend(inputs().map(|input| input.owner.clone())),
            }
            Ok(picture_of(picture?, false))
        });
        ranks.and_then(|ranks| ranks.raised).map_or(picture, Err)
    }

    /// Warns of what the frames that have finished by now left out. Closing has done that for good, and a call
    /// that has the session now will do it as it ends.
    fn give_notes(&self, py: Python) -> PyResult<()> {
        let take = || {
            let notes = self.0.try_lock().ok().and_then(|mut state| Some(state.as_mut()?.take_notes(true)));
            Ok(notes.unwrap_or_default())
        };
        warn_of(py, without_gil(py, take)?)
    }

    fn finish(&self, py: Python) -> PyResult<()> {
        self.with(py, |state| Ok(state.session().finish().map(|()| free_dropped())?))
    }

    fn reset(&self, py: Python, streams: Vec<usize>) -> PyResult<()> {
        self.in_stream_order(py, streams, [], |state| Ok(state.session().reset()?))
    }

    fn reset_view(&self, py: Python) -> PyResult<()> {
        self.with(py, |state| {
            state.session().reset_view();
            state.serving.iter().for_each(Serving::reset_view);
            Ok(())
        })
    }

    fn camera(&self, py: Python, streams: Vec<usize>) -> PyResult<SeeingCamera> {
        self.in_stream_order(py, streams, [], |State { serving, target, .. }| {
            let camera = match serving {
                Some(serving) => serving.camera(target.session()),
                None => target.session().seeing_camera(),
            };
            Ok(camera?.into())
        })
    }

    /// From now on its frames go to pages.
    fn serve(&self, py: Python) -> PyResult<()> {
        let shared = Arc::downgrade(&self.0);
        let ask_for_snapshot = move || {
            if let Some(shared) = shared.upgrade()
                && let Ok(mut guard) = shared.try_lock()
                && let Some(State { serving: Some(serving), target, .. }) = &mut *guard
            {
                serving.between_frames(target.session());
            }
        };
        self.with(py, |state| {
            if state.serving.is_none() {
                state.serving = Some(Serving::start(state.session(), self.1.clone(), ask_for_snapshot)?);
            }
            Ok(())
        })
    }

    /// Returns the URL, a line on how to forward its port, and a warning.
    fn listen(
        &self,
        py: Python,
        host: Option<String>,
        port: Option<u16>,
        origins: Vec<String>,
    ) -> PyResult<(String, Option<String>, Option<String>)> {
        self.with_serving(py, |serving| {
            let server = serving.listen(&Address { host, port, origins }).map_err(Exception::of_arguments)?;
            Ok((server.url(), server.forwarding(), server.warning()))
        })
    }

    fn entrance(&self, py: Python) -> PyResult<Entrance> {
        self.with_serving(py, |serving| Ok(Entrance(serving.entrance())))
    }

    fn has_quit(&self, py: Python) -> PyResult<bool> {
        self.with_serving(py, |serving| Ok(serving.has_quit()))
    }

    fn slider(
        &self,
        name: &str,
        default: f64,
        range: [f64; 2],
        is_whole: bool,
        is_log: bool,
    ) -> PyResult<f64> {
        let plain = if is_whole { SliderScale::Whole } else { SliderScale::Linear };
        let scale = if is_log { SliderScale::Logarithmic } else { plain };
        Ok(self.1.slider(name, default, range[0]..=range[1], scale).map_err(Exception::of_arguments)?)
    }

    fn button(&self, name: &str) -> PyResult<bool> {
        Ok(self.1.button(name).map_err(Exception::of_arguments)?)
    }

    fn plot(&self, name: &str, value: f64) -> PyResult<()> {
        Ok(self.1.plot(name, value).map_err(Exception::of_arguments)?)
    }

    fn pause(&self) {
        self.1.pause();
    }

    fn attach(&self, py: Python, graph: Option<&Graph>) -> PyResult<()> {
        self.with(py, |state| {
            state.session().attach_graph(graph.map(|graph| graph.work.clone()))?;
            state.has_lent |= graph.is_some();
            Ok(())
        })
    }

    /// It goes on without the window.
    fn close_window(&self, py: Python) -> PyResult<()> {
        without_gil(py, || {
            let mut guard = lock(&self.0)?;
            guard.iter_mut().try_for_each(|state| state.session().finish())?;
            *guard = match guard.take() {
                Some(own @ State { target: Target::Windowed(_), .. }) => {
                    let Target::Windowed(window) = own.target else { unreachable!("it has just matched") };
                    Some(State { target: Target::Headless(window.into_session()?.into()), ..own })
                }
                other => other,
            };
            Ok(())
        })
    }

    /// If its frames have not ended after `timeout` seconds, it is left to them and never freed.
    fn close(&self, py: Python, timeout: Option<f64>) -> PyResult<()> {
        let mut notes = Vec::new();
        let mut close = || {
            let mut guard = lock(&self.0)?;
            let finished = guard.iter_mut().try_for_each(|state| state.session().finish());
            notes.extend(guard.iter_mut().flat_map(|state| state.take_notes(false)));
            if finished.is_err() && is_interrupted() {
                std::mem::forget(guard.take_if(|_| timeout.is_some()));
            } else {
                *guard = None;
                free_dropped();
            }
            Ok(finished?)
        };
        let closed = without_gil(py, || match timeout {
            Some(seconds) => with_timeout(Duration::from_secs_f64(seconds), close),
            None => close(),
        });
        closed.and(warn_of(py, notes))
    }
}
