//! Stream capture.
//!
//! In the safe form, each launch puts a marker in the stream. The driver works out the edges between
//! the markers, forks and joins included, and each marker then becomes a node like any other. So
//! captured nodes can be updated and rebound, and anything else in the capture stands out.
//! A library's launches cannot be seen into, so they stay in the driver's graph, as a child.

use std::{
    cell::RefCell,
    ffi::c_void,
    mem::{self, ManuallyDrop},
    ptr,
};

use cudarc::driver::{CudaStream, DriverError, sys};

use super::{Graph, Kind, Node, NodeOutline, Op, Outcome, Work, foreign};
use crate::{
    Error, ErrorKind, Result,
    cuda::{
        Doing,
        context::{Activity, ActivityGuard, Handle, activity, enter},
        memory::{region::Region, sealed::HasRegion},
    },
};

#[derive(Default)]
struct Recording {
    uses_markers: bool,
    launched: Vec<Work>,
    /// Memory whose address was handed out.
    regions: Vec<Region>,
}

thread_local!(static OPEN: RefCell<Option<Recording>> = const { RefCell::new(None) });

/// A marker is a host node with this function, and its launch's number as its data. It never runs.
static MARKER: unsafe extern "C" fn(*mut c_void) = {
    extern "C" fn marker(_: *mut c_void) {}
    marker
};

impl Graph {
    /// Adds the work that `launches` puts on `stream` with [`Work::launch`], to follow `after`.
    /// Returns its nodes, in the order of the launches. An event's record and wait make an edge, not nodes.
    ///
    /// **`launches` runs once, now, and none of its work does.** A replay repeats the launches with
    /// the values that they had, and none of the host code around them.
    ///
    /// Other streams take part by waiting for an event of this one, as `CudaStream::fork` and `join`
    /// do, and must be joined again before the end. Synchronising or allocating is an error. After
    /// an error or a panic, the graph is as it was and the streams are usable.
    pub fn capture(
        &mut self,
        after: &[Node],
        stream: &CudaStream,
        launches: impl FnOnce() -> Outcome,
    ) -> Result<Vec<Node>> {
        let Captured { nodes, recording, raw: _raw } = run(stream, true, launches)?;
        let numbers = nodes.iter().map(launch_number).collect::<Result<Vec<_>>>()?;
        let mut edges = vec![Vec::new(); recording.launched.len()];
        for (index, number) in numbers.iter().enumerate() {
            let Some(earlier) = number.and_then(|number| edges.get_mut(number)) else { continue };
            let mut pending = nodes[index].1.after.clone();
            while let Some(index) = pending.pop() {
                match numbers[index] {
                    Some(number) => earlier.push(number),
                    None => pending.extend(&nodes[index].1.after),
                }
            }
        }
        let mut graph = self.clone();
        let mut added = Vec::new();
        for (work, earlier) in recording.launched.into_iter().zip(edges) {
            let earlier: Vec<_> =
                earlier.into_iter().filter_map(|number| added.get(number).copied()).collect();
            added.push(graph.add(if earlier.is_empty() { after } else { &earlier }, work)?);
        }
        *self = graph;
        Ok(added)
    }
}

impl Work {
    /// Captures whatever `launches` puts on `stream`, such as calls of cuFFT and cuBLAS, as one child
    /// node. The rules of [`Graph::capture`] apply. It holds every [`Buffer`](crate::cuda::Buffer)
    /// that is used meanwhile, and they cannot be rebound.
    ///
    /// Make the library's plan first, give it its workspace, and call it once, so that it allocates
    /// nothing here.
    ///
    /// # Safety
    ///
    /// Everything else that the launches use, such as a plan, a module or a `CudaSlice`, lasts as
    /// long as any executable with this node: see [`Self::holding`].
    pub unsafe fn capture_library(stream: &CudaStream, launches: impl FnOnce() -> Outcome) -> Result<Self> {
        let (name, Captured { nodes, recording, raw }) = ("capture", run(stream, false, launches)?);
        let outline = foreign::outline_of(&nodes, name, stream.context())?;
        let mut work = Self::foreign(name, stream.context(), outline, raw);
        work.hidden = recording.regions;
        work.hidden.extend(recording.launched.iter().flat_map(Work::regions).cloned());
        Ok(work.holding(recording.launched))
    }
}

