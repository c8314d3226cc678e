//! `capture` and `export`: runs with no display.

use std::{path::Path, time::Duration};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Picture, check_writable, frame_folder::FrameFolder, sequence::Sequence, video::Video};
use cugraft_scene::{Blueprint, Scene};
use cugraft_session::{CaptureOptions, LogPaths, Options, Session, SessionInternals, Turntable};
use cugraft_viewer::OverlayCapture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    arguments::{PixelArrays, Skips},
    outputs::{ExportKind, Pictures},
};
use crate::{
    console,
    supervisor::{check_interruption, supervise},
};

/// Expressions take a frame's number as a double, which is exact below this.
const MAX_FRAME: u64 = 1 << 53;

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
        if every.saturating_mul(count).saturating_add(start) >= MAX_FRAME {
            return Err(Error::input("--start, --every and --frames make more frames than could ever run"));
        }
        Ok(Self { start, every, count })
    }

    pub(super) fn turntable(self) -> Turntable {
        Turntable { start: self.start, frames: self.every * self.count }
    }

    fn nth(self, index: u64) -> Option<u64> {
        (index < self.count).then(|| self.start + index * self.every)
    }

    fn last(self) -> u64 {
        self.start + (self.count - 1) * self.every
    }

    fn only_last(self) -> Self {
        Self { start: self.last(), count: 1, ..self }
    }
}

pub(super) struct HeadlessRun {
    session: Session,
    frames: Frames,
    /// It shows only on a terminal.
    progress: ProgressBar,
}

impl HeadlessRun {
    pub(super) fn start(
        scene: &Scene,
        options: &Options,
        frames: Frames,
        logs: &LogPaths,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let mut session = Session::new(scene, options)?;
        supervise(&session, timeout);
        session.begin_logs(logs)?;
        console::log_devices(&session);
        console::log_notes(&mut session);
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left")
            .expect("the template is valid");
        let progress =
            ProgressBar::new(frames.last() + 1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { session, frames, progress })
    }

    /// Does `job`, and tears down. The logs of a job that fails get the frames that were still on their way.
    pub(super) fn complete(mut self, job: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let done = job(&mut self).and_then(|()| self.session.finish());
        let done = done.inspect_err(|_| self.session.frames_mut().salvage_logs());
        self.progress.suspend(|| console::log_notes(&mut self.session));
        done?;
        self.session.close()
    }

    pub(super) fn capture(&mut self, out: &Pictures, with_overlay: bool, arrays: &PixelArrays) -> Result<()> {
        match out {
            Pictures::Last(path) if arrays.by_flag().iter().any(|(_, path)| path.is_some()) => {
                self.capture_with_arrays(path, arrays)
            }
            Pictures::Last(path) => self.capture_last(path, with_overlay),
            Pictures::Every(folder) => self.capture_folder(folder, with_overlay),
            Pictures::Video { path, fps } => self.capture_video(path, *fps, with_overlay),
        }
    }

    fn capture_last(&mut self, path: &Path, with_overlay: bool) -> Result<()> {
        self.check_writable(path)?;
        if with_overlay {
            self.capture_with_overlay(self.frames.only_last(), |picture| picture.save(path))?;
        } else {
            self.run_to_last()?;
            self.session.capture()?.save(path)?;
        }
        self.print_path(path)
    }

    fn capture_with_arrays(&mut self, path: &Path, arrays: &PixelArrays) -> Result<()> {
        let paths = arrays.by_flag().map(|(_, path)| path);
        paths.into_iter().flatten().chain([path]).try_for_each(|path| self.check_writable(path))?;
        self.run_to_last()?;
        let [depth, normals, ids] = paths.map(|path| path.is_some());
        let picture = self
            .session
            .capture_on_device(&CaptureOptions::default().depth(depth).normals(normals).ids(ids))?;
        self.session.wait()?;
        picture.to_host()?.save(path)?;
        self.print_path(path)?;
        for (array, path) in [picture.depth(), picture.normals(), picture.ids()].into_iter().zip(paths) {
            let Some((array, path)) = array.zip(path) else { continue };
            array.read()?.save_npy(path)?;
            self.print_path(path)?;
        }
        Ok(())
    }

