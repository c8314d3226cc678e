//! What is known of the way to one page, from how long its messages take to be acknowledged.
//!
//! A message is sent only while those in flight would arrive within a round trip and a little, so no queue grows.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// How much longer than a round trip the messages in flight may take.
const SLACK: Duration = Duration::from_millis(20);
const MAX_IN_FLIGHT: usize = 24;
/// A page that acknowledges nothing for so long has gone.
const TIMEOUT: Duration = Duration::from_secs(20);
/// A message of under so many bytes measures the round trip, and a longer one the rate.
const SMALL_BYTES: usize = 2048;
/// The least round trip of so many is the link's.
const ROUND_TRIPS_KEPT: usize = 4;
/// What is left of the earlier measurements of the rate after each new one.
const DECAY: f64 = 0.8;

struct InFlight {
    serial: u64,
    bytes: usize,
    sent: Instant,
    /// Whether it had the link to itself.
    was_first: bool,
}

pub(super) struct Link {
    in_flight: VecDeque<InFlight>,
    next_serial: u64,
    round_trips: VecDeque<Duration>,
    /// Decaying sums of bytes, and of the seconds that they took beyond the round trip.
    bytes: f64,
    seconds: f64,
    last_ack: Option<Instant>,
}

impl Default for Link {
    /// It starts from a guess of a megabyte a second.
    fn default() -> Self {
        let (in_flight, round_trips) = Default::default();
        Self { in_flight, next_serial: 0, round_trips, bytes: 1e3, seconds: 1e-3, last_ack: None }
    }
}

impl Link {
    /// In bytes a second, with the page's time to decode them.
    pub(super) fn rate(&self) -> f64 {
        self.bytes / self.seconds
    }

    fn round_trip(&self) -> Option<Duration> {
        self.round_trips.iter().min().copied()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    pub(super) fn is_in_flight(&self, serial: u64) -> bool {
        self.in_flight.front().is_some_and(|oldest| oldest.serial <= serial)
    }

    pub(super) fn has_room(&self) -> bool {
        let Some(round_trip) = self.round_trip() else { return self.is_idle() };
        let bytes: usize = self.in_flight.iter().map(|it| it.bytes).sum();
        self.in_flight.len() < MAX_IN_FLIGHT
            && bytes as f64 <= self.rate() * (round_trip + SLACK).as_secs_f64()
    }

    pub(super) fn is_lost(&self, now: Instant) -> bool {
        self.in_flight.front().is_some_and(|it| now - it.sent.max(self.last_ack.unwrap_or(it.sent)) > TIMEOUT)
    }

    pub(super) fn next_serial(&self) -> u64 {
        self.next_serial
    }

    /// Notes that the message with the next serial number is on its way.
    pub(super) fn send(&mut self, bytes: usize, now: Instant) {
        self.in_flight.push_back(InFlight {
            serial: self.next_serial,
            bytes,
            sent: now,
            was_first: self.is_idle(),
        });
        self.next_serial += 1;
    }

    /// Returns whether that was the oldest message in flight.
    pub(super) fn acknowledge(&mut self, serial: u64, now: Instant) -> bool {
        let Some(message) = self.in_flight.pop_front_if(|it| it.serial == serial) else { return false };
        let delay = now - message.sent;
        if message.bytes < SMALL_BYTES && message.was_first
            || self.round_trip().is_none_or(|known| delay < known)
        {
            self.round_trips.push_back(delay);
            self.round_trips.drain(..self.round_trips.len().saturating_sub(ROUND_TRIPS_KEPT));
        }
        if message.bytes >= SMALL_BYTES {
            let earliest = message.sent + self.round_trip().unwrap_or_default();
            let took = now.saturating_duration_since(earliest.max(self.last_ack.unwrap_or(earliest)));
            self.bytes = DECAY * self.bytes + message.bytes as f64;
            self.seconds = DECAY * self.seconds + took.as_secs_f64().max(1e-4);
        }
        self.last_ack = Some(now);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends frames of 40 kB for ten seconds of a made-up clock, through a pipe with a round trip of 80 ms and this
    /// rate at each time. Returns the delay of each that was sent in the last five.
    fn delays(rate_at: impl Fn(f64) -> f64) -> Vec<f64> {
        let start = Instant::now();
        let at = |seconds: f64| start + Duration::from_secs_f64(seconds);
        let mut link = Link::default();
        let mut acks = VecDeque::new();
        let mut pipe_free: f64 = 0.0;
        let mut delays = Vec::new();
        for now in (0..10_000).map(|tick| f64::from(tick) * 1e-3) {
            while let Some((serial, _)) = acks.pop_front_if(|(_, due)| *due <= now) {
                assert!(link.acknowledge(serial, at(now)));
            }
            if link.has_room() {
                let bytes = if link.next_serial() == 0 { 20 } else { 40_000 };
                pipe_free = pipe_free.max(now) + bytes as f64 / rate_at(now);
                acks.push_back((link.next_serial(), pipe_free + 0.08));
                link.send(bytes, at(now));
                delays.extend((now > 5.0).then_some(pipe_free + 0.08 - now));
            }
        }
        delays
    }

    #[test]
    fn a_link_is_filled_and_its_queue_stays_short_whichever_way_its_rate_has_changed() {
        for first_rate in [1.25e6, 1e5, 1e7] {
            let delays = delays(|now| if now < 2.0 { first_rate } else { 1.25e6 });
            // The pipe carries 156 such frames in five seconds, and each takes 32 ms.
            assert!(delays.len() > 145, "{} frames after {first_rate}", delays.len());
            assert!(delays.iter().all(|&delay| delay < 0.08 + 0.032 + 0.05), "{delays:?}");
        }
    }

    #[test]
    fn only_the_oldest_message_is_acknowledged_and_silence_loses_the_link() {
        let now = Instant::now();
        let mut link = Link::default();
        link.send(10, now);
        assert!(!link.has_room() && !link.acknowledge(1, now) && !link.is_lost(now + TIMEOUT));
        assert!(link.is_lost(now + 2 * TIMEOUT));
        assert!(link.acknowledge(0, now) && !link.acknowledge(0, now) && !link.is_lost(now + 2 * TIMEOUT));
    }
}
