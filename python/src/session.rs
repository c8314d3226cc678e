//! A running scene, with or without a window.

use std::{path::PathBuf, sync::Mutex, time::Duration};

use cugraft::{
    Backend, CaptureOptions, Options, Raster, Scene, Source, Window,
    interop::{Mark, cuda::RawStream},
};
use pyo3::{
    exceptions::{PyRuntimeWarning, PyValueError},
    prelude::*,
    types::PyByteArray,
};

use crate::{
    array::Array,
    deferred::{Deferred, free_dropped, free_quickly, keep_until},
    graph::Graph,
    input::Input,
    picture::Picture,
    waiting::{Outcome, for_at_most, is_forked, is_interrupted, released, turn},
};

/// `None` once it is closed.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Session(Mutex<Option<Running>>);

enum Running {
    Headless(Box<cugraft::Session>),
    Windowed(Box<Window>),
}

/// `Settings` in `_settings.py`.
#[derive(FromPyObject)]
struct Settings {
    size: [u32; 2],
    fps: f64,
    window: bool,
    flat_out: bool,
    backend: String,
    device: Option<usize>,
    raster: String,
    wireframe: bool,
    validate: bool,
}

/// A buffer's name, what goes into it, and a factor on that.
type Write = (String, Written, f64);

enum Written {
    Array(Py<Input>),
    /// A number, and how many times.
    Repeated(f64, usize),
}

/// The derived one would make an exception for each variant that does not fit, which is slow.
impl<'py> FromPyObject<'_, 'py> for Written {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<Input>() {
            Ok(input) => Ok(Self::Array(input.to_owned().unbind())),
            Err(_) => object.extract().map(|(value, count)| Self::Repeated(value, count)),
        }
    }
}

impl Settings {
    fn options(&self) -> Options {
        let backend = match &*self.backend {
            "cuda" => Backend::Cuda,
            "cpu" => Backend::Cpu,
            _ => Backend::Auto,
        };
        let raster = match &*self.raster {
            "hardware" => Raster::Hardware,
            "compute" => Raster::Compute,
            _ => Raster::Auto,
        };
        let options = Options::default().resolution(self.size[0], self.size[1]).fps(self.fps).batch(1);
        let options =
            options.backend(backend).raster(raster).wireframe(self.wireframe).validate(self.validate);
        self.device.iter().fold(options, |options, ordinal| options.device(ordinal.to_string()))
    }
}

impl Running {
    fn session(&mut self) -> &mut cugraft::Session {
        match self {
            Running::Headless(session) => session,
            Running::Windowed(window) => window.session(),
        }
    }

    fn write(&mut self, (name, written, factor): &Write) -> Outcome<()> {
        let session = self.session();
        let input = match written {
            Written::Array(input) => input.get(),
            Written::Repeated(value, count) => {
                return Ok(session.write_buffer(name, &Source::repeated(*value, *count))?);
            }
        };
        Ok(session.write_buffer(name, &input.source()?.scaled(*factor))?)
    }
}

impl Session {
    fn with<T: Send>(&self, py: Python, act: impl FnOnce(&mut Running) -> Outcome<T> + Send) -> PyResult<T> {
        let mut notes = Vec::new();
        let result = released(py, || {
            let mut guard = turn(&self.0)?;
            let running = guard.as_mut().ok_or_else(|| PyValueError::new_err("it has been closed"))?;
            let result = act(running);
            notes = running.session().take_notes();
            result
        });
        let warned = warn_of(py, notes);
        result.and_then(|result| warned.map(|()| result))
    }

