//! Pseudo-terminals that pass a test's bytes through unchanged.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, OutputModes};

use crate::files::Service;

const LITERAL_NEXT: u8 = 0x16;
const END_OF_FILE: u8 = 0x04;
/// The most bytes that are typed as one line, which is well below the longest that Linux keeps.
const LINE_BYTES: usize = 1024;

pub struct Terminal {
    pub path: PathBuf,
    /// The program's end.
    pub device: File,
    pub controller: File,
}

impl Terminal {
    /// Has the settings that the model reports.
    pub fn open() -> io::Result<Self> {
        let controller =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        pty::unlockpt(&controller)?;
        let path = OsString::from_vec(pty::ptsname(&controller, Vec::new())?.into_bytes());
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(&path, flags, Mode::empty())?;

        let mut settings = termios::tcgetattr(&device)?;
        settings.input_modes = InputModes::empty();
        settings.output_modes = OutputModes::empty();
        settings.local_modes = LocalModes::ICANON | LocalModes::IEXTEN;
        termios::tcsetattr(&device, OptionalActions::Now, &settings)?;
        let window = termios::Winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        termios::tcsetwinsize(&device, window)?;
        Ok(Self {
            path: path.into(),
            device: device.into(),
            controller: controller.into(),
        })
    }

    /// Types each byte literally, and then the end of the file for as long as anyone reads.
    pub fn feed(self, bytes: &[u8]) -> Service {
        let mut keys = Vec::new();
        for line in bytes.chunks(LINE_BYTES) {
            keys.extend(line.iter().flat_map(|&byte| [LITERAL_NEXT, byte]));
            keys.push(END_OF_FILE);
        }
        Box::new(move || {
            let mut terminal = self;
            terminal.controller.write_all(&keys)?;
            loop {
                terminal.controller.write_all(&[END_OF_FILE])?;
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        })
    }
}
