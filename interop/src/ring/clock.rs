//! Turns the times of a device's clock into the host's.

use std::time::{Duration, Instant};

use crate::Result;

#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// One moment on both.
    device: Duration,
    host: Instant,
    /// The host's seconds in one of the device's.
    rate: f64,
}

impl Clock {
    const TRIES: usize = 5;

    /// `read` gives a time of the device's that has only just passed, and the host's time now. The freshest
    /// reading is taken, and the drift is that since `earlier`.
    pub(super) fn align(
        earlier: Option<Self>,
        mut read: impl FnMut() -> Result<Option<(Duration, Instant)>>,
    ) -> Result<Option<Self>> {
        let mut best: Option<Self> = None;
        for _ in 0..Self::TRIES {
            let Some((device, host)) = read()? else { return Ok(None) };
            if best.is_none_or(|best| host < best.on_host(device)) {
                best = Some(Self { device, host, rate: 1.0 });
            }
        }
        Ok(best.map(|now| {
            let rate = earlier
                .map(|then| (now.host - then.host).div_duration_f64(now.device.saturating_sub(then.device)));
            // Real clocks agree more closely than this, so anything else is a bad reading.
            Self { rate: rate.filter(|rate| (rate - 1.0).abs() < 5e-4).unwrap_or(1.0), ..now }
        }))
    }

    pub(super) fn on_host(&self, time: Duration) -> Instant {
        let apart = time.abs_diff(self.device).mul_f64(self.rate);
        if time >= self.device { self.host.checked_add(apart) } else { self.host.checked_sub(apart) }
            .unwrap_or(self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_the_freshest_reading_and_follows_the_drift() {
        let start = Instant::now();
        let device_at = |seconds: f64| Duration::from_secs_f64(500.0 + seconds * 1.0001);
        let host_at = |seconds: f64| start + Duration::from_secs_f64(seconds);
        let align = |earlier, at: f64| {
            let mut lags = [300e-6, 2e-6, 40e-6, 900e-6, 7e-6].into_iter();
            Clock::align(earlier, || Ok(lags.next().map(|lag| (device_at(at), host_at(at + lag))))).unwrap()
        };
        let found = align(align(None, 0.0), 4.0).unwrap().on_host(device_at(12.0));
        assert!((host_at(12.0)..host_at(12.000_003)).contains(&found));
    }
}
