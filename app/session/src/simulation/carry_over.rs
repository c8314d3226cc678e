//! Decides which buffers keep their contents when a running scene gets other kernels or other buffers.
//!
//! Old contents are wrong under another layout, and an address in them may point at code or memory that is
//! gone.

use std::collections::{HashMap, HashSet};

use cugraft_interop::{Argument, BufferId, Step};
use cugraft_kernels::{Family, Field, Kernel, Type};
use cugraft_scene::{Blueprint, SceneBuffer};

/// A step's arguments start with the parameter block and a mask.
const HEADER_WORDS: usize = 2;

const ADDRESS_BYTES: u64 = 8;

/// What becomes of the buffers that frames write.
#[derive(Default)]
pub(crate) struct CarryOver {
    /// Each one's id in the old blueprint and in the new.
    pub(crate) kept: Vec<(BufferId, BufferId)>,
    /// The names of the others, each with the reason.
    restarted: Vec<(String, String)>,
    /// A buffer that loses its pointers, and that only an earlier frame can have filled.
    lost_pointers: Option<String>,
}

/// How a blueprint's kernels use its buffers.
#[derive(Default)]
struct Usage<'a> {
    /// The structs and pointers that kernels take each buffer as.
    views: HashMap<BufferId, Vec<&'a Type>>,
    /// Those that a kernel writes which has addresses of its own, as of a function or of memory from `new`.
    beside_own_addresses: HashSet<BufferId>,
    /// Those that such a kernel writes in a `once` step, which is where objects are built.
    built_once: HashSet<BufferId>,
    /// Those that a kernel writes which may use a `__device__` variable.
    beside_variables: HashSet<BufferId>,
    /// Those that a kernel of the scene's takes as `void*`.
    untyped: HashSet<BufferId>,
    /// Those that a copy, a swap or a reusable step fills from one that may have pointers.
    copies: HashSet<BufferId>,
    /// For each buffer that a frame's step names, whether any may write it.
    named: HashMap<BufferId, bool>,
    /// Whether a frame's step can reach buffers that it does not name.
    reaches_any: bool,
}

impl<'a> Usage<'a> {
    fn of(blueprint: &'a Blueprint) -> Self {
        let (plan, mut usage) = (&blueprint.plan, Self::default());
        for step in plan.steps().iter().chain(plan.post_steps()) {
            for (buffer, writes) in step.accesses() {
                *usage.named.entry(buffer).or_default() |= writes;
            }
            usage.reaches_any |= step.is_exclusive();
        }
        let once = launches(blueprint, plan.setup_steps());
        let all =
            [&once[..], &launches(blueprint, plan.steps()), &launches(blueprint, plan.post_steps())].concat();
        for &(step, kernel) in &all {
            for (argument, parameter) in step.arguments().iter().skip(HEADER_WORDS).zip(&kernel.parameters) {
                let (Argument::ReadAt(buffer, _) | Argument::WriteAt(buffer, _)) = *argument else {
                    continue;
                };
                let views = usage.views.entry(buffer).or_default();
                if parameter.element.family == Family::Other && !views.contains(&&parameter.element) {
                    views.push(&parameter.element);
                }
                if parameter.element.family == Family::Void && !is_library(kernel) {
                    usage.untyped.insert(buffer);
                }
                let writes = matches!(argument, Argument::WriteAt(..));
                if writes && kernel.uses_variables() && blueprint.program.has_mutable_globals() {
                    usage.beside_variables.insert(buffer);
                }
            }
            if kernel.may_store_own_addresses() {
                usage.beside_own_addresses.extend(written_by(step));
            }
        }
        let builders = once.iter().filter(|(_, kernel)| kernel.may_store_own_addresses());
        usage.built_once.extend(builders.flat_map(|(step, _)| written_by(step)));
        usage.follow_copies(blueprint, &all);
        usage
    }

    /// The library's kernels move values only between buffers of one type.
    fn follow_copies(&mut self, blueprint: &Blueprint, launches: &[(&Step, &Kernel)]) {
        let buffers: HashMap<_, _> = blueprint.buffers.iter().map(|buffer| (buffer.id, buffer)).collect();
        let mut holders =
            Vec::from_iter(blueprint.buffers.iter().filter(|it| self.may_have_own_addresses(it)));
        while let Some(from) = holders.pop() {
            let moves = |(step, kernel): &&(&Step, &Kernel)| {
                is_library(kernel) && step.accesses().iter().any(|access| access.0 == from.id)
            };
            let written = launches.iter().filter(moves).flat_map(|(step, _)| written_by(step));
            for &to in written.filter_map(|id| buffers.get(&id)).filter(|to| to.element == from.element) {
                if self.copies.insert(to.id) {
                    holders.push(to);
                }
            }
        }
    }

    /// Only a buffer that no step names is taken to be reached through a stored pointer.
    fn is_written(&self, buffer: &SceneBuffer) -> bool {
        self.named.get(&buffer.id).copied().unwrap_or(self.reaches_any)
    }

