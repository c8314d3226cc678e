//! Where one viewer meets the pages that watch it. It has only the newest picture and overlay, so the viewer never waits
//! for a page.
//!
//! One page is in control: the last that had a press, a key or a turn of the wheel. The picture has its size.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use cugraft_interop::cuda::DeviceInfo;

use super::{
    link::Link,
    meshes::Overlay,
    message::Input,
    picture::{DeviceEncoder, InputsTaken, Picture},
};

const MAX_WATCHERS: usize = 16;
/// A page may send so many messages a second, and two seconds' worth at once.
const MESSAGE_RATE: f64 = 1000.0;
/// While the viewer is busy, input past this is dropped.
const MAX_INPUTS: usize = 1024;
/// The bytes of the files that are waiting for one page.
const MAX_DOWNLOAD_BYTES: usize = 1 << 30;
const FAREWELL_TIME: Duration = Duration::from_millis(500);
const TOO_MANY_BYTES: &str = "a browser is sent at most 1 GiB at a time";

/// A file for the browser to save.
pub(crate) struct Download {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
}

impl Download {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), bytes: Vec::new() }
    }
}

impl io::Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > MAX_DOWNLOAD_BYTES {
            return Err(io::Error::other(TOO_MANY_BYTES));
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One page.
pub(super) struct Seat {
    pub(super) link: Link,
    /// `None` while it cannot be seen.
    pub(super) size: Option<Input>,
    pub(super) downloads: VecDeque<Arc<Download>>,
    /// The serial number of the last message with a piece of one.
    pub(super) file_serial: Option<u64>,
    pub(super) toggles_fullscreen: bool,
    /// Text for its clipboard.
    pub(super) copied: Option<String>,
    /// Its last message, once it has had its files.
    pub(super) farewell: Option<String>,
    /// Its messages that were not acknowledgements.
    inputs_sent: u64,
    /// The messages that it may send now, and when that was worked out.
    allowance: (f64, Instant),
}

impl Seat {
    /// Whether any of a file has yet to reach it.
    pub(super) fn awaits_file(&self) -> bool {
        let is_unsent = |serial| serial == self.link.next_serial();
        !self.downloads.is_empty()
            || self.file_serial.is_some_and(|it| is_unsent(it) || self.link.is_in_flight(it))
    }

    fn dismiss(&mut self, farewell: &str) {
        self.farewell.get_or_insert_with(|| farewell.into());
        self.size = None;
    }
}

#[derive(Default)]
pub(super) struct State {
    pub(super) picture: Option<Arc<Picture>>,
    pub(super) overlay: Option<Arc<Overlay>>,
    pub(super) seats: BTreeMap<u64, Seat>,
    in_control: Option<u64>,
    inputs: VecDeque<Input>,
    inputs_taken: InputsTaken,
    next_id: u64,
    has_ended: bool,
}

impl State {
    fn give_control(&mut self, id: Option<u64>) {
        self.in_control = id;
        let size = id.and_then(|id| self.seats[&id].size.clone());
        self.inputs.retain(|input| !matches!(input, Input::Size { .. }));
        self.inputs.truncate(MAX_INPUTS);
        self.inputs.extend([Input::Blur, size.unwrap_or(Input::Size { width: 0, height: 0, ratio: 1.0 })]);
    }

    /// If the page in control has gone or is hidden, the oldest that can be seen takes over.
    fn pass_on_control(&mut self) {
        if self.in_control.and_then(|id| self.seats.get(&id)).is_none_or(|seat| seat.size.is_none()) {
            let next = self.seats.iter().find(|(_, seat)| seat.size.is_some()).map(|(&id, _)| id);
            if next != self.in_control {
                self.give_control(next);
            }
        }
    }
}

pub(crate) struct Hub {
    state: Mutex<State>,
    changed: Condvar,
    /// As `State::in_control`, for a loop that must not wait for the lock.
    is_watched: AtomicBool,
    pub(super) encoder: Mutex<DeviceEncoder>,
}

/// The viewer's side.
impl Hub {
    pub(crate) const ENDED: &str = "The program has ended.";

    pub(crate) fn new() -> Arc<Self> {
        let encoder = DeviceEncoder::Absent.into();
        Arc::new(Self { state: Mutex::default(), changed: Condvar::new(), is_watched: false.into(), encoder })
    }

