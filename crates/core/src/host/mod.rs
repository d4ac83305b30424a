//! What a path can learn from outside the program: reads of the host, and native calls.
//!
//! Invariant: every request takes a [`Permit`], so no answer can reach a path past its log.

mod input;
mod linux;
mod process;
mod system;

use std::ops::Range;
use std::path::Path;

use klee_native::{Call, Ending, Extent, Failure, Job, Listener, Outcome, Symbol};

pub(crate) use self::linux::LinuxHost;
pub(crate) use self::process::ChildProcess;
use crate::oracle::Permit;
use crate::stop::Flow;

/// What the host said, in the layout of x86-64 Linux.
pub(crate) type Reply = rustix::io::Result<Vec<u8>>;

/// The questions that the POSIX model may ask. None of them changes the host.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Query<'a> {
    /// The file's `struct stat`, without following a link.
    Status(&'a Path),
    /// The `struct statfs` of the file's file system.
    FileSystem(&'a Path),
    Read {
        path: &'a Path,
        count: u64,
        offset: u64,
    },
    /// The target of a symbolic link.
    Link(&'a Path),
    /// The names in a directory, sorted, each with a terminator.
    List(&'a Path),
    WorkingDirectory,
    /// The effective user and group, and then the other groups.
    Ids,
    /// The `struct utsname`.
    SystemNames,
    /// The `struct stat` of standard stream 0, 1 or 2.
    StreamStatus(u64),
}

impl<'a> Query<'a> {
    fn file(self) -> Option<&'a Path> {
        match self {
            Self::Status(path)
            | Self::FileSystem(path)
            | Self::Read { path, .. }
            | Self::Link(path)
            | Self::List(path) => Some(path),
            Self::WorkingDirectory | Self::Ids | Self::SystemNames | Self::StreamStatus(_) => None,
        }
    }
}

pub(crate) trait Host: Sync {
    fn query(&self, permit: &Permit, query: Query) -> Reply;

    /// Whether standard stream 0, 1 or 2 is a terminal.
    fn is_terminal(&self, permit: &Permit, stream: u64) -> bool;

    /// Gives up to `count` bytes of standard input from `offset` on. It waits only if there are
    /// none yet, and not past a halt.
    fn read_input(&self, permit: &Permit, count: u64, offset: u64) -> Flow<Reply>;

    fn start_process(&self, permit: &Permit) -> Result<Box<dyn NativeProcess>, Failure>;
}

/// A process of the host's in which native calls run.
pub(crate) trait NativeProcess: Send {
    fn is_alive(&self) -> bool;

    fn symbol(&mut self, permit: &Permit, name: &str) -> Result<Option<Symbol>, Failure>;

    /// The block or mapping that `address` lies in.
    fn extent(&mut self, permit: &Permit, address: u64) -> Result<Option<Extent>, Failure>;

    fn read(&mut self, permit: &Permit, range: Range<u64>) -> Result<Vec<u8>, Failure>;

    /// If output is captured, `listener` hears it while the call runs.
    fn call(&mut self, permit: &Permit, call: &Call, listener: Listener) -> CallReport;

    /// Runs a program. Also gives the first system call that confinement denied it.
    fn run(&mut self, permit: &Permit, job: &Job) -> Result<(Ending, Option<String>), Failure>;
}

/// All that came of one native call.
pub(crate) struct CallReport {
    pub outcome: Result<Outcome, Failure>,
    /// The first system call that confinement denied the callee.
    pub denial: Option<String>,
}