    fn views(&self, buffer: &SceneBuffer) -> &[&'a Type] {
        self.views.get(&buffer.id).map_or(&[], Vec::as_slice)
    }

    /// The types may say so, or a kernel may have cast an address to an integer or built an object in raw
    /// bytes. A pointer table is stored again before it is used.
    fn may_have_pointers(&self, buffer: &SceneBuffer) -> bool {
        !buffer.is_pointer_table
            && (self.types(buffer).any(Type::holds_pointer)
                || self.may_have_own_addresses(buffer)
                || self.copies.contains(&buffer.id)
                || is_wide_integer(&buffer.element) && self.beside_variables.contains(&buffer.id))
    }

    /// Whether it may have the address of code or of the heap, although its type does not say so.
    fn may_have_own_addresses(&self, buffer: &SceneBuffer) -> bool {
        let element = &buffer.element;
        let is_raw = is_integer(element.family) && matches!(element.lane_bytes(), 1 | 8)
            || self.untyped.contains(&buffer.id)
            || self.types(buffer).filter_map(|kind| kind.fields.as_deref()).flatten().any(is_raw_field);
        let has_room = buffer.count.saturating_mul(element.bytes.into()) >= ADDRESS_BYTES;
        is_raw && self.beside_own_addresses.contains(&buffer.id)
            || has_room && self.built_once.contains(&buffer.id)
    }

    /// Whether it more than likely has pointers, which kernels then follow.
    fn is_likely_to_have_pointers(&self, buffer: &SceneBuffer) -> bool {
        self.types(buffer).any(Type::holds_pointer)
            || self.beside_own_addresses.contains(&buffer.id)
                && (is_wide_integer(&buffer.element) || self.untyped.contains(&buffer.id))
    }

    /// Its own type, and those that kernels take it as.
    fn types<'b>(&'b self, buffer: &'b SceneBuffer) -> impl Iterator<Item = &'b Type> {
        self.views(buffer).iter().copied().chain([&buffer.element])
    }
}

/// The kernel launches among `steps` and inside them.
fn launches<'a>(blueprint: &'a Blueprint, steps: &'a [Step]) -> Vec<(&'a Step, &'a Kernel)> {
    let mut open = Vec::from_iter(steps);
    let mut found = Vec::new();
    while let Some(step) = open.pop() {
        open.extend(step.bodies().iter().flatten());
        found.extend(step.kernel().map(|index| (step, &blueprint.program.kernels()[index])));
    }
    found
}

fn written_by(step: &Step) -> impl Iterator<Item = BufferId> + use<> {
    step.accesses().into_iter().filter(|(_, writes)| *writes).map(|(buffer, _)| buffer)
}

fn is_library(kernel: &Kernel) -> bool {
    kernel.name.starts_with("cugraft::")
}

fn is_integer(family: Family) -> bool {
    matches!(family, Family::Signed | Family::Unsigned)
}

fn is_wide_integer(kind: &Type) -> bool {
    is_integer(kind.family) && u64::from(kind.lane_bytes()) == ADDRESS_BYTES
}

/// Whether it is a 64-bit integer, or an array of enough bytes for an address.
fn is_raw_field(field: &Field) -> bool {
    let is_storage = field.lane_bytes == 1 && field.axes.last().is_some_and(|it| it.length >= ADDRESS_BYTES);
    is_integer(field.family) && (u64::from(field.lane_bytes) == ADDRESS_BYTES || is_storage)
}

/// Whether a buffer that starts again is filled before a kernel uses it: by a `once` step, or by a fill or a
/// copy in each frame.
fn is_filled_again(blueprint: &Blueprint, buffer: BufferId) -> bool {
    let plan = &blueprint.plan;
    let writes = |step: &Step| written_by(step).any(|written| written == buffer);
    let is_of_library =
        |step: &Step| step.kernel().is_some_and(|it| is_library(&blueprint.program.kernels()[it]));
    let mut frame = plan.steps().iter().chain(plan.post_steps());
    plan.setup_steps().iter().any(writes) || frame.find(|step| writes(step)).is_none_or(is_of_library)
}

/// Whether the buffer's bytes mean something else in the new blueprint. A view that only one side has changes
/// nothing.
fn has_other_layout(old: (&Usage, &SceneBuffer), new: (&Usage, &SceneBuffer)) -> bool {
    let (before, after) = (old.0.views(old.1), new.0.views(new.1));
    let is_gone = |view: &&Type| !after.contains(view);
    let is_added = |view: &&Type| !before.contains(view);
    old.1.element != new.1.element || before.iter().any(is_gone) && after.iter().any(is_added)
}

const HAS_POINTERS: &str = "it may hold pointers, which would lead into the old code or memory";