    /// Does the writes and then `act`, after the work that `streams` and the arrays' own streams have. If anything is
    /// lent or borrowed, their later work follows.
    fn in_order<T: Send>(
        &self,
        py: Python,
        (writes, mut streams, has_lent): Order,
        act: impl FnOnce(&mut Running) -> Outcome<T> + Send,
    ) -> PyResult<T> {
        let borrowed = writes.iter().filter_map(|(_, written, _)| match written {
            Written::Array(input) if input.get().device.is_some() => Some(input.get()),
            _ => None,
        });
        streams.extend(borrowed.clone().map(|input| input.stream));
        streams.sort_unstable();
        streams.dedup();
        self.with(py, |running| {
            // SAFETY: they are the caller's, and are used only during this call.
            let streams = streams.iter().map(|&handle| unsafe { RawStream::new(handle) });
            streams.clone().try_for_each(|stream| running.session().wait_for_stream(stream))?;
            free_quickly();
            let result = writes.iter().try_for_each(|write| running.write(write)).and_then(|()| act(running));
            // After a failure too, since some of the work may have been queued.
            let hand_back = |mark: Mark| {
                borrowed.clone().for_each(|input| keep_until(mark.clone(), input.owner.clone()));
                Ok(streams.clone().try_for_each(|stream| mark.hold_up(stream))?)
            };
            let hands_back = has_lent || borrowed.clone().next().is_some();
            let handed: cugraft::Result<()> =
                if hands_back { running.session().mark().and_then(hand_back) } else { Ok(()) };
            result.and_then(|result| Ok(handed.map(|()| result)?))
        })
    }
}