/// Notes a launch in this thread's capture. Returns whether that has taken the launch's place.
pub(super) fn record(work: &Work, stream: &CudaStream) -> Result<bool> {
    if matches!(work.op, Op::Record(_) | Op::Wait(_)) {
        // These are how streams fork and join, so the driver must see them.
        return Ok(false);
    }
    let doing = format_args!("launch `{}`", work.name());
    let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    // SAFETY: the stream and the output are valid.
    unsafe { sys::cuStreamIsCapturing(stream.cu_stream(), &mut status) }.doing(doing)?;
    let is_captured = status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    let in_capture = |open: &mut Recording| {
        if !is_captured {
            return Err(Error::invalid(format!(
                "`{}` is launched on a stream that is not in the capture, \
                 so it would run now and never again",
                work.name()
            ))
            .with_help("have that stream `join` the captured one first"));
        }
        if open.uses_markers {
            let number = ptr::without_provenance_mut(open.launched.len());
            // SAFETY: the stream is valid, and the marker does nothing with its data.
            unsafe { sys::cuLaunchHostFunc(stream.cu_stream(), Some(MARKER), number) }.doing(doing)?;
        }
        open.launched.push(work.clone());
        Ok(open.uses_markers)
    };
    match OPEN.try_with(|open| open.borrow_mut().as_mut().map(in_capture)).ok().flatten() {
        Some(result) => result,
        None if matches!(activity(), Activity::Recording(_)) => Ok(false),
        None if is_captured => Err(Error::invalid(format!(
            "`{}` is launched into a capture that would not hold its memory: \
             another thread's, or another library's",
            work.name()
        ))
        .with_help("launch it inside `Graph::capture`, on that thread")),
        None => Ok(false),
    }
}

/// Has this thread's capture, if there is one, hold memory whose address is being handed out.
pub(in crate::cuda) fn note_captured(memory: &impl HasRegion) {
    _ = OPEN
        .try_with(|open| open.borrow_mut().iter_mut().for_each(|open| open.regions.push(memory.region())));
}

struct Captured {
    raw: Handle<sys::CUgraph>,
    nodes: Vec<(sys::CUgraphNode, NodeOutline)>,
    recording: Recording,
}

/// Ends a capture that a panic has left open.
struct CaptureGuard<'a>(&'a CudaStream);

impl CaptureGuard<'_> {
    fn end(&self) -> (std::result::Result<Handle<sys::CUgraph>, DriverError>, Recording) {
        // Binding fails at most once, over an error that a drop inside the capture left behind.
        _ = self.0.context().bind_to_thread().or_else(|_| self.0.context().bind_to_thread());
        // SAFETY: this thread began the capture, and the graph is ours.
        let graph = unsafe {
            Handle::create(|graph| sys::cuStreamEndCapture(self.0.cu_stream(), graph), sys::cuGraphDestroy)
        };
        (graph, OPEN.take().unwrap_or_default())
    }
}

impl Drop for CaptureGuard<'_> {
    fn drop(&mut self) {
        drop(self.end());
    }
}