    /// Has nvJPEG encode on this CUDA device, if it is found.
    pub(crate) fn encode_on(&self, device: Option<DeviceInfo>) {
        let encoder = device.map_or(DeviceEncoder::Absent, DeviceEncoder::Untried);
        *self.encoder.lock().unwrap_or_else(PoisonError::into_inner) = encoder;
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until something changes.
    pub(super) fn wait<'a>(&self, state: MutexGuard<'a, State>, timeout: Duration) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, timeout).unwrap_or_else(PoisonError::into_inner).0
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        self.is_watched.store(state.in_control.is_some(), Ordering::Relaxed);
        self.changed.notify_all();
        result
    }

    /// Whether a page can be seen.
    pub(crate) fn is_watched(&self) -> bool {
        self.is_watched.load(Ordering::Relaxed)
    }

    /// Whether any is connected, seen or not.
    pub(crate) fn has_pages(&self) -> bool {
        !self.lock().seats.is_empty()
    }

    /// The input of the page in control. If there is none, it waits for some until `deadline`.
    pub(crate) fn take_inputs(&self, deadline: Instant) -> VecDeque<Input> {
        let mut state = self.lock();
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && state.inputs.is_empty()
            && !state.has_ended
        {
            state = self.wait(state, left);
        }
        state.inputs_taken = state.in_control.map(|id| (id, state.seats[&id].inputs_sent));
        std::mem::take(&mut state.inputs)
    }

    /// As of the last call of [`Self::take_inputs`].
    pub(crate) fn inputs_taken(&self) -> InputsTaken {
        self.lock().inputs_taken
    }

    pub(crate) fn show_picture(&self, picture: Arc<Picture>) {
        self.change(|state| state.picture = Some(picture));
    }

    pub(crate) fn show_overlay(&self, overlay: Overlay) {
        if self.lock().overlay.as_ref().is_none_or(|last| !last.is_like(&overlay)) {
            self.change(|state| state.overlay = Some(overlay.into()));
        }
    }

    /// Until the next of each, a page is sent no picture and no overlay.
    pub(crate) fn forget_frame(&self) {
        let mut state = self.lock();
        state.picture = None;
        state.overlay = None;
    }

    fn with_seat_in_control<T>(&self, act: impl FnOnce(&mut Seat) -> T) -> Option<T> {
        self.change(|state| state.seats.get_mut(&state.in_control?).map(act))
    }

    /// Queues a file for the page in control. The error says why it cannot.
    pub(crate) fn send_file(&self, file: Download) -> Result<(), &'static str> {
        let queue = |seat: &mut Seat| {
            let waiting: usize = seat.downloads.iter().map(|it| it.bytes.len()).sum();
            if waiting + file.bytes.len() > MAX_DOWNLOAD_BYTES {
                return Err(TOO_MANY_BYTES);
            }
            seat.downloads.push_back(file.into());
            Ok(())
        };
        self.with_seat_in_control(queue).unwrap_or(Err("the page has gone"))
    }

    pub(crate) fn toggle_fullscreen(&self) {
        self.with_seat_in_control(|seat| seat.toggles_fullscreen = true);
    }

    pub(crate) fn copy_text(&self, text: &str) {
        self.with_seat_in_control(|seat| seat.copied = Some(text.into()));
    }

    /// Has the page in control give its size again, for a viewer that is new.
    pub(crate) fn repeat_size(&self) {
        self.change(|state| state.give_control(state.in_control));
    }

    /// Tells the page in control why it gets no more.
    pub(crate) fn dismiss_page_in_control(&self, farewell: &str) {
        self.with_seat_in_control(|seat| seat.dismiss(farewell));
        self.change(State::pass_on_control);
    }

    /// Tells the pages that are connected why they get no more.
    pub(crate) fn dismiss(&self, farewell: &str) {
        self.change(|state| {
            state.seats.values_mut().for_each(|seat| seat.dismiss(farewell));
            state.pass_on_control();
        });
    }

    /// Likewise, and it takes no more pages. It waits while files are on their way, and then a moment for the pages to
    /// hear.
    pub(crate) fn end(&self, farewell: &str) {
        self.lock().has_ended = true;
        self.dismiss(farewell);
        let mut state = self.lock();
        while state.seats.values().any(|seat| seat.awaits_file() && !seat.link.is_lost(Instant::now())) {
            state = self.wait(state, FAREWELL_TIME);
        }
        let deadline = Instant::now() + FAREWELL_TIME;
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && !state.seats.is_empty()
        {
            state = self.wait(state, left);
        }
        drop(state);
        self.change(|state| state.seats.clear());
        self.encode_on(None);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.lock().has_ended
    }

    /// Why it would take no further page.
    pub(super) fn refusal(&self) -> Option<&'static str> {
        refusal(&self.lock())
    }

    pub(crate) fn join(self: &Arc<Self>) -> Result<Watcher, &'static str> {
        let mut state = self.lock();
        refusal(&state).map_or(Ok(()), Err)?;
        let id = state.next_id;
        state.next_id += 1;
        let seat = Seat {
            link: Link::default(),
            size: None,
            downloads: VecDeque::new(),
            file_serial: None,
            toggles_fullscreen: false,
            copied: None,
            farewell: None,
            inputs_sent: 0,
            allowance: (2.0 * MESSAGE_RATE, Instant::now()),
        };
        state.seats.insert(id, seat);
        Ok(Watcher { hub: self.clone(), id })
    }
}

