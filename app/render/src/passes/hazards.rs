//! Derives the barriers in a list of passes from what each reads and writes.

use super::pass::{Pass, Resource, Uses};

/// What a pass must wait for before it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Nothing,
    /// Every earlier pass.
    Passes,
    /// Those, and the copies that read an earlier frame's results.
    PassesAndCopies,
}

/// The resources that passes since the last barrier have used in each way, with a bit for each.
#[derive(Clone, Copy, Default)]
struct Used {
    read: u32,
    accumulated: u32,
    written: u32,
}

fn bits(resources: &[Resource]) -> u32 {
    resources.iter().fold(0, |bits, &resource| bits | 1 << resource as u32)
}

impl Used {
    fn add(&mut self, uses: Uses) {
        self.read |= bits(uses.reads);
        self.accumulated |= bits(uses.accumulates);
        self.written |= bits(uses.writes);
    }

    fn conflicts_with(self, uses: Uses) -> bool {
        let hazards = bits(uses.reads) & (self.written | self.accumulated)
            | bits(uses.accumulates) & (self.written | self.read)
            | bits(uses.writes) & (self.written | self.accumulated | self.read);
        hazards != 0
    }
}

/// Each pass, with what it must wait for. All that came before the first has finished, but for copies.
pub(crate) fn with_waits(passes: &[Pass]) -> impl Iterator<Item = (Wait, &Pass)> {
    let results = bits(&[Resource::Pixels, Resource::Outputs]);
    let mut used = Used::default();
    passes.iter().map(move |pass| {
        let uses = pass.uses();
        let must_wait = used.conflicts_with(uses);
        let wait = if bits(uses.writes) & results != 0 {
            Wait::PassesAndCopies
        } else if must_wait {
            Wait::Passes
        } else {
            Wait::Nothing
        };
        if wait != Wait::Nothing {
            used = Used::default();
        }
        used.add(uses);
        (wait, pass)
    })
}