    fn capture_folder(&mut self, folder: &Path, with_overlay: bool) -> Result<()> {
        let folder = FrameFolder::open(folder, self.frames.count, &self.session.frames().input_files())?;
        let progress = self.progress.clone();
        // Files that replace an earlier run's get their names only at the end.
        let on_saved = |path: &Path| {
            if folder.is_replacing() { Ok(()) } else { progress.suspend(|| console::print(path.display())) }
        };
        let mut sequence = Sequence::default();
        let mut count = 0;
        let captured = self.capture_all(with_overlay, |picture| {
            count += 1;
            sequence.add(picture, folder.path(count - 1), &on_saved)
        });
        captured.and(sequence.finish(&on_saved))?;
        folder.finish()?.iter().try_for_each(|path| self.print_path(path))
    }

    fn capture_video(&mut self, path: &Path, fps: f64, with_overlay: bool) -> Result<()> {
        if self.frames.count == 1 {
            self.progress.suspend(|| console::log_note("the video has one frame; --frames N gives it more"));
        }
        self.check_writable(path)?;
        let video = Video::new(path, self.session.frames().size(), Some(fps))?;
        self.capture_all(with_overlay, |picture| video.add(&picture))?;
        video.finish()?;
        self.print_path(path)
    }

    fn capture_all(&mut self, with_overlay: bool, take: impl FnMut(Picture) -> Result<()>) -> Result<()> {
        if with_overlay {
            return self.capture_with_overlay(self.frames, take);
        }
        let on_reached = |frame| {
            self.progress.set_position(frame);
            check_interruption()
        };
        self.session.capture_each(|index| self.frames.nth(index), on_reached, take)
    }

    fn capture_with_overlay(
        &mut self,
        frames: Frames,
        mut take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        let mut overlay = OverlayCapture::new(&mut self.session);
        for frame in 0..=frames.last() {
            check_interruption()?;
            if frame >= frames.start && (frame - frames.start).is_multiple_of(frames.every) {
                take(overlay.capture(&mut self.session, frame == frames.last())?)?;
            } else {
                overlay.skip(&mut self.session)?;
            }
            self.progress.set_position(frame + 1);
        }
        Ok(())
    }

    pub(super) fn export(&mut self, kind: &ExportKind, path: &Path) -> Result<()> {
        if let (ExportKind::Buffer(name), Some(blueprint)) = (kind, self.blueprint()) {
            blueprint.buffers.own(name)?;
        }
        self.check_writable(path)?;
        self.run_to_last()?;
        match kind {
            ExportKind::Ply => self.session.export()?.save_ply(path)?,
            ExportKind::Obj => self.session.export()?.save_obj(path)?,
            ExportKind::Glb => self.session.export()?.save_glb(path)?,
            ExportKind::Csv => {
                self.session.step()?;
                self.session.end_logs()?;
            }
            ExportKind::Buffer(name) => {
                // What post steps write is there only for a frame that is drawn.
                if self.blueprint().is_some_and(|blueprint| blueprint.is_posted(name)) {
                    self.session.capture()?;
                } else {
                    self.session.step()?;
                }
                self.session.export_buffer(name)?.save_npy(path)?;
            }
        }
        self.print_path(path)
    }

    /// Runs frames until the last is the next. Post steps that keep state see the same pictures as in a
    /// video.
    fn run_to_last(&mut self) -> Result<()> {
        let frames = self.frames;
        if self.blueprint().is_some_and(Blueprint::posts_keep_state) {
            for frame in (0..frames.count - 1).filter_map(|index| frames.nth(index)) {
                check_interruption()?;
                self.run_to(frame)?;
                self.session.draw()?;
            }
        }
        self.run_to(frames.last())
    }

    /// Simulates frames until `frame` is the next.
    fn run_to(&mut self, frame: u64) -> Result<()> {
        loop {
            self.progress.set_position(self.session.frame());
            if self.session.frame() >= frame {
                return Ok(());
            }
            check_interruption()?;
            self.session.step()?;
        }
    }

    fn blueprint(&self) -> Option<&Blueprint> {
        self.session.frames().simulation.as_ref().map(|simulation| &simulation.blueprint)
    }

    fn check_writable(&self, path: &Path) -> Result<()> {
        check_writable(path, &self.session.frames().input_files())
    }

    fn print_path(&self, path: &Path) -> Result<()> {
        self.progress.suspend(|| console::print(path.display()))
    }
}
