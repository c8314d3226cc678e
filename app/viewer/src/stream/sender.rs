//! Chooses and encodes what one page is sent next, on that page's own thread.
//!
//! A message is the length of a JSON header, as four little-endian bytes, that header, and then the bytes of its
//! picture, its overlay and its file.

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    hub::{Download, Hub, Seat, State, Watcher},
    meshes::Overlay,
    picture::{Compressor, Picture},
};

/// How long a picture should take to send, where they come faster.
const FRAME_TIME: Duration = Duration::from_millis(33);
const MAX_FRAME_TIME: Duration = Duration::from_millis(100);
/// A picture that has stood for so long is sent again without loss.
const REST: Duration = Duration::from_millis(200);
/// The time that a strip of that, or a piece of a file, should take. A new picture waits no longer.
const PIECE_TIME: Duration = Duration::from_millis(50);
const PIECE_BYTES: Range<usize> = 16 << 10..1 << 20;
/// The overlay takes at most this share of a link.
const OVERLAY_SHARE: f64 = 0.2;
/// An empty message measures the round trip, and shows each end that the other is there.
const PING_INTERVAL: Duration = Duration::from_secs(2);

/// What one message has. With nothing, it is a ping.
#[derive(Default)]
struct Parcel {
    picture: Option<Arc<Picture>>,
    /// Rows of the last picture.
    strip: Option<Range<u32>>,
    overlay: Option<Arc<Overlay>>,
    file: Option<(Arc<Download>, Range<usize>)>,
    toggles_fullscreen: bool,
    copied: Option<String>,
    farewell: Option<String>,
}

/// Makes the messages for one [`Watcher`].
pub struct Sender {
    hub: Arc<Hub>,
    id: u64,
    compressor: Compressor,
    /// What the page has.
    picture: Option<Arc<Picture>>,
    lossless_rows: u32,
    overlay: Option<Arc<Overlay>>,
    file_bytes: usize,
    overlay_due: Instant,
    ping_due: Instant,
    has_ended: bool,
}

fn newer<T>(newest: &Option<Arc<T>>, known: &Option<Arc<T>>) -> Option<Arc<T>> {
    newest.clone().filter(|newest| known.as_ref().is_none_or(|known| !Arc::ptr_eq(known, newest)))
}

impl Sender {
    /// A watcher has one.
    pub fn new(watcher: &Watcher) -> Self {
        Self {
            hub: watcher.hub.clone(),
            id: watcher.id,
            compressor: Compressor::default(),
            picture: None,
            lossless_rows: 0,
            overlay: None,
            file_bytes: 0,
            overlay_due: Instant::now(),
            ping_due: Instant::now(),
            has_ended: false,
        }
    }

    /// Whether it has told the page that it gets no more.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Waits for the page's next message. `None` means that it has left, is lost, or has had its last.
    pub fn next_message(&mut self) -> Option<Vec<u8>> {
        let hub = self.hub.clone();
        let mut state = hub.lock();
        let (parcel, serial, rate) = loop {
            let State { picture, overlay, seats, .. } = &mut *state;
            let seat =
                seats.get_mut(&self.id).filter(|it| !self.has_ended && !it.link.is_lost(Instant::now()))?;
            if let Some(parcel) = self.choose(seat, picture, overlay) {
                break (parcel, seat.link.next_serial(), seat.link.rate());
            }
            state = hub.wait(state, Duration::from_millis(25));
        };
        drop(state);
        let message = self.encode(parcel, serial, rate);
        hub.lock().seats.get_mut(&self.id)?.link.send(message.len(), Instant::now());
        Some(message)
    }

