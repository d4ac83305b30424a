//! Starts the program in `host/`, which this crate carries, and has it fork processes.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use klee_confinement::{WriteRules, notifying_filter};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use crate::output::Capture;
use crate::process::{Filter, Process};

const EXECUTABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host"));
/// The variables that choose the libraries, and so apply whatever the program's environment is.
const LOADER_VARIABLES: [&str; 2] = ["LD_PRELOAD", "LD_LIBRARY_PATH"];

/// The source of processes that all have the same libraries at the same addresses. It costs
/// nothing until the first is asked for.
pub struct Host {
    program_name: OsString,
    environment: Vec<OsString>,
    has_libstdcxx: bool,
    is_confined: bool,
    captures_output: bool,
    parent: Mutex<Option<Parent>>,
}

struct Parent {
    socket: UnixStream,
    child: Child,
    filter: Option<Filter>,
}

impl Host {
    /// `environment` has `NAME=value` entries.
    pub fn new(program_name: OsString, environment: Vec<OsString>, has_libstdcxx: bool) -> Self {
        Self {
            program_name,
            environment,
            has_libstdcxx,
            is_confined: true,
            captures_output: false,
            parent: Mutex::new(None),
        }
    }

    /// Chooses whether callees are kept from changing files and reaching the network, as they are
    /// at first.
    pub fn confined(self, is_confined: bool) -> Self {
        Self {
            is_confined,
            ..self
        }
    }

    /// Chooses whether what callees print goes to the listener of [`Process::call`]. At
    /// first it goes to the caller's own streams.
    pub fn capturing(self, captures_output: bool) -> Self {
        Self {
            captures_output,
            ..self
        }
    }

    pub fn spawn(&self) -> io::Result<Process> {
        let mut parent = self.parent.lock().unwrap_or_else(PoisonError::into_inner);
        let parent = match &mut *parent {
            Some(parent) => parent,
            absent => absent.insert(self.start()?),
        };
        let (ours, theirs) = UnixStream::pair()?;
        let (input, output, error) = (io::stdin(), io::stdout(), io::stderr());
        let mut descriptors = [input.as_fd(), output.as_fd(), error.as_fd(), theirs.as_fd()];
        let (captures, writers): (Vec<_>, Vec<_>) = match self.captures_output {
            true => [Capture::new()?, Capture::new()?].into_iter().unzip(),
            false => Default::default(),
        };
        for (descriptor, writer) in descriptors[1..].iter_mut().zip(&writers) {
            *descriptor = writer.as_fd();
        }
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(
            &parent.socket,
            &[IoSlice::new(&[0])],
            &mut control,
            SendFlags::NOSIGNAL,
        )?;
        Process::new(ours, parent.filter.clone(), captures)
    }

    fn start(&self) -> io::Result<Parent> {
        let mut executable = File::from(memfd_create("klee-native", MemfdFlags::CLOEXEC)?);
        executable.write_all(EXECUTABLE)?;
        let (socket, theirs) = UnixStream::pair()?;
        let for_loader = LOADER_VARIABLES
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(format!("/proc/self/fd/{}", executable.as_raw_fd()));
        command
            .arg0(&self.program_name)
            .args(self.has_libstdcxx.then_some("--libstdc++"))
            .env_clear()
            .envs(for_loader)
            .envs(
                self.environment
                    .iter()
                    .filter_map(|entry| split_entry(entry)),
            )
            .stdin(OwnedFd::from(theirs));
        let child = match self.is_confined {
            true => spawn_under_landlock(command)?,
            false => command.spawn()?,
        };
        let filter = || Arc::new(notifying_filter().map_err(|error| error.to_string()));
        Ok(Parent {
            socket,
            child,
            filter: self.is_confined.then(filter),
        })
    }
}

/// Landlock backs up the filter, whose listener lets some writes pass by their path. It binds a
/// thread and its children, so the command gets a thread of its own.
fn spawn_under_landlock(mut command: Command) -> io::Result<Child> {
    let spawning = thread::Builder::new().spawn(move || {
        // The filter alone confines a callee on a kernel that has no Landlock.
        _ = WriteRules::new(&[]).and_then(WriteRules::enforce);
        command.spawn()
    })?;
    (spawning.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn split_entry(entry: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let mut parts = entry
        .as_bytes()
        .splitn(2, |byte| *byte == b'=')
        .map(OsStr::from_bytes);
    Some((parts.next()?, parts.next()?))
}

impl Drop for Parent {
    fn drop(&mut self) {
        // These calls fail only if the child has ended already.
        _ = self.socket.shutdown(Shutdown::Both);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
