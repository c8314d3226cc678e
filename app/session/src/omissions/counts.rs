//! The shapes that the GPU has counted as left out.

use std::collections::{HashMap, HashSet};

use cugraft_render::findings::FrameFindings;
use cugraft_shaders::HAS_INVALID_VIEW;
use cugraft_world::World;

use super::{cause::Cause, wording};

/// The most objects that get a note of their own for one cause in one frame.
const MAX_NOTED: usize = 4;

pub(super) fn has_any(found: &FrameFindings) -> bool {
    found.objects().any(|object| Cause::ALL.iter().any(|cause| cause.count_in(object.report) > 0))
}

/// Which objects have had a note, and which need none.
#[derive(Default)]
pub(super) struct Counts {
    noted: HashMap<Cause, HashSet<String>>,
    pub(super) is_camera_noted: bool,
    /// The objects whose positions and poses are NaN on purpose.
    pub(super) with_gaps: HashSet<String>,
}

impl Counts {
    /// For an object that has been replaced.
    pub(super) fn forget(&mut self, name: &str) {
        self.with_gaps.remove(name);
        self.noted.values_mut().for_each(|names| drop(names.take(name)));
    }

    pub(super) fn is_noted(&self, cause: Cause, name: &str) -> bool {
        self.noted.get(&cause).is_some_and(|names| names.contains(name))
    }

    /// The notes for a frame's counts, but for any that have been given. `frame` is what they call it.
    pub(super) fn notes(
        &mut self,
        found: &FrameFindings,
        frame: Option<u64>,
        scene: Option<&World>,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        if found.has(HAS_INVALID_VIEW) && !std::mem::replace(&mut self.is_camera_noted, true) {
            notes.push(wording::INVALID_CAMERA.into());
        }
        for cause in Cause::ALL {
            let may_be_meant = matches!(cause, Cause::NonFinite | Cause::NonFinitePose);
            let mut objects = 0;
            let mut held_back = None;
            for object in found.objects() {
                let count = cause.count_in(object.report);
                if count == 0 || may_be_meant && self.with_gaps.contains(object.name) {
                    continue;
                }
                let noted = self.noted.entry(cause).or_default();
                if noted.contains(object.name) {
                    continue;
                }
                noted.insert(object.name.into());
                objects += 1;
                let note = || {
                    let sentence = wording::left_out(cause, count, object.primitive(), frame);
                    wording::about(object.name, scene, &sentence)
                };
                match objects {
                    ..=MAX_NOTED => notes.push(note()),
                    _ if objects == MAX_NOTED + 1 => held_back = Some(note()),
                    _ => held_back = Some(wording::more_left_out(cause, objects - MAX_NOTED)),
                }
            }
            notes.extend(held_back);
        }
        notes
    }
}
