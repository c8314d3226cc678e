//! Draws fewer samples and pixels while a CPU cannot keep up with a running scene.

use std::time::Duration;

use cugraft_render::request::Request;

/// The longest frame that still shows motion.
const LONGEST_FRAME: Duration = Duration::from_millis(1000 / 16);
/// A better level must promise this, so that the two do not take turns.
const COMFORTABLE_FRAME: Duration = Duration::from_millis(55);
const MAX_LEVEL: u32 = 8;
/// In pixels.
const LARGE_WINDOW: u64 = 800_000;
/// The device's times come this many frames late.
const LAG: u32 = 2;
/// The frames in a row that must agree on a change. The first with a new pipeline may be slow.
const WITNESSES: u32 = 2;

/// Level 0 is the whole picture. Level k has one sample for each square of k×k pixels.
#[derive(Default)]
pub(crate) struct Quality {
    /// `false` where the user has asked for the whole picture, however slow.
    pub(crate) may_fall: bool,
    level: u32,
    /// The frames since the last judgement or change.
    frames: u32,
    /// The best level that any of them could have had.
    affordable: Option<u32>,
}

/// Of drawing, where one sample for each pixel is 1.
fn cost(level: u32) -> f64 {
    if level == 0 { 2.0 } else { f64::from(level).powi(-2) }
}

impl Quality {
    /// A large window starts at a low level, since its first whole frames could take seconds.
    pub(crate) fn new([width, height]: [u32; 2]) -> Self {
        Self {
            level: if u64::from(width) * u64::from(height) < LARGE_WINDOW {
                0
            } else {
                height.div_ceil(180).min(MAX_LEVEL)
            },
            may_fall: std::env::var_os("CUGRAFT_FULL_QUALITY").is_none(),
            ..Self::default()
        }
    }

    pub(crate) fn is_reduced(&self) -> bool {
        self.level > 0
    }

    pub(crate) fn request(&self) -> Request {
        Request { has_one_sample: self.is_reduced(), enlargement: self.level, ..Request::default() }
    }

    /// For after frames at another level than its own.
    pub(crate) fn forget_frames(&mut self) {
        *self = Self { frames: 0, affordable: None, ..*self };
    }

    /// Takes in a frame of this length, and the latest time for a frame's drawing.
    pub(crate) fn record(&mut self, frame: Duration, drawing: Duration) {
        self.frames += 1;
        if self.frames <= LAG {
            return;
        }
        let rest = frame.saturating_sub(drawing);
        let suits = |&level: &u32| {
            let drawing = drawing.mul_f64(cost(level) / cost(self.level));
            let limit = if level < self.level { COMFORTABLE_FRAME } else { LONGEST_FRAME };
            // Where the rest is what takes the time, a worse picture gains little.
            rest + drawing <= limit || 3 * drawing <= rest
        };
        let own = (0..MAX_LEVEL).find(suits).unwrap_or(MAX_LEVEL);
        let best = own.min(self.affordable.unwrap_or(own));
        self.affordable = Some(best);
        if self.frames == LAG + WITNESSES {
            *self = Self {
                level: best,
                frames: if best == self.level { LAG } else { 0 },
                affordable: None,
                ..*self
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The levels of 60 frames on a made-up machine, whose times for the drawing lag.
    fn levels(rest_ms: u64, fixed_ms: u64, full_ms: u64) -> Vec<u32> {
        let mut quality = Quality::default();
        let mut levels = Vec::new();
        let drawing = |level| {
            Duration::from_millis(fixed_ms) + Duration::from_millis(full_ms).mul_f64(cost(level) / cost(0))
        };
        for frame in 0..60usize {
            levels.push(quality.level);
            let late = levels[frame.saturating_sub(LAG as usize)];
            quality.record(Duration::from_millis(rest_ms) + drawing(quality.level), drawing(late));
        }
        levels
    }

    #[test]
    fn slow_drawing_settles_on_the_best_level_that_keeps_up() {
        // 15 + 10 + 600 / k² is first under 62 at k = 5.
        assert_eq!(levels(15, 10, 1200)[12..], [5; 48]);
        assert_eq!(levels(5, 0, 100)[4..], [1; 56]);
    }

    #[test]
    fn a_fast_machine_and_slow_kernels_keep_the_whole_picture() {
        assert_eq!(levels(5, 1, 40), [0; 60]);
        assert_eq!(levels(900, 1, 200), [0; 60]);
    }
}
