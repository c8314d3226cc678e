//! Post-processing: steps that work on the picture that Vulkan drew, and give it another back.

use super::{BufferId, Plan, Sharing, Step};
use crate::{Error, Result};

/// Which of a plan's steps a frame runs. Each choice is one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parts {
    /// The frame's steps.
    Steps,
    /// The post steps, on the picture sent last.
    Post,
    /// The post steps, and then the frame's.
    Both,
    /// No step, as for [`Ring::launch_again`](crate::Ring::launch_again).
    Nothing,
}

impl Parts {
    /// In the order of their numbers.
    pub(crate) const ALL: [Self; 4] = [Self::Steps, Self::Post, Self::Both, Self::Nothing];

    pub(crate) fn has_steps(self) -> bool {
        matches!(self, Self::Steps | Self::Both)
    }

    pub(crate) fn has_post(self) -> bool {
        matches!(self, Self::Post | Self::Both)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pictures {
    pub(crate) size: [u32; 2],
    pub(crate) rendered: BufferId,
    pub(crate) processed: BufferId,
}

impl Plan {
    /// Makes two private buffers the way in and out for post steps. Both hold `size` pixels, row by row
    /// from the top. `rendered` gets what [`Frame::send_picture`](crate::Frame::send_picture) sends, as four
    /// half floats each. [`Frame::receive_picture`](crate::Frame::receive_picture) takes `processed`, as four
    /// bytes each.
    pub fn set_pictures(&mut self, size: [u32; 2], rendered: BufferId, processed: BufferId) {
        self.pictures = Some(Pictures { size, rendered, processed });
    }

    /// Adds a step that works on a picture. It may use only private buffers.
    pub fn add_post_step(&mut self, step: Step) {
        self.post.push(step);
    }

    /// The steps that work on a picture.
    pub fn post_steps(&self) -> &[Step] {
        &self.post
    }

    /// The steps of `parts`, in order. The frame's steps wait for the post steps: a long kernel that starts
    /// beside those has its blocks packed onto the few multiprocessors that are free, and can then take three
    /// times as long.
    #[doc(hidden)]
    pub fn steps_of(&self, parts: Parts) -> Vec<Step> {
        match parts {
            Parts::Steps => self.steps.clone(),
            Parts::Post => self.post.clone(),
            // The snapshots are taken again, since other code may have written their buffers.
            Parts::Nothing => self.steps[self.steps.len() - self.snapshot_steps..].to_vec(),
            Parts::Both => {
                let mut post = self.post.clone();
                let last = post.pop().map(|step| step.exclusive(true));
                post.into_iter().chain(last).chain(self.steps.clone()).collect()
            }
        }
    }

    pub(super) fn check_post(&self) -> Result<()> {
        let Some(Pictures { size: [width, height], rendered, processed }) = self.pictures else {
            return match self.post.first() {
                Some(step) => Err(Error::invalid(format!(
                    "`{}` is a post step, but the plan has no pictures",
                    step.name
                ))),
                None => Ok(()),
            };
        };
        for (buffer, pixel_bytes) in [(rendered, 8), (processed, 4)] {
            let bytes = (u64::from(width) * u64::from(height)).saturating_mul(pixel_bytes);
            if !self
                .buffers
                .get(buffer.0)
                .is_some_and(|it| it.bytes == bytes && it.sharing == Sharing::Private)
            {
                return Err(Error::invalid(format!(
                    "a picture of {width}×{height} pixels needs a private buffer of {bytes} bytes"
                )));
            }
        }
        let refuse = |steps: &[Step], is_wrong: &dyn Fn(BufferId) -> bool, why: &str| {
            let wrong =
                |step: &Step| step.accesses().into_iter().map(|it| it.0).find(|&buffer| is_wrong(buffer));
            steps.iter().find_map(|step| Some((step, wrong(step)?))).map_or(Ok(()), |(step, buffer)| {
                Err(Error::invalid(format!(
                    "step `{}` uses buffer `{}`, {why}",
                    step.name, self.buffers[buffer.0].name
                )))
            })
        };
        let is_picture = |buffer| buffer == rendered || buffer == processed;
        refuse(&self.setup, &is_picture, "which only post steps may")?;
        refuse(&self.steps, &is_picture, "which only post steps may")?;
        refuse(
            &self.post,
            &|it| self.buffers[it.0].sharing != Sharing::Private,
            "but a post step may use nothing that is drawn",
        )
    }
}
