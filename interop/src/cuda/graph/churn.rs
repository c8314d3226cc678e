//! Notices a program that instantiates a graph for every launch, which is slower than using none.

use std::{collections::BTreeMap, panic::Location, sync::Mutex};

use crate::lock;

type Origin = &'static Location<'static>;

/// The single-launch instances in a row that earn the warning. A start-up or a resize makes fewer.
const WARNING_STREAK: u32 = 30;

/// For each place in the program, how many of its last instances were launched just once.
struct Streaks(BTreeMap<Origin, u32>);

impl Streaks {
    /// Whether it is time for the place's one warning.
    fn note(&mut self, origin: Origin, launches: u64) -> bool {
        let streak = self.0.entry(origin).or_default();
        if *streak == WARNING_STREAK {
            return false;
        }
        *streak = if launches == 1 { *streak + 1 } else { 0 };
        *streak == WARNING_STREAK
    }
}

/// Notes the end of an instance that was asked for at `origin`.
pub(super) fn note(origin: Origin, launches: u64) {
    static STREAKS: Mutex<Streaks> = Mutex::new(Streaks(BTreeMap::new()));
    if !lock(&STREAKS).note(origin, launches) {
        return;
    }
    super::warn(format_args!(
        "a graph is instantiated again for every launch, at {origin}; keep its nodes and edges the same, \
         and change it with `Executable::set`, `set_enabled` or `update`"
    ));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unbroken_habit_warns_and_only_once() {
        let mut streaks = Streaks(BTreeMap::new());
        let every_frame = Location::caller();
        let now_and_then = Location::caller();
        let warned: Vec<_> = (1..=200)
            .filter(|frame| {
                assert!(!streaks.note(now_and_then, if frame % 20 == 0 { 2 } else { 1 }));
                streaks.note(every_frame, if *frame == 100 { 5 } else { 1 })
            })
            .collect();
        assert_eq!(warned, [WARNING_STREAK]);
    }
}
