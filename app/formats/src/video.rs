//! MP4 and GIF, made by piping pictures to ffmpeg.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Read, Seek, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::home;

use crate::{
    file::{Draft, failure},
    input_files::InputFiles,
    picture::Picture,
    unfinished::Unfinished,
};

/// A kind of video file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// H.264, where ffmpeg has it.
    Mp4,
    /// With one palette for all its pictures.
    Gif,
}

impl Format {
    /// The fewest pictures a second.
    pub const SLOWEST: f64 = 0.01;
    /// The most.
    pub const FASTEST: f64 = 1000.0;

    /// The one that a file's name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "mp4" => Some(Self::Mp4),
            "gif" => Some(Self::Gif),
            _ => None,
        }
    }

    /// The pictures a second: those wanted, if it can have them, or else the usual.
    pub fn rate(self, wanted: Option<f64>) -> Result<f64> {
        let (name, usual, fastest) = match self {
            Self::Mp4 => ("an MP4", 60.0, Self::FASTEST),
            // It counts in hundredths of a second, and viewers slow down one that asks for fewer than two.
            Self::Gif => ("a GIF", 50.0, 50.0),
        };
        match wanted.unwrap_or(usual) {
            rate if (Self::SLOWEST..=fastest).contains(&rate) => Ok(rate),
            rate => Err(Error::input(format!(
                "{name} has {} to {fastest} pictures a second, not {rate}",
                Self::SLOWEST
            ))),
        }
    }

    /// The codec is left to ffmpeg, which takes H.264 where it has it. Players need even sides, 4:2:0 and a
    /// named colour space. Newer versions of ffmpeg take the colour tags from the filter, and older ones from
    /// the options.
    fn arguments(self) -> &'static str {
        match self {
            Self::Mp4 => {
                "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,\
                 scale=out_color_matrix=bt709:flags=accurate_rnd+full_chroma_int,format=yuv420p,\
                 setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 \
                 -crf 16 -q:v 2 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
                 -movflags +faststart -f mp4"
            }
            Self::Gif => {
                "-filter_complex split[a][b];[a]palettegen[p];\
                 [b][p]paletteuse=dither=bayer:bayer_scale=4 -f gif"
            }
        }
    }
}

/// A video that ffmpeg is making. It gets its name only when it is [finished](Self::finish). If it is
/// dropped before that, it gets one such as `x.partial.mp4`.
pub struct Video {
    ffmpeg: Unfinished<Ffmpeg>,
    size: [u32; 2],
}

struct Ffmpeg {
    child: Child,
    /// A file, because a pipe that nobody reads would fill and stop it.
    log: File,
    /// `None` once ffmpeg has ended.
    draft: Option<Draft>,
    has_pictures: bool,
    /// Those of the last picture, which the file has been checked against.
    inputs: InputFiles,
}

impl Video {
    /// Starts an `.mp4` or a `.gif` file of pictures of this size. Without `fps` it has 60 a second, or 50
    /// in a GIF.
    pub fn new(path: impl AsRef<Path>, size: [u32; 2], fps: Option<f64>) -> Result<Self> {
        let path = path.as_ref();
        let format = Format::of(path).ok_or_else(|| {
            Error::input(format!("a video's name ends in .mp4 or .gif, and {} does not", path.display()))
        })?;
        let rate = format.rate(fps)?;
        let [width, height] = size;
        let draft = Draft::new(path, &InputFiles::default())?;
        let logs = tempfile::tempfile().and_then(|log| Ok((log.try_clone()?, log)));
        let (stderr, log) = logs.map_err(|cause| failure(&env::temp_dir(), cause))?;
        // With the prefix, no name is taken for an option or a protocol.
        let mut target = OsString::from("file:");
        target.push(draft.file.path());
        let program = env::var_os("CUGRAFT_FFMPEG").filter(|it| !it.is_empty()).unwrap_or("ffmpeg".into());
        let input = format!(
            "-y -loglevel error -f rawvideo -pixel_format rgb24 -video_size {width}x{height} \
             -framerate {rate} -i pipe:0"
        );
        let child = Command::new(home::expand(&program))
            .args(input.split(' ').chain(format.arguments().split(' ')))
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(stderr)
            // Ctrl-C then leaves it to finish the frames that it has.
            .process_group(0)
            .spawn()
            .map_err(|cause| cannot_run(&program, cause))?;
        let ffmpeg =
            Ffmpeg { child, log, draft: Some(draft), has_pictures: false, inputs: InputFiles::default() };
        Ok(Self { ffmpeg: Unfinished::new(ffmpeg), size })
    }

    /// Adds the next picture.
    pub fn add(&self, picture: &Picture) -> Result<()> {
        let [width, height] = self.size;
        if [picture.width(), picture.height()] != self.size {
            let given = format!("{}×{}", picture.width(), picture.height());
            return Err(Error::input(format!("the video is {width}×{height}, and this picture is {given}")));
        }
        self.ffmpeg.with(|ffmpeg| {
            if let Some(draft) = &ffmpeg.draft
                && !ffmpeg.inputs.is_shared_with(&picture.inputs)
            {
                draft.protect(&picture.inputs)?;
                ffmpeg.inputs = picture.inputs.clone();
            }
            ffmpeg.has_pictures = true;
            match ffmpeg.child.stdin.as_mut().map(|pipe| pipe.write_all(picture.rgb())) {
                Some(Ok(())) => Ok(()),
                _ => ffmpeg.wait(false).map(drop),
            }
        })
    }

    /// Waits for ffmpeg, and gives the file its name.
    pub fn finish(self) -> Result<()> {
        self.ffmpeg.with(|ffmpeg| ffmpeg.wait(true)?.map_or(Ok(()), Draft::finish))
    }
}

fn cannot_run(program: &OsStr, cause: io::Error) -> Error {
    let help = "install it (on Debian and Ubuntu: apt install ffmpeg), set CUGRAFT_FFMPEG, or save PNG files \
                with `--out FOLDER/`";
    let error = Error::system(format!("a video needs ffmpeg, and `{}` cannot be run", program.display()));
    error.caused_by(cause).with_help(help)
}

impl Ffmpeg {
    /// It has failed unless it has taken every picture.
    fn wait(&mut self, took_all: bool) -> Result<Option<Draft>> {
        let Some(draft) = self.draft.take() else { return Ok(None) };
        let status = self.child.wait().map_err(|cause| failure(&draft.path, cause))?;
        let mut log = Vec::new();
        _ = self.log.rewind().and_then(|()| (&self.log).take(2000).read_to_end(&mut log));
        // ffmpeg 5 ends with status 0 if the disk fills as it writes the last of a file, but it says so.
        if status.success() && took_all && !String::from_utf8_lossy(&log).contains("Error ") {
            return Ok(Some(draft));
        }
        let message = format!(
            "ffmpeg stopped before {} was whole ({status})\n{}",
            draft.path.display(),
            String::from_utf8_lossy(&log)
        );
        Err(Error::file(message.trim_end()))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        if !self.has_pictures {
            _ = self.child.kill();
        }
        if let Ok(Some(draft)) = self.wait(self.has_pictures) {
            draft.keep_as_partial("frames");
        }
    }
}
