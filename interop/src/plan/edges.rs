//! Infers a graph's edges from what each step reads and writes.
//!
//! A step follows the last writer of everything that it touches, and the readers since then of
//! everything that it writes. Edges that others imply are dropped, so that a chain reaches the driver
//! as a straight line.

use std::collections::HashMap;

use super::Step;

/// Stands for memory that no argument shows. Exclusive steps write it and all others read it.
const HIDDEN: usize = usize::MAX;

#[derive(Default)]
struct History {
    writer: Option<usize>,
    readers: Vec<usize>,
}

/// A set of steps, with a bit for each. It stores neither the full words at its start nor the empty ones at
/// its end, so it stays small for a step that follows nearly all before it, or none.
#[derive(Default)]
struct StepSet {
    full_words: usize,
    words: Vec<u64>,
}

impl StepSet {
    fn contains(&self, step: usize) -> bool {
        let Some(index) = (step / 64).checked_sub(self.full_words) else { return true };
        self.words.get(index).is_some_and(|word| word >> (step % 64) & 1 == 1)
    }

    /// Adds `step`, which it lacks, and `ancestors`, which all come before that.
    fn add(&mut self, step: usize, ancestors: &Self) {
        let unshared = ancestors.words.iter().skip(self.full_words.saturating_sub(ancestors.full_words));
        self.fill(ancestors.full_words.saturating_sub(self.full_words));
        let index = step / 64 - self.full_words;
        self.words.resize(self.words.len().max(index + 1), 0);
        self.words[index] |= 1 << (step % 64);
        self.words.iter_mut().zip(unshared).for_each(|(word, more)| *word |= more);
        self.fill(self.words.iter().take_while(|&&word| word == u64::MAX).count());
    }

    /// Makes the next `count` words full.
    fn fill(&mut self, count: usize) {
        self.words.drain(..count.min(self.words.len()));
        self.full_words += count;
    }
}

pub(super) fn infer(steps: &[Step]) -> Vec<Vec<usize>> {
    let mut histories = HashMap::<usize, History>::new();
    // For each step, those that come before it by some path.
    let mut ancestors: Vec<StepSet> = Vec::new();
    let mut edges = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let mut conflicts = Vec::new();
        let accesses = step.accesses().into_iter().map(|(buffer, writes)| (buffer.0, writes));
        for (buffer, writes) in accesses.chain([(HIDDEN, step.is_exclusive())]) {
            let history = histories.entry(buffer).or_default();
            conflicts.extend(history.writer);
            if writes {
                conflicts.append(&mut history.readers);
                history.writer = Some(index);
            } else {
                history.readers.push(index);
            }
        }
        conflicts.sort_unstable();
        let mut reached = StepSet::default();
        let mut direct = Vec::new();
        // Latest first: only a later step can imply an earlier one.
        for earlier in conflicts.into_iter().rev().filter(|&other| other != index) {
            if !reached.contains(earlier) {
                reached.add(earlier, &ancestors[earlier]);
                direct.push(earlier);
            }
        }
        direct.reverse();
        ancestors.push(reached);
        edges.push(direct);
    }
    edges
}
