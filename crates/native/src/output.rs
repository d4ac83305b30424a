//! Passes on what callees write to their standard output and error.
//!
//! Invariant: reading never waits.

use std::io::{self, PipeReader, PipeWriter, Read};

use rustix::fs::{OFlags, fcntl_setfl};

/// A callee that has filled its pipe waits until the engine next looks.
const PIPE_SIZE: usize = 1 << 20;

/// Takes 0 for standard output or 1 for standard error, and what was written there.
pub type Listener<'a> = &'a mut dyn FnMut(usize, &[u8]);

pub(crate) struct Capture(PipeReader);

impl Capture {
    /// Also gives the end for the callee.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
        // A pipe of the usual size is only slower.
        _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_SIZE);
        Ok((Self(pipe), writer))
    }
}

pub(crate) fn pass_on(captures: &[Capture], listener: Listener) {
    for (stream, Capture(pipe)) in captures.iter().enumerate() {
        let mut text = Vec::new();
        // This fails once the pipe is empty, and keeps what it has read.
        _ = pipe.take(PIPE_SIZE as u64).read_to_end(&mut text);
        if !text.is_empty() {
            listener(stream, &text);
        }
    }
}
