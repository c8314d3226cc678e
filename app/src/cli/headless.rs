//! `capture` and `export`: runs with no display.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    arguments::Skips,
    outputs::{Export, Pictures},
    print, say,
};
use crate::{
    Error, Options, Picture, Result, Scene, Session,
    options::Turntable,
    output::{check_writable, sequence::Sequence, video::Video},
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

pub(super) fn capture(
    scene: &Scene,
    options: &Options,
    frames: Frames,
    (out, csv): (&Pictures, Option<&Path>),
) -> Result<()> {
    let mut run = Run::start(scene, options, frames, csv)?;
    match out {
        Pictures::Last(path) => {
            check_writable(path)?;
            run.reach_last(frames)?.capture()?.save_png(path)?;
            run.announce(path)?;
        }
        Pictures::Every(folder) => {
            // Wide enough that the names sort in order.
            let digits = (frames.count - 1).to_string().len().max(5);
            let path = |index| folder.join(format!("frame-{index:0digits$}.png"));
            check_writable(&path(0))?;
            let (mut sequence, mut index, progress) = (Sequence::default(), 0, run.progress.clone());
            let saved = |path: &Path| progress.suspend(|| print(path.display()));
            let ran = run.capture_all(frames, |picture| {
                index += 1;
                sequence.add(picture, path(index - 1), &saved)
            });
            ran.and(sequence.finish(&saved))?;
            let next = path(frames.count as usize);
            if next.exists() {
                run.progress.suspend(|| {
                    say(format_args!("note: {} and any after it are from an earlier run", next.display()))
                });
            }
        }
        Pictures::Video(path, format, rate) => {
            if frames.count == 1 {
                run.progress.suspend(|| say("note: the video has one frame; --frames N gives it more"));
            }
            let mut video = Video::start(path, *format, options.resolution, *rate)?;
            run.capture_all(frames, |picture| video.add(&picture))?;
            video.finish()?;
            run.announce(path)?;
        }
    }
    run.session.close()
}

pub(super) fn export(
    scene: &Scene,
    options: &Options,
    frames: Frames,
    kind: &Export,
    (path, csv): (&Path, Option<&Path>),
) -> Result<()> {
    let csv = if let Export::Csv = kind { Some(path) } else { csv };
    let mut run = Run::start(scene, options, frames, csv)?;
    if let Export::Buffer(name) = kind {
        run.session.buffer_named(name)?;
    }
    check_writable(path)?;
    let session = run.reach_last(frames)?;
    match kind {
        Export::Ply => session.export()?.save_ply(path)?,
        Export::Obj => session.export()?.save_obj(path)?,
        Export::Glb => session.export()?.save_glb(path)?,
        Export::Csv => session.step().and_then(|()| session.end_csv())?,
        Export::Buffer(name) => {
            // What post steps write is there only for a frame that is drawn.
            if session.blueprint.is_posted(name) { session.capture().map(drop) } else { session.step() }?;
            session.read_buffer(name)?.save_npy(path)?;
        }
    }
    run.announce(path)?;
    run.session.close()
}

struct Run {
    session: Session,
    /// It shows only on a terminal.
    progress: ProgressBar,
}

impl Run {
    fn start(scene: &Scene, options: &Options, frames: Frames, csv: Option<&Path>) -> Result<Self> {
        let mut session = Session::new(scene, options)?;
        csv.into_iter().try_for_each(|path| session.begin_csv(path))?;
        say(format_args!("{}: {}", scene.name(), session.description()));
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left")
            .expect("the template is valid");
        let progress =
            ProgressBar::new(frames.last() + 1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { session, progress })
    }

    /// Simulates frames until `frame` is the next.
    fn reach(&mut self, frame: u64) -> Result<&mut Session> {
        loop {
            self.progress.set_position(self.session.frame);
            if self.session.frame >= frame {
                return Ok(&mut self.session);
            }
            self.session.step()?;
        }
    }

    fn capture_all(&mut self, frames: Frames, take: impl FnMut(Picture) -> Result<()>) -> Result<()> {
        let wanted = |index| (index < frames.count).then(|| frames.start + index * frames.every);
        self.session.capture_each(wanted, |frame| self.progress.set_position(frame), take)
    }

    /// Runs frames until the last is the next. Post steps that keep state see the same pictures as in a video.
    fn reach_last(&mut self, frames: Frames) -> Result<&mut Session> {
        if self.session.blueprint.posts_keep_state() {
            frames
                .all()
                .filter(|&frame| frame < frames.last())
                .try_for_each(|frame| self.reach(frame)?.draw())?;
        }
        self.reach(frames.last())
    }

    fn announce(&self, path: &Path) -> Result<()> {
        self.progress.suspend(|| print(path.display()))
    }
}
