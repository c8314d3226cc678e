//! `capture` and `export`: runs with no display.

use std::{path::Path, time::Duration};

use cugraft_formats::{check_writable, frame_folder::FrameFolder, sequence::Sequence, video::Video};
use cugraft_session::{LogPaths, SessionInternals, Turntable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    arguments::Skips,
    introduce,
    outputs::{Export, Pictures},
    overlaid::Overlaid,
    print, say, say_notes,
};
use crate::{
    Error, Options, Picture, Result, Scene, Session,
    internals::WithScene,
    supervisor::{interruption, supervise},
};

/// The frames that are taken: `count` of them, `every` apart, from `start` on.
#[derive(Clone, Copy)]
pub(super) struct Frames {
    start: u64,
    every: u64,
    count: u64,
}

impl Frames {
    pub(super) fn new(&Skips { start, every }: &Skips, count: Option<u64>) -> Result<Self> {
        let count = count.unwrap_or(1);
        match every
            .checked_mul(count)
            .and_then(|span| span.checked_add(start))
            .is_some_and(|end| end < 1 << 53)
        {
            true => Ok(Self { start, every, count }),
            false => Err(Error::new("--start, --every and --frames make more frames than could ever run")),
        }
    }

    pub(super) fn turntable(self) -> Turntable {
        Turntable { start: self.start, frames: self.every * self.count }
    }

    fn all(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.start + index * self.every)
    }

    fn last(self) -> u64 {
        self.start + (self.count - 1) * self.every
    }
}

pub(super) struct Run {
    session: Session,
    frames: Frames,
    /// It shows only on a terminal.
    progress: ProgressBar,
}

impl Run {
    pub(super) fn start(
        scene: &Scene,
        options: &Options,
        (frames, logs): (Frames, &LogPaths),
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let mut session = Session::new(scene, options)?;
        supervise(&session, timeout);
        session.begin_logs(logs)?;
        introduce(&session);
        say_notes(&mut session);
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left")
            .expect("the template is valid");
        let progress =
            ProgressBar::new(frames.last() + 1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { session, frames, progress })
    }

    pub(super) fn capture(&mut self, out: &Pictures, with_overlay: bool) -> Result<()> {
        let (frames, mut overlaid) = (self.frames, with_overlay.then(|| Overlaid::new(&mut self.session)));
        let inputs = self.session.frames().input_files();
        match out {
            Pictures::Last(path) => {
                check_writable(path, &inputs)?;
                match &mut overlaid {
                    Some(overlaid) => self.capture_overlaid(
                        overlaid,
                        |frame| frame == frames.last(),
                        |picture| picture.save_png(path),
                    ),
                    None => self.reach_last()?.capture()?.save_png(path),
                }?;
                self.announce(path)?;
            }
            Pictures::Every(folder) => {
                let folder = FrameFolder::open(folder, frames.count, &inputs)?;
                let (mut sequence, mut index, progress) = (Sequence::default(), 0, self.progress.clone());
                let saved = |path: &Path| {
                    if folder.is_replacing() { Ok(()) } else { progress.suspend(|| print(path.display())) }
                };
                let ran = self.capture_all(overlaid, |picture| {
                    index += 1;
                    sequence.add(picture, folder.path(index - 1), &saved)
                });
                ran.and(sequence.finish(&saved))?;
                folder.finish()?.iter().try_for_each(|path| self.announce(path))?;
            }
            Pictures::Video(path, rate) => {
                if frames.count == 1 {
                    self.progress.suspend(|| say("note: the video has one frame; --frames N gives it more"));
                }
                check_writable(path, &inputs)?;
                let video = Video::new(path, self.session.frames().size(), Some(*rate))?;
                self.capture_all(overlaid, |picture| video.add(&picture))?;
                video.finish()?;
                self.announce(path)?;
            }
        }
        Ok(())
    }

    pub(super) fn export(&mut self, kind: &Export, path: &Path) -> Result<()> {
        if let Export::Buffer(name) = kind {
            self.session.simulation().blueprint.buffers.own(name)?;
        }
        check_writable(path, &self.session.frames().input_files())?;
        let session = self.reach_last()?;
        match kind {
            Export::Ply => session.export()?.save_ply(path)?,
            Export::Obj => session.export()?.save_obj(path)?,
            Export::Glb => session.export()?.save_glb(path)?,
            Export::Csv => session.step().and_then(|()| session.end_logs())?,
            Export::Buffer(name) => {
                // What post steps write is there only for a frame that is drawn.
                if session.simulation().blueprint.is_posted(name) {
                    session.capture().map(drop)
                } else {
                    session.step()
                }?;
                session.read_buffer(name)?.save_npy(path)?;
            }
        }
        self.announce(path)
    }

    /// Does `job`, and tears down. The logs of a job that fails get the frames that were still on their way.
    pub(super) fn carry_out(mut self, job: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let done = job(&mut self).inspect_err(|_| self.session.frames_mut().salvage_logs());
        self.progress.suspend(|| say_notes(&mut self.session));
        done?;
        self.session.close()
    }

    /// Simulates frames until `frame` is the next.
    fn reach(&mut self, frame: u64) -> Result<&mut Session> {
        loop {
            self.progress.set_position(self.session.frame());
            if self.session.frame() >= frame {
                return Ok(&mut self.session);
            }
            interruption()?;
            self.session.step()?;
        }
    }

    fn capture_all(
        &mut self,
        overlaid: Option<Overlaid>,
        take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        let Frames { start, every, count } = self.frames;
        if let Some(mut overlaid) = overlaid {
            return self.capture_overlaid(
                &mut overlaid,
                |frame| frame >= start && (frame - start) % every == 0,
                take,
            );
        }
        let reached = |frame| {
            self.progress.set_position(frame);
            interruption()
        };
        self.session.capture_each(|index| (index < count).then(|| start + index * every), reached, take)
    }

    fn capture_overlaid(
        &mut self,
        overlaid: &mut Overlaid,
        is_wanted: impl Fn(u64) -> bool,
        mut take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        for frame in 0..=self.frames.last() {
            interruption()?;
            overlaid.next(&mut self.session, is_wanted(frame))?.into_iter().try_for_each(&mut take)?;
            self.progress.set_position(frame + 1);
        }
        Ok(())
    }

    /// Runs frames until the last is the next. Post steps that keep state see the same pictures as in a video.
    fn reach_last(&mut self) -> Result<&mut Session> {
        let frames = self.frames;
        if self.session.simulation().blueprint.posts_keep_state() {
            frames
                .all()
                .filter(|&frame| frame < frames.last())
                .try_for_each(|frame| interruption().and_then(|()| self.reach(frame)?.draw()))?;
        }
        self.reach(frames.last())
    }

    fn announce(&self, path: &Path) -> Result<()> {
        self.progress.suspend(|| print(path.display()))
    }
}
