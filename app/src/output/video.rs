//! MP4 and GIF, made by piping pictures to ffmpeg.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use tempfile::NamedTempFile;

use super::{
    Picture,
    file::{failure, temporary_beside},
};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Mp4,
    Gif,
}

impl Format {
    /// A GIF counts in hundredths of a second, and viewers slow down one that asks for fewer than two.
    pub(crate) const FASTEST_GIF: f64 = 50.0;

    pub(crate) fn usual_rate(self) -> f64 {
        if self == Self::Gif { Self::FASTEST_GIF } else { 60.0 }
    }

    /// The codec is left to ffmpeg, which takes H.264 where it has it. Players need even sides, 4:2:0 and a named colour space.
    fn arguments(self) -> &'static str {
        match self {
            Self::Mp4 => {
                "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd+full_chroma_int,format=yuv420p \
                 -crf 16 -q:v 2 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -movflags +faststart -f mp4"
            }
            Self::Gif => {
                "-filter_complex split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=4 -f gif"
            }
        }
    }
}

/// A video that is being made. It gets its name only when it is whole.
pub(crate) struct Video {
    ffmpeg: Ffmpeg,
    temporary: NamedTempFile,
    path: PathBuf,
}

struct Ffmpeg {
    child: Child,
    /// A file, because a pipe that nobody reads would fill and stop it.
    log: File,
}

impl Video {
    pub(crate) fn start(path: &Path, format: Format, [width, height]: [u32; 2], rate: f64) -> Result<Self> {
        let prepare = || {
            let (temporary, log) = (temporary_beside(path)?, tempfile::tempfile()?);
            Ok((temporary, log.try_clone()?, log))
        };
        let (temporary, stderr, log) = prepare().map_err(|cause: io::Error| failure(path, &cause))?;
        // With the prefix, no name is taken for an option or a protocol.
        let mut target = OsString::from("file:");
        target.push(temporary.path());
        let program = env::var_os("CUGRAFT_FFMPEG").filter(|it| !it.is_empty()).unwrap_or("ffmpeg".into());
        let input = format!(
            "-y -loglevel error -f rawvideo -pixel_format rgb24 -video_size {width}x{height} -framerate {rate} -i pipe:0"
        );
        let child = Command::new(&program)
            .args(input.split(' ').chain(format.arguments().split(' ')))
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(stderr)
            .spawn()
            .map_err(|cause| {
                Error::new(format!("a video needs ffmpeg, and `{}` cannot be run: {cause}", program.display())).with_help(
                    "install it (on Debian and Ubuntu: apt install ffmpeg), set CUGRAFT_FFMPEG, or save PNG files with `--out FOLDER/`",
                )
            })?;
        Ok(Self { ffmpeg: Ffmpeg { child, log }, temporary, path: path.into() })
    }

    pub(crate) fn add(&mut self, picture: &Picture) -> Result<()> {
        match self.ffmpeg.child.stdin.as_mut().map(|pipe| pipe.write_all(picture.rgb())) {
            Some(Ok(())) => Ok(()),
            _ => self.ffmpeg.wait(&self.path, false),
        }
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.ffmpeg.wait(&self.path, true)?;
        self.temporary.persist(&self.path).map(drop).map_err(|cause| failure(&self.path, &cause.error))
    }
}

impl Ffmpeg {
    /// It has failed unless it has had every picture.
    fn wait(&mut self, path: &Path, has_all: bool) -> Result<()> {
        let status = self.child.wait().map_err(|cause| failure(path, &cause))?;
        if status.success() && has_all {
            return Ok(());
        }
        let mut log = Vec::new();
        _ = self.log.rewind().and_then(|()| (&self.log).take(2000).read_to_end(&mut log));
        let message = format!(
            "ffmpeg stopped before {} was whole ({status})\n{}",
            path.display(),
            String::from_utf8_lossy(&log)
        );
        Err(Error::new(message.trim_end()))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
