//! A session, and what shows its frames: a window, pages or nothing.

use std::{
    thread,
    time::{Duration, Instant},
};

use cugraft::{Address, Options, Result, Serving, Session, Widgets, Window};

/// Where frames go.
pub(crate) enum Destination {
    Window,
    Browser(Address),
    Nowhere,
}

pub(crate) enum Presenter {
    Window(Box<Window>),
    Browser {
        // First, because its thread draws copies that are in the session's memory.
        serving: Box<Serving>,
        session: Box<Session>,
        /// The least time between frames.
        interval: Duration,
        next_frame_due: Instant,
    },
    Headless(Box<Session>),
}

/// A presenter that has just been opened.
pub(crate) struct Opened {
    pub(crate) presenter: Presenter,
    pub(crate) widgets: Widgets,
    pub(crate) url: Option<String>,
    /// Lines for the log.
    pub(crate) advice: Vec<String>,
}

impl Presenter {
    /// With no `fps` a window has 60 frames a second, and a page no limit. A page's thread calls `ask_for_snapshot`.
    pub(crate) fn open(
        destination: Destination,
        options: Options,
        fps: Option<f64>,
        ask_for_snapshot: impl Fn() + Send + 'static,
    ) -> Result<Opened> {
        let plain = |presenter, widgets| Opened { presenter, widgets, url: None, advice: Vec::new() };
        match destination {
            Destination::Nowhere => {
                Ok(plain(Self::Headless(Session::empty(&options)?.into()), Widgets::default()))
            }
            Destination::Window => {
                let limit = fps.filter(|fps| fps.is_finite());
                let mut window = Window::empty(&limit.into_iter().fold(options, Options::fps))?;
                window.set_flat_out(fps == Some(f64::INFINITY));
                let widgets = window.widgets();
                Ok(plain(Self::Window(window.into()), widgets))
            }
            Destination::Browser(address) => {
                let session = Box::new(Session::empty(&options)?);
                let widgets = Widgets::default();
                let mut serving = Box::new(Serving::start(&session, widgets.clone(), ask_for_snapshot)?);
                let server = serving.listen(&address)?;
                let url = server.url();
                let warning = server.warning().map(|warning| format!("warning: {warning}"));
                let advice =
                    [format!("open {url}")].into_iter().chain(server.forwarding()).chain(warning).collect();
                let interval = fps.map_or(Duration::ZERO, |fps| Duration::from_secs_f64(fps.recip()));
                let presenter = Self::Browser { serving, session, interval, next_frame_due: Instant::now() };
                Ok(Opened { presenter, widgets, url: Some(url), advice })
            }
        }
    }

    pub(crate) fn session(&mut self) -> &mut Session {
        match self {
            Self::Window(window) => window.session(),
            Self::Browser { session, .. } | Self::Headless(session) => session,
        }
    }

    /// Runs the next frame. `false` means that the user has closed the viewer, and no frame has run.
    pub(crate) fn draw(&mut self) -> Result<bool> {
        match self {
            Self::Window(window) => window.draw(),
            Self::Browser { serving, session, interval, next_frame_due } => {
                let now = Instant::now();
                thread::sleep(next_frame_due.saturating_duration_since(now));
                *next_frame_due = now.max(*next_frame_due) + *interval;
                serving.give_frame(session)
            }
            Self::Headless(session) => session.draw().map(|()| true),
        }
    }

    /// Gives pages the world as it stands.
    pub(crate) fn take_snapshot(&mut self) {
        if let Self::Browser { serving, session, .. } = self {
            serving.between_frames(session);
        }
    }

    /// Undoes the user's moves of the camera.
    pub(crate) fn reset_view(&mut self) {
        self.session().reset_view();
        if let Self::Browser { serving, .. } = self {
            serving.reset_view();
        }
    }

    /// Closes the window or the server.
    pub(crate) fn into_session(self) -> Result<Session> {
        match self {
            Self::Window(window) => window.into_session(),
            Self::Browser { session, .. } | Self::Headless(session) => Ok(*session),
        }
    }
}
