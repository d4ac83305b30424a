//! One call with the memory that goes along, and what came of it.

use std::io;
use std::ops::Range;

use crate::frame::{Frame, Results};
use crate::message::{Reply, Request, RequestKind, fixed, garbled};

const PAGE_SIZE: u64 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub function: u64,
    pub frame: Frame,
    /// How many `long double` results there are: at most two.
    pub x87_results: usize,
    pub errno: i32,
    /// Addresses that the host does not use, to be mapped for this call.
    pub mapped: Vec<Range<u64>>,
    /// Ranges that stay mapped after the call, since a library may keep pointers to them.
    pub kept: Vec<Range<u64>>,
    /// The bytes to store before the call, by address.
    pub writes: Vec<(u64, Vec<u8>)>,
    /// The ranges whose changes are reported.
    pub watched: Vec<Range<u64>>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Returned(Box<Return>),
    /// The callee faulted at `address`. The process lives on.
    Crashed {
        signal: i32,
        address: u64,
    },
    /// The callee called `exit`. The process lives on.
    Exited {
        status: i32,
    },
}

#[derive(Clone, Debug)]
pub struct Return {
    pub results: Results,
    pub errno: i32,
    /// Whether the callee forked. The copy was ended when it returned.
    pub has_forked: bool,
    /// What confinement refused. The caller fills it in from
    /// [`Process::take_denial`](crate::Process::take_denial).
    pub denial: Option<String>,
    /// For the caller to fill in with what the callee wrote to standard output and error.
    pub output: [Vec<u8>; 2],
    pub changes: Vec<Change>,
    /// The blocks that the callee freed, but for those that only the host knows.
    pub released: Vec<u64>,
}

/// A run of 8-byte words that each changed in some byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// A position in [`Call::watched`].
    pub watch: usize,
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// The pages that hold `ranges`, in as few runs as can be.
fn pages_of(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let rounded = |range: &Range<u64>| {
        range.start / PAGE_SIZE * PAGE_SIZE..range.end.next_multiple_of(PAGE_SIZE)
    };
    let mut pages: Vec<_> = ranges.iter().map(rounded).collect();
    pages.sort_by_key(|range| range.start);
    pages.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        if touches {
            run.end = run.end.max(next.end);
        }
        touches
    });
    pages
}

impl Call {
    pub(crate) fn request(&self) -> Request {
        let mut request = Request::new(RequestKind::Call);
        request
            .words([
                self.function,
                self.errno as u64,
                self.x87_results.min(2) as u64,
            ])
            .words(self.frame.integers())
            .bytes(&self.frame.vectors())
            .bytes(&self.frame.stack);
        let (kept, mapped) = (pages_of(&self.kept), pages_of(&self.mapped));
        request.words([(kept.len() + mapped.len()) as u64]);
        for (runs, is_kept) in [(kept, true), (mapped, false)] {
            for run in runs {
                request.words([run.start, run.end - run.start, is_kept.into()]);
            }
        }
        request.words([self.writes.len() as u64]);
        for (address, bytes) in &self.writes {
            request.words([*address]).bytes(bytes);
        }
        request.words([self.watched.len() as u64]);
        for range in &self.watched {
            request.words([range.start, range.end - range.start]);
        }
        request
    }

    pub(crate) fn outcome(&self, reply: &mut Reply) -> io::Result<Outcome> {
        Ok(match reply.word()? {
            0 => Outcome::Returned(Box::new(Return {
                errno: reply.word()? as i32,
                has_forked: reply.word()? != 0,
                denial: None,
                output: Default::default(),
                results: Results::new(fixed(reply.bytes()?)?, fixed(reply.bytes()?)?),
                changes: self.changes(reply)?,
                released: reply
                    .bytes()?
                    .as_chunks()
                    .0
                    .iter()
                    .map(|word| u64::from_le_bytes(*word))
                    .collect(),
            })),
            1 => Outcome::Crashed {
                signal: reply.word()? as i32,
                address: reply.word()?,
            },
            2 => Outcome::Exited {
                status: reply.word()? as i32,
            },
            _ => return Err(garbled()),
        })
    }

    fn changes(&self, reply: &mut Reply) -> io::Result<Vec<Change>> {
        let mut changes = Vec::new();
        for (watch, range) in self.watched.iter().enumerate() {
            while let bytes @ [_, ..] = reply.bytes()? {
                let (bytes, offset) = (bytes.to_vec(), reply.word()?);
                if offset.saturating_add(bytes.len() as u64) > range.end - range.start {
                    return Err(garbled());
                }
                changes.push(Change {
                    watch,
                    offset,
                    bytes,
                });
            }
        }
        Ok(changes)
    }
}
