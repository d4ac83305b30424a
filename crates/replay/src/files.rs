//! Makes a test's named files, of whichever kind their status asks for.

use std::fs::{self, File, FileTimes, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use klee_support::posix::{FileInput, FileKind, FileStatus};
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps};

use crate::log::note;
use crate::terminal::Terminal;

/// Work that keeps a pipe or terminal going, to be run on a thread while the program does.
pub type Service = Box<dyn FnOnce() -> io::Result<()> + Send>;

/// What every pipe can hold before its writer has to wait.
const PIPE_CAPACITY: usize = 4096;
const REOPENING_PERIOD: Duration = Duration::from_millis(2);

pub fn create(path: &Path, file: &FileInput) -> Result<Option<Service>> {
    let created = match file.status.kind {
        FileKind::Regular => return create_regular(path, file).map(|_| None),
        FileKind::Link => {
            let target = path.with_extension("lnk");
            create_regular(&target, file)?;
            symlink(target.file_name().unwrap_or_default(), path).map(|()| None)
        }
        FileKind::Directory => create_directory(path, &file.status).map(|_| None),
        FileKind::Socket => create_special(path, FileType::Socket, &file.status).map(|()| None),
        FileKind::Pipe => create_pipe(path, file).map(Some),
        FileKind::Terminal => create_terminal(path, file).map(Some),
    };
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// The file, opened before it got its permissions.
pub struct Regular {
    pub reader: File,
    pub writer: File,
}

pub fn create_regular(path: &Path, file: &FileInput) -> Result<Regular> {
    let (name, length) = (path.display(), file.bytes.len());
    note(format_args!("Creating file {name} of length {length}"));
    let create = || {
        fs::write(path, &file.bytes)?;
        let reader = File::open(path)?;
        let writer = File::options().write(true).open(path)?;
        set_status(&writer, &file.status)?;
        io::Result::Ok(Regular { reader, writer })
    };
    create().with_context(|| format!("cannot create {name}"))
}

pub fn create_directory(path: &Path, status: &FileStatus) -> io::Result<File> {
    fs::create_dir(path)?;
    let directory = File::open(path)?;
    set_status(&directory, status)?;
    Ok(directory)
}

fn set_status(file: &File, status: &FileStatus) -> io::Result<()> {
    let time = |seconds: u32| UNIX_EPOCH + Duration::from_secs(seconds.into());
    let times = FileTimes::new().set_accessed(time(status.accessed));
    file.set_times(times.set_modified(time(status.modified)))?;
    file.set_permissions(Permissions::from_mode(status.permissions))
}

fn create_special(path: &Path, file_type: FileType, status: &FileStatus) -> io::Result<()> {
    rustix::fs::mknodat(CWD, path, file_type, Mode::empty(), 0)?;
    set_special_status(path, status)
}

fn set_special_status(path: &Path, status: &FileStatus) -> io::Result<()> {
    let time = |seconds: u32| Timespec {
        tv_sec: seconds.into(),
        tv_nsec: 0,
    };
    let times = Timestamps {
        last_access: time(status.accessed),
        last_modification: time(status.modified),
    };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?;
    fs::set_permissions(path, Permissions::from_mode(status.permissions))
}

/// Writes what surely fits now, so that it is there when the program starts, and the rest later.
pub fn feed(mut writer: File, bytes: &[u8]) -> io::Result<Service> {
    let (first, rest) = bytes.split_at(bytes.len().min(PIPE_CAPACITY));
    writer.write_all(first)?;
    let rest = rest.to_vec();
    Ok(Box::new(move || writer.write_all(&rest)))
}

fn create_pipe(path: &Path, file: &FileInput) -> io::Result<Service> {
    create_special(path, FileType::Fifo, &file.status)?;
    // This reader keeps the bytes in the pipe, and lets the program open it for writing.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let holder = rustix::fs::open(path, flags, Mode::empty())?;
    let open_writer = |path: &Path| File::options().write(true).open(path);
    let finish_feeding = feed(open_writer(path)?, &file.bytes)?;
    set_special_status(path, &file.status)?;
    Ok(Box::new(move || {
        finish_feeding()?;
        // Opening for reading waits until a writer has come, however briefly.
        loop {
            let descriptor = holder.as_raw_fd();
            open_writer(Path::new(&format!("/proc/self/fd/{descriptor}")))?;
            thread::sleep(REOPENING_PERIOD);
        }
    }))
}

/// A device cannot be made without privileges, so the name is a link to one.
fn create_terminal(path: &Path, file: &FileInput) -> io::Result<Service> {
    let terminal = Terminal::open()?;
    symlink(&terminal.path, path)?;
    Ok(terminal.feed(&file.bytes))
}