    fn choose(
        &mut self,
        seat: &mut Seat,
        picture: &Option<Arc<Picture>>,
        overlay: &Option<Arc<Overlay>>,
    ) -> Option<Parcel> {
        let now = Instant::now();
        if seat.farewell.is_some() && !seat.awaits_file() {
            return Some(Parcel { farewell: seat.farewell.clone(), ..Parcel::default() });
        }
        if seat.link.is_idle() && now >= self.ping_due {
            self.ping_due = now + PING_INTERVAL;
            return Some(Parcel::default());
        }
        if !seat.link.has_room() {
            return None;
        }
        let is_seen = seat.size.is_some();
        let piece = ((seat.link.rate() * PIECE_TIME.as_secs_f64()) as usize)
            .clamp(PIECE_BYTES.start, PIECE_BYTES.end);
        let mut parcel = Parcel {
            picture: newer(picture, &self.picture).filter(|_| is_seen),
            overlay: newer(overlay, &self.overlay).filter(|_| is_seen && now >= self.overlay_due),
            toggles_fullscreen: std::mem::take(&mut seat.toggles_fullscreen),
            copied: seat.copied.take(),
            ..Parcel::default()
        };
        if let Some(file) = seat.downloads.front().cloned() {
            let bytes = self.file_bytes..file.bytes.len().min(self.file_bytes + piece);
            self.file_bytes = bytes.end;
            if bytes.end == file.bytes.len() {
                seat.downloads.pop_front();
                self.file_bytes = 0;
            }
            seat.file_serial = Some(seat.link.next_serial());
            parcel.file = Some((file, bytes));
        } else if let Some(known) = self.picture.as_ref().filter(|it| is_seen && now >= it.made + REST)
            && parcel.picture.is_none()
        {
            // A row that compresses at all takes under two bytes a pixel.
            let rows = (piece as u32).div_ceil(2 * known.size[0]);
            let rows = self.lossless_rows..known.size[1].min(self.lossless_rows + rows);
            parcel.strip = Some(rows).filter(|rows| !rows.is_empty());
        }
        let Parcel { picture, strip, overlay, file, toggles_fullscreen, copied, .. } = &parcel;
        let has_any = picture.is_some() || strip.is_some() || overlay.is_some() || file.is_some();
        (has_any || *toggles_fullscreen || copied.is_some()).then_some(parcel)
    }

    fn encode(&mut self, parcel: Parcel, serial: u64, rate: f64) -> Vec<u8> {
        let mut header = json!({ "serial": serial });
        let mut body = Vec::new();
        if let Some(picture) = parcel.picture {
            let time = (picture.interval / 2).clamp(FRAME_TIME, MAX_FRAME_TIME);
            let jpeg = self.compressor.encode(&picture, &self.hub.encoder, rate, time);
            header["picture"] = json!({
                "type": "image/jpeg", "bytes": jpeg.bytes.len(), "size": picture.size, "top": 0,
                "reduction": jpeg.reduction, "encoder": if jpeg.is_by_gpu { "nvjpeg" } else { "host" },
            });
            header["picture"]["inputs"] =
                picture.inputs.filter(|it| it.0 == self.id).map_or(0, |it| it.1).into();
            body = jpeg.bytes;
            self.picture = Some(picture);
            self.lossless_rows = 0;
        } else if let Some((rows, picture)) = parcel.strip.zip(self.picture.as_ref()) {
            body = picture.strip_as_png(rows.clone());
            header["picture"] = json!({
                "type": "image/png", "bytes": body.len(), "size": picture.size, "top": rows.start, "reduction": 1,
            });
            self.lossless_rows = rows.end;
        }
        if let Some(overlay) = parcel.overlay {
            let bytes = overlay.encode(self.overlay.as_deref());
            header["overlay"] = json!({ "bytes": bytes.len() });
            if self.overlay.as_ref().is_none_or(|known| known.state != overlay.state) {
                header["state"] = json!(overlay.state);
            }
            let pause = (bytes.len() as f64 / rate / OVERLAY_SHARE).min(1.0);
            self.overlay_due = Instant::now() + Duration::from_secs_f64(pause);
            self.overlay = Some(overlay);
            body.extend(bytes);
        }
        if let Some((file, bytes)) = parcel.file {
            let is_last = bytes.end == file.bytes.len();
            header["file"] = json!({ "name": file.name, "bytes": bytes.len(), "is_last": is_last });
            body.extend(&file.bytes[bytes]);
        }
        if parcel.toggles_fullscreen {
            header["toggles_fullscreen"] = true.into();
        }
        if let Some(text) = parcel.copied {
            header["copied"] = text.into();
        }
        if let Some(farewell) = parcel.farewell {
            header["end"] = farewell.into();
            self.has_ended = true;
        }
        let header = header.to_string();
        [&(header.len() as u32).to_le_bytes(), header.as_bytes(), &body].concat()
    }
}
