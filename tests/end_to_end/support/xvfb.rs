//! A virtual X display of the test's own, with a mouse, a keyboard and screenshots.

use std::{fs, path::Path, process::Command};

use cugraft_interop::vulkan::Instance;
use tempfile::TempDir;
use x11rb::{
    connection::Connection,
    protocol::{Event, xproto::*},
    wrapper::ConnectionExt as _,
};

use super::{
    image::Image,
    process::{Running, expect},
};

pub fn is_installed() -> bool {
    ["Xvfb", "xdotool"].iter().all(|program| Command::new(program).arg("-help").output().is_ok())
}

/// Lavapipe's number among the Vulkan devices.
pub fn lavapipe() -> Option<usize> {
    Instance::new(&[], false)
        .ok()?
        .adapters()
        .ok()?
        .iter()
        .position(|adapter| adapter.name.starts_with("llvmpipe"))
}

/// The variables that hide every Vulkan driver but lavapipe from a process.
pub fn only_lavapipe() -> [(&'static str, std::path::PathBuf); 2] {
    let mut drivers = fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|entry| entry.unwrap().path());
    let lavapipe = drivers.find(|path| path.to_string_lossy().contains("lvp_icd")).unwrap();
    ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|variable| (variable, lavapipe.clone()))
}

pub struct Xvfb {
    _server: Running,
    folder: TempDir,
    pub display: String,
}

impl Xvfb {
    pub fn start() -> Self {
        Self::of_size("1000x600")
    }

    pub fn of_size(size: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let arguments = format!("-displayfd 1 -nolisten tcp -noreset -nocursor -screen 0 {size}x24 -fbdir");
        let mut server = Running::start(Command::new("Xvfb").args(arguments.split(' ')).arg(folder.path()));
        server.wait_for("a display number", |server| server.stdout().ends_with('\n'));
        Self { display: format!(":{}", server.stdout().trim()), _server: server, folder }
    }

    /// Runs `xdotool` with these space-separated arguments.
    #[track_caller]
    pub fn input(&self, arguments: &str) -> String {
        expect(0, Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display)).stdout
    }

    /// Starts the command in a window, and gives that the keyboard. Returns the window's number too.
    #[track_caller]
    pub fn open(&self, command: &mut Command) -> (Running, u32) {
        let mut window = Running::start(command.env("DISPLAY", &self.display));
        window.hear("presenting through", 1);
        let number = self.input("search --sync --onlyvisible --name cugraft").trim().parse().unwrap();
        self.input(&format!("windowfocus --sync {number}"));
        (window, number)
    }

    /// Drops a file on a window, as a file manager does: by the XDND protocol.
    pub fn drop_file(&self, window: u32, path: &Path) {
        let (server, screen) = x11rb::connect(Some(&self.display)).unwrap();
        let (source, root) = (server.generate_id().unwrap(), server.setup().roots[screen].root);
        server
            .create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default())
            .unwrap();
        let atom = |name: &str| server.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let send = |name, [a, b, c, d]: [u32; 4]| {
            server
                .send_event(
                    false,
                    window,
                    EventMask::NO_EVENT,
                    ClientMessageEvent::new(32, window, atom(name), [source, a, b, c, d]),
                )
                .unwrap();
            server.flush().unwrap();
        };
        server.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        send("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0]);
        send("XdndPosition", [0, 500 << 16 | 200, x11rb::CURRENT_TIME, atom("XdndActionCopy")]);
        let escaped = path
            .as_os_str()
            .as_encoded_bytes()
            .iter()
            .map(|&byte| if byte == b'/' { "/".into() } else { format!("%{byte:02X}") });
        let address = format!("file://{}\r\n", String::from_iter(escaped));
        loop {
            match server.wait_for_event().unwrap() {
                Event::SelectionRequest(SelectionRequestEvent {
                    requestor,
                    selection,
                    target,
                    property,
                    time,
                    ..
                }) => {
                    server
                        .change_property8(PropMode::REPLACE, requestor, property, target, address.as_bytes())
                        .unwrap();
                    let response_type = SELECTION_NOTIFY_EVENT;
                    let answer = SelectionNotifyEvent {
                        response_type,
                        sequence: 0,
                        time,
                        requestor,
                        selection,
                        target,
                        property,
                    };
                    server.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
                    send("XdndDrop", [0; 4]);
                }
                Event::ClientMessage(message) if message.type_ == atom("XdndFinished") => return,
                _ => {}
            }
        }
    }

    /// Whether the screen has this picture at its top left.
    pub fn shows(&self, wanted: &Image) -> bool {
        self.screenshot().crop(0..wanted.width, 0..wanted.height()) == *wanted
    }

    /// Xvfb keeps its screen in an XWD file: a big-endian header, a colour table, then BGRX pixels.
    pub fn screenshot(&self) -> Image {
        let file = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
        let (header, width, colours) = (field(0), field(4), field(19));
        let pixels = file[header + 12 * colours..]
            .as_chunks()
            .0
            .iter()
            .map(|&[blue, green, red, _]| [red, green, blue]);
        Image { width, pixels: pixels.collect() }
    }
}
