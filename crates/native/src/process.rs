//! One child process, and the questions that it answers (`host/serve.c`).
//!
//! Invariant: after a [`Failure`] other than [`Failure::Unconfined`] the process is gone, and every
//! later question fails too.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::call::{Call, Outcome};
use crate::job::{Ending, Job};
use crate::message::{Reply, Request, RequestKind, WORD, garbled};
use crate::output::{self, Capture, Listener};

/// How often a wait looks at the clock and for an interruption.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_REPLY: u64 = 1 << 32;

/// The BPF program of a seccomp filter, or why there can be none.
pub(crate) type Filter = Arc<Result<Vec<u8>, String>>;

/// Ends, with all that it has started, when this is dropped or its owner dies.
pub struct Process {
    socket: BufReader<UnixStream>,
    symbols: FxHashMap<String, Symbol>,
    is_alive: bool,
    /// The filter that has to be installed before the first call.
    due_filter: Option<Filter>,
    /// The number of the first system call denied since [`Process::take_denial`].
    denial: Option<i32>,
    /// Of standard output and error, if those are captured.
    captures: Vec<Capture>,
}

/// When to give up waiting.
#[derive(Clone, Copy)]
pub struct WaitLimits<'a> {
    pub limit: Option<Duration>,
    pub interrupt: &'a AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it was killed by signal {0}")]
    Signalled(i32),
    #[error("it exited with status {0}")]
    Exited(i32),
    #[error("it did not return in time")]
    TimedOut,
    #[error("it was interrupted")]
    Interrupted,
    #[error("it was not made, since nothing can confine it here ({0})")]
    Unconfined(String),
    #[error("the process for native calls failed: {0}")]
    Io(#[from] io::Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub address: u64,
    /// Whether it belongs to libc or libm.
    pub is_standard: bool,
}

/// A heap block, a mapping, or a segment of a library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub range: Range<u64>,
    pub kind: ExtentKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentKind {
    HeapBlock,
    Writable,
    ReadOnly,
}