impl CarryOver {
    pub(crate) fn for_reload(old: &Blueprint, new: &Blueprint) -> Self {
        let has_other_code = old.program.images() != new.program.images();
        let (old_usage, new_usage) = (Usage::of(old), Usage::of(new));
        let mut state = Vec::new();
        // The buffers whose change spreads to all that a step fills with them.
        let mut spreading = HashMap::new();
        for after in new.buffers.iter() {
            let name = &after.name.value;
            let Some(before) = old.buffers.find(name) else { continue };
            let has_pointers = old_usage.may_have_pointers(before);
            let reason = if before.count != after.count {
                Some("its count has changed")
            } else if has_pointers {
                Some(HAS_POINTERS)
            } else if has_other_layout((&old_usage, before), (&new_usage, after)) {
                Some("its layout has changed")
            } else if has_other_code && old_usage.untyped.contains(&before.id) {
                Some("the kernels have changed, and take it as `void*`, which hides its layout")
            } else if before.contents != after.contents {
                Some("its file has changed")
            } else {
                None
            };
            if before.count != after.count && !after.is_pointer_table || has_pointers {
                spreading.insert(after.id, name);
            }
            let is_scratch =
                [before, after].iter().any(|it| it.rewritten || it.is_pointer_table) || name.starts_with('#');
            if !is_scratch && (old_usage.is_written(before) || new_usage.is_written(after)) {
                state.push((before, after, reason));
            }
        }
        let companions = filled_with(new, &spreading);
        let mut outcome = Self::default();
        for (before, after, reason) in state {
            if old_usage.is_likely_to_have_pointers(before) && !is_filled_again(new, after.id) {
                outcome.lost_pointers.get_or_insert_with(|| after.name.value.clone());
            }
            let companion =
                || companions.get(&after.id).map(|other| format!("one step fills it with `{other}`"));
            match reason.map(String::from).or_else(companion) {
                Some(reason) => outcome.restarted.push((after.name.value.clone(), reason)),
                None => outcome.kept.push((before.id, after.id)),
            }
        }
        if outcome.needs_first_frame() {
            outcome.kept.clear();
        }
        outcome
    }

    /// Whether the scene must start from frame 0, because a later frame could follow a null pointer.
    pub(crate) fn needs_first_frame(&self) -> bool {
        self.lost_pointers.is_some()
    }

    /// Tells of the buffers that start again, if any do.
    pub(crate) fn note(&self) -> Option<String> {
        const MOST_NAMED: usize = 8;
        if let Some(name) = &self.lost_pointers {
            return Some(format!(
                "the scene starts again from frame 0, because buffer `{name}` may hold pointers into the old \
                 code or memory, and no `once` step fills it"
            ));
        }
        let named = self.restarted.iter().take(MOST_NAMED);
        let mut parts: Vec<_> =
            named.map(|(name, reason)| format!("buffer `{name}` starts again, because {reason}")).collect();
        if self.restarted.len() > MOST_NAMED {
            parts.push(format!("so do {} more", self.restarted.len() - MOST_NAMED));
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// What one step fills belongs together: one buffer may hold indices into another, or the objects that it
/// points at. For each buffer that a `once` step writes along with one of `changed`, this gives that one's
/// name.
fn filled_with<'a>(
    blueprint: &Blueprint,
    changed: &HashMap<BufferId, &'a String>,
) -> HashMap<BufferId, &'a String> {
    let mut companions = HashMap::new();
    for step in blueprint.plan.setup_steps() {
        let written = Vec::from_iter(written_by(step));
        if let Some(&name) = written.iter().find_map(|buffer| changed.get(buffer)) {
            companions.extend(written.into_iter().map(|buffer| (buffer, name)));
        }
    }
    companions
}

/// Whether the scene must run from frame 0 once all its buffers have started again, because only an earlier
/// frame can have stored its pointers.
pub(crate) fn loses_pointers(blueprint: &Blueprint) -> bool {
    let usage = Usage::of(blueprint);
    let is_state = |it: &&SceneBuffer| !it.rewritten && !it.is_pointer_table;
    let mut state = blueprint.buffers.iter().filter(is_state);
    state.any(|buffer| usage.is_likely_to_have_pointers(buffer) && !is_filled_again(blueprint, buffer.id))
}

/// Why the same scene cannot keep its buffers when its sizes have changed, if it cannot. A size can reach the
/// kernels as a macro, and a buffer of another size is at another address.
pub(crate) fn obstacle_to_resizing(old: &Blueprint, new: &Blueprint) -> Option<String> {
    let pairs = || new.buffers.iter().filter_map(|after| Some((old.buffers.find(&after.name.value)?, after)));
    let is_the_pictures =
        |buffer: &SceneBuffer| buffer.name.value.starts_with('#') || buffer.name.value == "picture";
    let has_moved = pairs().any(|(before, after)| before.count != after.count && !is_the_pictures(after));
    if !has_moved && old.request == new.request {
        return None;
    }
    let (old_usage, new_usage) = (Usage::of(old), Usage::of(new));
    pairs().filter(|(_, after)| !after.rewritten).find_map(|(before, after)| {
        let name = &after.name.value;
        if has_other_layout((&old_usage, before), (&new_usage, after)) {
            return Some(format!("the layout of buffer `{name}` has changed"));
        }
        old_usage
            .may_have_pointers(before)
            .then(|| format!("buffer `{name}` may hold pointers to what has moved"))
    })
}