fn refusal(state: &State) -> Option<&'static str> {
    if state.has_ended {
        return Some(Hub::ENDED);
    }
    (state.seats.len() >= MAX_WATCHERS).then_some("At most 16 pages can watch at once.")
}

/// A page's side. The page leaves when this is dropped.
pub struct Watcher {
    pub(super) hub: Arc<Hub>,
    pub(super) id: u64,
}

impl Watcher {
    /// Fails if the page sends too many.
    pub(super) fn count_message(&self) -> Result<(), &'static str> {
        let mut state = self.hub.lock();
        let Some(Seat { allowance: (allowance, since), .. }) = state.seats.get_mut(&self.id) else {
            return Ok(());
        };
        *allowance =
            (*allowance + MESSAGE_RATE * since.elapsed().as_secs_f64()).min(2.0 * MESSAGE_RATE) - 1.0;
        *since = Instant::now();
        if *allowance < 0.0 { Err("a page may send at most 1000 messages a second") } else { Ok(()) }
    }

    /// Takes one of the page's messages. The error is a reason to close the connection.
    pub fn receive(&self, text: &str) -> Result<(), &'static str> {
        self.count_message()?;
        let input = Input::parse(text)?;
        let now = Instant::now();
        self.hub.change(|state| {
            let Some(seat) = state.seats.get_mut(&self.id) else { return Ok(()) };
            seat.inputs_sent += u64::from(!matches!(input, Input::Ack { .. }));
            match input {
                Input::Ack { serial } if seat.link.acknowledge(serial, now) => {}
                Input::Ack { .. } => return Err("messages must be acknowledged in order"),
                Input::Size { width, height, .. } => {
                    seat.size = (width.min(height) > 0 && seat.farewell.is_none()).then_some(input);
                    if state.in_control == Some(self.id) {
                        state.give_control(state.in_control);
                    }
                    state.pass_on_control();
                }
                _ => {
                    if input.takes_control() && seat.size.is_some() && state.in_control != Some(self.id) {
                        let size = seat.size.clone();
                        let is_resized = state.in_control.is_some_and(|id| state.seats[&id].size != size);
                        state.give_control(Some(self.id));
                        // The press was aimed at a picture of another size.
                        if is_resized && matches!(input, Input::Button { .. }) {
                            return Ok(());
                        }
                    }
                    let is_move = |input: &Input| matches!(input, Input::Move { .. });
                    if state.in_control == Some(self.id) && state.inputs.len() < MAX_INPUTS {
                        state.inputs.pop_back_if(|last| is_move(last) && is_move(&input));
                        state.inputs.push_back(input);
                    }
                }
            }
            Ok(())
        })
    }

    pub(super) fn is_seated(&self) -> bool {
        self.hub.lock().seats.contains_key(&self.id)
    }

    pub(super) fn wait_for_leaving(&self, timeout: Duration) {
        let is_there = |state: &mut State| state.seats.contains_key(&self.id);
        drop(self.hub.changed.wait_timeout_while(self.hub.lock(), timeout, is_there));
    }

    /// Gives up its place, and ends its sender.
    pub fn leave(&self) {
        self.hub.change(|state| {
            state.seats.remove(&self.id);
            state.pass_on_control();
        });
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.leave();
    }
}