/// Gives a session's notes to Python as warnings.
fn warn_of(py: Python, notes: Vec<String>) -> PyResult<()> {
    // The caller's line is two frames up, past the package's own.
    const STACK_LEVEL: i32 = 2;
    for note in notes {
        py.import("warnings")?
            .call_method1("warn", (note, py.get_type::<PyRuntimeWarning>(), STACK_LEVEL))?;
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

/// Its name, its value, its choices, and whether it is of a colour.
type Param = (String, f64, Vec<String>, bool);

/// The writes, the caller's streams, and whether any buffer has been lent to them.
type Order = (Vec<Write>, Vec<usize>, bool);

#[pymethods]
impl Session {
    /// With `text`, no file need be at `path`.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: Option<&str>,
        values: Vec<(String, String)>,
        settings: Settings,
    ) -> PyResult<Self> {
        released(py, || {
            free_dropped();
            let mut scene = text.map_or_else(|| Scene::load(&path), |text| Scene::from_text(&path, text))?;
            values.iter().try_for_each(|(name, value)| scene.set(name, value))?;
            let mut running = if settings.window {
                let mut window = Window::open(&scene, &settings.options())?;
                window.set_flat_out(settings.flat_out);
                Running::Windowed(window.into())
            } else {
                Running::Headless(cugraft::Session::new(&scene, &settings.options())?.into())
            };
            running.session().interrupt_when(is_interrupted);
            Ok(Self(Mutex::new(Some(running))))
        })
    }

    /// Its description, its CUDA device, and why it is not as fast as it could be.
    fn about(&self, py: Python) -> PyResult<(String, Option<usize>, Option<String>)> {
        self.with(py, |running| {
            let session = running.session();
            Ok((session.description(), session.cuda_device(), session.shortfall().map(|why| why.to_string())))
        })
    }

    fn frame(&self, py: Python) -> PyResult<u64> {
        self.with(py, |running| Ok(running.session().frame()))
    }

    fn params(&self, py: Python) -> PyResult<Vec<Param>> {
        self.with(py, |running| {
            Ok(running
                .session()
                .params()
                .into_iter()
                .map(|it| (it.name, it.value, it.choices, it.is_colour))
                .collect())
        })
    }

    /// All of them, or none.
    fn set_params(&self, py: Python, values: Vec<(String, f64)>) -> PyResult<()> {
        self.with(py, |running| {
            let (before, session) = (running.session().params(), running.session());
            let Err(error) = values.iter().try_for_each(|(name, value)| session.set_param(name, *value))
            else {
                return Ok(());
            };
            before.iter().try_for_each(|param| session.set_param(&param.name, param.value))?;
            Err(PyValueError::new_err(error.to_string()).into())
        })
    }

    fn buffer_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |running| Ok(running.session().buffer_names()))
    }

    fn share(&self, py: Python, name: &str) -> PyResult<Array> {
        self.with(py, |running| {
            let array = running.session().share_buffer(name)?;
            let uses_cuda = array.device().is_some();
            Ok(Array(Deferred::new(array, uses_cuda)))
        })
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        order: Order,
        name: &str,
    ) -> PyResult<(Bound<'py, PyByteArray>, &'static str, Vec<usize>)> {
        let array = self.in_order(py, order, |running| Ok(running.session().read_buffer(name)?))?;
        Ok((PyByteArray::new(py, array.as_bytes()), array.number().name(), array.shape().into()))
    }

    fn write(&self, py: Python, order: Order) -> PyResult<()> {
        self.in_order(py, order, |_| Ok(()))
    }

    fn step(&self, py: Python, order: Order) -> PyResult<()> {
        self.in_order(py, order, |running| Ok(running.session().step()?))
    }

    /// `false` if the user has closed the window.
    fn draw(&self, py: Python, order: Order) -> PyResult<bool> {
        self.in_order(py, order, |running| match running {
            Running::Headless(session) => Ok(session.draw().map(|()| true)?),
            Running::Windowed(window) => Ok(window.draw()?),
        })
    }

    fn capture(&self, py: Python, order: Order, with_depth: bool) -> PyResult<Picture> {
        self.in_order(py, order, |running| {
            let picture =
                running.session().capture_on_device(&CaptureOptions::default().depth(with_depth))?;
            let uses_cuda = picture.rgb().device().is_some();
            Ok(Picture(Deferred::new(picture, uses_cuda)))
        })
    }

    fn finish(&self, py: Python) -> PyResult<()> {
        self.with(py, |running| Ok(running.session().finish().map(|()| free_dropped())?))
    }

    fn reset(&self, py: Python, order: Order) -> PyResult<()> {
        self.in_order(py, order, |running| Ok(running.session().reset()?))
    }

    fn reset_view(&self, py: Python) -> PyResult<()> {
        self.with(py, |running| {
            running.session().reset_view();
            Ok(())
        })
    }

    fn resize(&self, py: Python, size: [u32; 2]) -> PyResult<()> {
        self.with(py, |running| Ok(running.session().resize(size)?))
    }

    fn reload(&self, py: Python, path: PathBuf, text: &str) -> PyResult<()> {
        self.with(py, |running| Ok(running.session().reload(&Scene::from_text(path, text)?)?))
    }

    fn attach(&self, py: Python, graph: Option<&Graph>) -> PyResult<()> {
        self.with(py, |running| Ok(running.session().attach_graph(graph.map(|graph| graph.work.clone()))?))
    }

    fn close_window(&self, py: Python) -> PyResult<()> {
        released(py, || {
            let mut place = turn(&self.0)?;
            place.iter_mut().try_for_each(|running| running.session().finish())?;
            *place = match place.take() {
                Some(Running::Windowed(window)) => Some(Running::Headless(window.into_session()?.into())),
                other => other,
            };
            Ok(())
        })
    }

    /// If its frames have not ended after `patience` seconds, it is left to them and never freed.
    fn close(&self, py: Python, patience: Option<f64>) -> PyResult<()> {
        let mut notes = Vec::new();
        let mut close = || {
            let mut place = turn(&self.0)?;
            let finished = place.iter_mut().try_for_each(|running| running.session().finish());
            notes.extend(place.iter_mut().flat_map(|running| running.session().take_notes()));
            if finished.is_err() && is_interrupted() {
                std::mem::forget(place.take_if(|_| patience.is_some()));
            } else {
                *place = None;
                free_dropped();
            }
            Ok(finished?)
        };
        let closed = released(py, || match patience {
            Some(seconds) => for_at_most(Duration::from_secs_f64(seconds), close),
            None => close(),
        });
        closed.and(warn_of(py, notes))
    }
}