fn run(stream: &CudaStream, uses_markers: bool, launches: impl FnOnce() -> Outcome) -> Result<Captured> {
    enter(stream.context(), "begin another capture")?;
    // The null stream and handle 1 are both the legacy stream.
    if stream.cu_stream().addr() <= 1 {
        return Err(Error::invalid("the default stream cannot be captured")
            .with_help("capture one from `CudaContext::new_stream`"));
    }
    let during = ActivityGuard::capture(stream.context());
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    // SAFETY: the stream is valid, and `CaptureGuard` ends the capture whatever happens.
    unsafe { sys::cuStreamBeginCapture_v2(stream.cu_stream(), mode) }.doing("begin a capture")?;
    let open = CaptureGuard(stream);
    OPEN.set(Some(Recording { uses_markers, ..Recording::default() }));
    let outcome = launches();
    let (raw, recording) = ManuallyDrop::new(open).end();
    drop(during);
    let place =
        recording.launched.last().map_or(String::new(), |work| format!(" after node `{}`", work.name()));
    let raw = match (outcome, raw) {
        (Ok(()), Ok(raw)) => raw,
        (Ok(()), Err(cause)) => return Err(explain(&place, Box::new(cause), true)),
        (Err(cause), raw) => return Err(explain(&place, cause, raw.is_err())),
    };
    enter(stream.context(), "read a capture")?;
    // SAFETY: the graph is ours.
    let nodes = unsafe { foreign::read(raw.raw()) }?;
    if nodes.iter().any(|(_, node)| matches!(node.kind, Kind::Allocate | Kind::Free)) {
        return Err(Error::invalid(
            "memory was allocated or freed during a capture, which only records launches",
        )
        .with_help(
            "allocate before the capture, or with `Graph::allocate`; give a library its workspace first",
        ));
    }
    Ok(Captured { raw, nodes, recording })
}

/// `is_spoiled` says whether the driver has given the capture up.
fn explain(place: &str, cause: Box<dyn std::error::Error + Send + Sync>, is_spoiled: bool) -> Error {
    use sys::CUresult::*;
    let kind = cause.downcast_ref::<Error>().map_or(ErrorKind::InvalidUse, Error::kind);
    let failed = |why: &str| Error::new(kind, format!("the capture failed{place}: {why}"));
    let help = cause.downcast_ref::<Error>().and_then(Error::help);
    let error = match (cause.downcast_ref::<DriverError>().map(|cause| cause.0), help) {
        (Some(CUDA_ERROR_STREAM_CAPTURE_UNJOINED), _) => {
            failed("a stream that was forked from it was not joined")
                .with_help("end with `stream.join(&other)` for each other stream")
        }
        (_, Some(help)) => failed(&cause.to_string()).with_help(help),
        // The driver does not say which call it was, and `cudarc` may have swallowed that call's error.
        _ if is_spoiled => failed(&format!(
            "a call synchronised or allocated, or waited for an event from outside the capture ({cause})"
        ))
        .with_help(
            "do that before the capture or after it; `cudarc` waits so for each `CudaSlice`, \
             so pass a `Buffer` from `Buffer::adopt`",
        ),
        _ => failed(&cause.to_string()),
    };
    error.with_source(cause)
}

/// The number of the launch that a marker stands for. `None` is a node that only joins edges.
fn launch_number((raw, node): &(sys::CUgraphNode, NodeOutline)) -> Result<Option<usize>> {
    if node.kind == Kind::Empty {
        return Ok(None);
    }
    if node.kind == Kind::Host {
        // SAFETY: the struct holds pointers, and the node is a live host node.
        let parameters = unsafe {
            let mut parameters: sys::CUDA_HOST_NODE_PARAMS = mem::zeroed();
            sys::cuGraphHostNodeGetParams(*raw, &mut parameters).doing("read a capture")?;
            parameters
        };
        if parameters.fn_.is_some_and(|function| ptr::fn_addr_eq(function, MARKER)) {
            return Ok(Some(parameters.userData.addr()));
        }
    }
    Err(Error::invalid(format!(
        "captured node `{}` ({}) did not come from `Work::launch` on this thread, \
         so nothing holds its memory",
        node.name,
        node.kind.name()
    ))
    .with_help("launch it as `Work`, or capture it with `Work::capture_library`"))
}
