//! Collects what callees write to their standard output and error.
//!
//! Invariant: reading never waits, and what is held is bounded.

use std::io::{self, PipeReader, PipeWriter, Read};

use rustix::fs::{OFlags, fcntl_setfl};

/// Of what one call prints beyond this, only the end is kept.
const MOST_BYTES: usize = 16 << 20;
/// A callee that has filled its pipe waits until the engine next looks.
const PIPE_SIZE: usize = 1 << 20;

pub(crate) struct Capture {
    pipe: PipeReader,
    text: Vec<u8>,
}

impl Capture {
    /// Also gives the end for the callee.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
        // A pipe of the usual size is only slower.
        _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_SIZE);
        let text = Vec::new();
        Ok((Self { pipe, text }, writer))
    }

    pub fn collect(&mut self) {
        // This fails once the pipe is empty, and keeps what it has read.
        _ = (&self.pipe)
            .take(PIPE_SIZE as u64)
            .read_to_end(&mut self.text);
        if self.text.len() > 2 * MOST_BYTES {
            self.text.drain(..self.text.len() - MOST_BYTES);
        }
    }

    pub fn take(&mut self) -> Vec<u8> {
        self.collect();
        std::mem::take(&mut self.text)
    }
}
