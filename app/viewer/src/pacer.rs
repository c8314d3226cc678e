//! Keeps a viewer's frames in step with the clock.

use std::time::{Duration, Instant};

/// The most frames that run undrawn before each drawn one.
const MAX_UNDRAWN: u32 = 15;

pub(crate) struct Pacer {
    period: Duration,
    /// When the next frame should start.
    due: Instant,
    /// When to try next instead, while the scene is paused or cannot be seen.
    resting_until: Option<Instant>,
    /// When the last drawn frame started, unless something has held the frames up since.
    last_drawn: Option<Instant>,
}

impl Pacer {
    pub(crate) fn new(fps: f64, now: Instant) -> Self {
        Self { period: Duration::from_secs_f64(1.0 / fps), due: now, resting_until: None, last_drawn: None }
    }

    /// When the next frame should start. `None` is at once.
    pub(crate) fn due(&self, is_flat_out: bool) -> Option<Instant> {
        self.resting_until.or((!is_flat_out).then_some(self.due))
    }

    /// Sets the time of the next frame outright, or with `None` goes back to the frame rate.
    pub(crate) fn rest_until(&mut self, time: Option<Instant>) {
        self.resting_until = time;
    }

    /// Notes that a drawn frame `began`, and returns the time since the one before it.
    pub(crate) fn count_drawn(&mut self, began: Instant) -> Option<Duration> {
        self.last_drawn.replace(began).map(|earlier| began - earlier)
    }

    /// Starts a drawn frame, and returns how many to run undrawn first so that the scene keeps time.
    ///
    /// Those are run only while they are cheap: together they may cost half of what drawing does.
    /// Time that cannot be made up is let go, and the scene then runs slow.
    pub(crate) fn start_frame(
        &mut self,
        now: Instant,
        compute: Option<Duration>,
        draw: Option<Duration>,
    ) -> u32 {
        let late = now.saturating_duration_since(self.due).div_duration_f64(self.period) as u32;
        let affordable = compute
            .zip(draw)
            .map_or(0, |(compute, draw)| (0.5 * draw.max(self.period).div_duration_f64(compute)) as u32);
        let undrawn = late.min(affordable).min(MAX_UNDRAWN);
        self.due = if undrawn < late { now } else { self.due + self.period * (undrawn + 1) };
        undrawn
    }

    /// Forgets the past, after something has held the frames up or changed their pace.
    pub(crate) fn restart(&mut self, now: Instant) {
        self.due = now;
        self.last_drawn = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames simulated and drawn in ten seconds at 50 a second, on a made-up clock.
    fn ten_seconds(compute_ms: u64, draw_ms: u64) -> (u32, u32) {
        let compute = Duration::from_millis(compute_ms);
        let draw = Duration::from_millis(draw_ms);
        let start = Instant::now();
        let mut pacer = Pacer::new(50.0, start);
        let mut now = start;
        let mut simulated = 0;
        let mut drawn = 0;
        while now.max(pacer.due) < start + Duration::from_secs(10) {
            now = now.max(pacer.due);
            let frames = 1 + pacer.start_frame(now, Some(compute), Some(draw));
            now += compute * frames + draw;
            simulated += frames;
            drawn += 1;
        }
        (simulated, drawn)
    }

    #[test]
    fn a_fast_machine_draws_every_frame_on_time() {
        assert_eq!(ten_seconds(1, 2), (500, 500));
    }

    #[test]
    fn slow_drawing_skips_pictures_and_keeps_time() {
        let (simulated, drawn) = ten_seconds(1, 95);
        assert!((494..=500).contains(&simulated) && drawn <= 101, "{simulated} simulated, {drawn} drawn");
    }

    #[test]
    fn slow_kernels_draw_every_frame() {
        assert_eq!(ten_seconds(95, 5), (100, 100));
    }
}
