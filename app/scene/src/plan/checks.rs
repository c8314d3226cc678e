//! Checks that a plan uses each buffer in a way that its kind allows.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{BufferId, Step};

use crate::buffers::{Buffers, SceneBuffer};

/// Post steps run only for the frames that are drawn, so nothing that they make may reach the others.
pub(super) fn check_posted(buffers: &Buffers, setup: &[Step], frame: &[Step], post: &[Step]) -> Result<()> {
    let [in_setup, in_frames] = [setup, frame].map(|steps| first_users(steps, false));
    let post_writers = first_users(post, true);
    let is_state = |it: &&SceneBuffer| !it.name.value.starts_with('#') && !it.is_pointer_table;
    for SceneBuffer { id, name, .. } in buffers.iter().filter(is_state) {
        if name.value == "picture"
            && let Some(step) = in_setup.get(id).or(in_frames.get(id))
        {
            return Err(Error::scene(format!("`{}` uses `picture`, so it belongs in [[post]]", step.name())));
        }
        if let Some((post, step)) = post_writers.get(id).zip(in_frames.get(id)) {
            let post = post.name();
            let step = step.name();
            let buffer = &name.value;
            let message = format!("post step `{post}` may write `{buffer}`, which step `{step}` uses");
            return Err(Error::scene(message).at(&name.location).with_help(
                "post steps run only for drawn frames; take it by a const pointer there, or use \
                            another buffer",
            ));
        }
    }
    Ok(())
}

/// A `rewritten` buffer keeps nothing, so a plan that counts on its old contents is a mistake.
pub(super) fn check_rewritten(buffers: &Buffers, setup: &[Step], frame: &[Step]) -> Result<()> {
    let [in_setup, in_frames] = [setup, frame].map(|steps| first_users(steps, false));
    let writers = first_users(frame, true);
    for SceneBuffer { id, name, .. } in buffers.iter().filter(|buffer| buffer.rewritten) {
        let writes = |step: &Step| writers.get(id).is_some_and(|&writer| std::ptr::eq(writer, step));
        let problem = match (in_setup.get(id), in_frames.get(id)) {
            (Some(step), _) => format!("`{}` uses it in a `once` step", step.name()),
            (None, None) => "none of [[steps]] writes it".into(),
            (None, Some(first)) if !writes(first) => {
                format!("`{}` reads it before any step has written it", first.name())
            }
            (None, Some(first)) if !first.bodies().is_empty() => {
                format!("it is first written inside `{}`, which may not run", first.name())
            }
            (None, Some(_)) => continue,
        };
        return Err(Error::scene(format!(
            "buffer `{}` is marked as rewritten every frame, but {problem}",
            name.value
        ))
        .at(&name.location)
        .with_help("remove `rewritten`, and it keeps its contents from frame to frame"));
    }
    Ok(())
}

/// For each buffer, the first of `steps` that touches it, or with `only_writers` that may write it.
pub(crate) fn first_users(steps: &[Step], only_writers: bool) -> HashMap<BufferId, &Step> {
    let mut first = HashMap::new();
    for step in steps {
        for (buffer, _) in step.accesses().into_iter().filter(|&(_, writes)| writes || !only_writers) {
            first.entry(buffer).or_insert(step);
        }
    }
    first
}
