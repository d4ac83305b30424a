//! Running a whole program to its end (`host/run.c`).

use std::io;

use crate::message::{Reply, Request, RequestKind};

pub struct Job<'a> {
    pub argument_count: u64,
    /// The program's path, its directory, its arguments and its environment, each with a terminator.
    pub texts: &'a [u8],
    pub input: &'a [u8],
    /// The streams, masks and limits that the process keeps across exec: a `struct inherited`.
    pub inherited: &'a [u8],
}

pub struct Ending {
    /// Why the program could not be started, or 0.
    pub error: u32,
    /// As `waitpid` gives it.
    pub status: u32,
    /// The whole seconds that it took.
    pub seconds: u32,
    /// Whether a process that it has started still runs.
    pub has_left_jobs: bool,
    pub bytes_read: u32,
    /// Standard output and error.
    pub outputs: [Vec<u8>; 2],
}

impl Job<'_> {
    pub const INHERITED_BYTES: u64 = 7 * 8;

    pub(crate) fn request(&self) -> Request {
        let mut request = Request::new(RequestKind::Run);
        request.words([self.argument_count]).bytes(self.inherited);
        request.bytes(self.texts).bytes(self.input);
        request
    }
}

impl Ending {
    pub(crate) fn read(reply: &mut Reply) -> io::Result<Self> {
        Ok(Self {
            error: reply.word()? as u32,
            status: reply.word()? as u32,
            seconds: reply.word()? as u32,
            has_left_jobs: reply.word()? != 0,
            bytes_read: reply.word()? as u32,
            outputs: [reply.bytes()?.to_vec(), reply.bytes()?.to_vec()],
        })
    }
}
