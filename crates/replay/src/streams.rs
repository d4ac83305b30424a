//! The program's standard input and output, where a test holds them.
//!
//! Invariant: they leave no name in the scratch directory, as they have none in the model.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use klee_support::posix::{FileInput, FileKind};

use crate::files::{self, Service};
use crate::terminal::Terminal;

/// How long to wait for the end of an output that the program's children may still hold open.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// How often to look whether the program has read a piece.
const READING_PERIOD: Duration = Duration::from_millis(1);

pub fn open_input(
    path: &Path,
    input: &FileInput,
    cuts: &[usize],
) -> Result<(File, Option<Service>)> {
    Ok(match input.status.kind {
        FileKind::Pipe if !cuts.is_empty() => {
            let (reader, writer) = pipe()?;
            (reader, Some(feed_in_pieces(writer, &input.bytes, cuts)))
        }
        FileKind::Pipe => {
            let (reader, writer) = pipe()?;
            (reader, Some(files::feed(writer, &input.bytes)?))
        }
        FileKind::Terminal => {
            let terminal = Terminal::open()?;
            (
                terminal.device.try_clone()?,
                Some(terminal.feed(&input.bytes)),
            )
        }
        FileKind::Directory => {
            let directory = files::create_directory(path, &input.status)?;
            fs::remove_dir(path)?;
            (directory, None)
        }
        FileKind::Regular | FileKind::Link | FileKind::Socket => {
            let reader = files::create_regular(path, input)?.reader;
            fs::remove_file(path)?;
            (reader, None)
        }
    })
}

/// Writes each piece once the program has read the one before.
fn feed_in_pieces(mut pipe: File, bytes: &[u8], cuts: &[usize]) -> Service {
    let (bytes, ends) = (bytes.to_vec(), [&[0], cuts, &[bytes.len()]].concat());
    Box::new(move || {
        for piece in ends.windows(2) {
            while rustix::io::ioctl_fionread(&pipe)? > 0 {
                std::thread::sleep(READING_PERIOD);
            }
            pipe.write_all(&bytes[piece[0]..piece[1]])?;
        }
        Ok(())
    })
}

/// A standard output whose bytes are passed on to this tool's own.
pub struct Output {
    /// The program's end.
    pub file: File,
    pub service: Option<Service>,
    /// What to call once the program has ended.
    pub finish: Service,
}

pub fn open_output(path: &Path, output: &FileInput) -> Result<Output> {
    let (mut reader, file) = match output.status.kind {
        FileKind::Pipe => pipe()?,
        FileKind::Terminal => Terminal::open().map(|ends| (ends.controller, ends.device))?,
        _ => return open_regular_output(path, output),
    };
    let (draining, drained) = mpsc::channel::<()>();
    let service = move || {
        let _held_until_done = draining;
        // A terminal reports its end as an error, so what came before it must still be flushed.
        let copied = io::copy(&mut reader, &mut io::stdout());
        io::stdout().flush().and(copied.map(drop))
    };
    Ok(Output {
        file,
        service: Some(Box::new(service)),
        finish: Box::new(move || {
            let _ = drained.recv_timeout(DRAIN_TIMEOUT);
            Ok(())
        }),
    })
}

fn open_regular_output(path: &Path, output: &FileInput) -> Result<Output> {
    let files::Regular { reader, mut writer } = files::create_regular(path, output)?;
    fs::remove_file(path)?;
    let file = writer.try_clone()?;
    // The shared offset tells the program's output from the file's initial content.
    let finish = move || {
        let mut stdout = io::stdout();
        io::copy(&mut reader.take(writer.stream_position()?), &mut stdout)?;
        stdout.flush()
    };
    Ok(Output {
        file,
        service: None,
        finish: Box::new(finish),
    })
}

fn pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}