impl Process {
    pub(crate) fn new(
        socket: UnixStream,
        filter: Option<Filter>,
        captures: Vec<Capture>,
    ) -> io::Result<Self> {
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        socket.set_write_timeout(Some(POLL_INTERVAL))?;
        Ok(Self {
            socket: BufReader::new(socket),
            symbols: FxHashMap::default(),
            is_alive: true,
            due_filter: filter,
            denial: None,
            captures,
        })
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    pub fn symbol(
        &mut self,
        name: &str,
        wait_limits: WaitLimits,
    ) -> Result<Option<Symbol>, Failure> {
        if let Some(symbol) = self.symbols.get(name) {
            return Ok(Some(*symbol));
        }
        let mut request = Request::new(RequestKind::FindSymbol);
        request.bytes(format!("{name}\0").as_bytes());
        let symbol = self.ask(request, wait_limits, |reply| {
            Ok(Symbol {
                address: reply.word()?,
                is_standard: reply.word()? != 0,
            })
        })?;
        Ok((symbol.address != 0).then(|| *self.symbols.entry(name.to_owned()).or_insert(symbol)))
    }

    /// The libraries' memory at `address`. From now on it stays there, even if they free it.
    pub fn extent(
        &mut self,
        address: u64,
        wait_limits: WaitLimits,
    ) -> Result<Option<Extent>, Failure> {
        let mut request = Request::new(RequestKind::FindExtent);
        request.words([address]);
        self.ask(request, wait_limits, |reply| {
            let kind = match reply.word()? {
                0 => return Ok(None),
                1 => ExtentKind::HeapBlock,
                2 => ExtentKind::Writable,
                _ => ExtentKind::ReadOnly,
            };
            let start = reply.word()?;
            let end = start.checked_add(reply.word()?).ok_or_else(garbled)?;
            Ok(Some(Extent {
                range: start..end,
                kind,
            }))
        })
    }

    pub fn read(&mut self, range: Range<u64>, wait_limits: WaitLimits) -> Result<Vec<u8>, Failure> {
        let (mut request, length) = (Request::new(RequestKind::Read), range.end - range.start);
        request.words([range.start, length]);
        self.ask(request, wait_limits, |reply| match reply.bytes()? {
            bytes if bytes.len() as u64 == length => Ok(bytes.to_vec()),
            _ => Err(garbled()),
        })
    }

    /// If output is captured, `listener` hears it while the call runs.
    pub fn call(
        &mut self,
        call: &Call,
        wait_limits: WaitLimits,
        listener: Listener,
    ) -> Result<Outcome, Failure> {
        self.confine(wait_limits)?;
        let outcome = self.ask_aloud(call.request(), wait_limits, listener, |reply| {
            call.outcome(reply)
        });
        output::pass_on(&self.captures, listener);
        outcome
    }

    /// Runs a program under the same confinement as a callee.
    pub fn run(&mut self, job: &Job, wait_limits: WaitLimits) -> Result<Ending, Failure> {
        self.confine(wait_limits)?;
        self.ask(job.request(), wait_limits, Ending::read)
    }

    /// The name of the first system call that a callee was denied since the last time.
    pub fn take_denial(&mut self) -> Option<String> {
        self.denial.take().map(klee_confinement::call_name)
    }

    fn confine(&mut self, wait_limits: WaitLimits) -> Result<(), Failure> {
        let Some(filter) = &self.due_filter else {
            return Ok(());
        };
        let mut request = Request::new(RequestKind::Confine);
        request.bytes(
            filter
                .as_ref()
                .as_ref()
                .map_err(|it| Failure::Unconfined(it.clone()))?,
        );
        match self.ask(request, wait_limits, Reply::word)? {
            0 => self.due_filter = None,
            number => {
                let error = io::Error::from_raw_os_error(number as i32);
                return Err(Failure::Unconfined(format!("seccomp: {error}")));
            }
        }
        Ok(())
    }

    fn ask<T>(
        &mut self,
        request: Request,
        wait_limits: WaitLimits,
        parse: impl FnOnce(&mut Reply) -> io::Result<T>,
    ) -> Result<T, Failure> {
        self.ask_aloud(request, wait_limits, &mut |_, _| {}, parse)
    }

    fn ask_aloud<T>(
        &mut self,
        mut request: Request,
        wait_limits: WaitLimits,
        listener: Listener,
        parse: impl FnOnce(&mut Reply) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let answer = self
            .exchange(request.finish(), wait_limits, listener)
            .and_then(|mut reply| {
                let denial = reply.word()?.checked_sub(1);
                self.denial = self.denial.or(denial.map(|number| number as i32));
                match reply.word()? {
                    0 => Ok(parse(&mut reply)?),
                    1 => Err(Failure::Signalled(reply.word()? as i32)),
                    _ => Err(Failure::Exited(reply.word()? as i32)),
                }
            });
        if answer.is_err() {
            self.is_alive = false;
            // Hanging up kills it; this fails only if it is gone already.
            _ = self.socket.get_ref().shutdown(Shutdown::Both);
        }
        answer
    }

    fn exchange(
        &mut self,
        request: &[u8],
        wait_limits: WaitLimits,
        listener: Listener,
    ) -> Result<Reply, Failure> {
        let wait = Wait {
            wait_limits,
            started: Instant::now(),
        };
        match wait.transfer(request.len(), |done| {
            self.socket.get_mut().write(&request[done..])
        }) {
            // If it has died, the reply says how.
            Ok(()) | Err(Failure::Io(_)) => {}
            Err(failure) => return Err(failure),
        }
        let mut length = [0; WORD];
        wait.transfer(WORD, |done| {
            // The callee may be waiting for room in a pipe.
            (self.socket.read(&mut length[done..]))
                .inspect_err(|_| output::pass_on(&self.captures, listener))
        })?;
        let length = Some(u64::from_le_bytes(length)).filter(|length| *length <= LONGEST_REPLY);
        let mut content = vec![0; length.ok_or_else(garbled)? as usize];
        wait.transfer(content.len(), |done| self.socket.read(&mut content[done..]))?;
        Ok(Reply::new(content))
    }
}

struct Wait<'a> {
    wait_limits: WaitLimits<'a>,
    started: Instant,
}

impl Wait<'_> {
    /// Repeats `step`, which is told how many bytes are done, until all `length` are.
    fn transfer(
        &self,
        length: usize,
        mut step: impl FnMut(usize) -> io::Result<usize>,
    ) -> Result<(), Failure> {
        let mut done = 0;
        while done < length {
            match step(done) {
                Ok(0) => return Err(io::Error::from(ErrorKind::UnexpectedEof).into()),
                Ok(count) => done += count,
                Err(error)
                    if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    return Err(error.into());
                }
                Err(_) if self.wait_limits.interrupt.load(Ordering::Relaxed) => {
                    return Err(Failure::Interrupted);
                }
                Err(_)
                    if self
                        .wait_limits
                        .limit
                        .is_some_and(|limit| self.started.elapsed() > limit) =>
                {
                    return Err(Failure::TimedOut);
                }
                Err(_) => {}
            }
        }
        Ok(())
    }
}
