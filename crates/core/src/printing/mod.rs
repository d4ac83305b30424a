//! What a path prints on the engine's own standard output and error.
//!
//! Invariant: printing neither forks nor constrains. A line of concrete text is shown as soon as
//! it is complete; one with symbolic parts is kept as terms, and shown when its path ends with the
//! values of that path's test.

mod float;
mod tail;

use std::io::Write;

use klee_expr::{Evaluator, Model, Term};
use rpds::VectorSync;

pub(crate) use self::float::{Field, format_float};
pub(crate) use self::tail::KEPT_BYTES;
use self::tail::Tail;
use crate::config::ShownOutput;

/// Concrete text is shown before its line ends once there is this much of it.
const LONGEST_PENDING_TEXT: usize = 4096;
/// A width can ask for gigabytes of padding. What goes beyond this is shown as a count.
const LONGEST_RUN: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Output,
    Error,
}

impl Stream {
    pub const ALL: [Self; 2] = [Self::Output, Self::Error];

    pub fn name(self) -> &'static str {
        match self {
            Self::Output => "stdout",
            Self::Error => "stderr",
        }
    }

    /// A closed pipe is no reason to stop exploring, so failures are ignored.
    pub fn show(self, text: &[u8]) {
        let write = |stream: &mut dyn Write| stream.write_all(text).and_then(|()| stream.flush());
        let _ = match self {
            _ if text.is_empty() => Ok(()),
            Self::Output => write(&mut std::io::stdout().lock()),
            Self::Error => write(&mut std::io::stderr().lock()),
        };
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(Vec<u8>),
    /// `length` of the `bytes`, from `start` on.
    Slice {
        bytes: Vec<Term>,
        start: Term,
        length: Term,
    },
    Repeated {
        byte: Term,
        times: Term,
    },
    Float {
        field: [Term; 4],
        bits: Term,
    },
}

impl Piece {
    fn render<'a>(&'a self, evaluator: &mut Evaluator<'a>, text: &mut Vec<u8>) {
        let mut word = |term| evaluator.evaluate(term).low_u64();
        match self {
            Self::Text(bytes) => text.extend(bytes),
            Self::Slice {
                bytes,
                start,
                length,
            } => {
                let shown = bytes
                    .iter()
                    .skip(word(start) as usize)
                    .take(word(length) as usize);
                text.extend(shown.map(|byte| word(byte) as u8));
            }
            Self::Repeated { byte, times } => repeat(text, word(byte) as u8, word(times)),
            Self::Float { field, bits } => {
                let field = Field::new(field.each_ref().map(|member| word(member) as u32));
                for (byte, times) in format_float(field, &evaluator.evaluate(bits)).0 {
                    repeat(text, byte, times);
                }
            }
        }
    }

    /// Turns the piece into text, if it has no symbolic part.
    fn simplified(self) -> Self {
        let is_concrete = |term: &Term| term.as_constant().is_some();
        let has_only_constants = match &self {
            Self::Text(_) => return self,
            Self::Slice {
                bytes,
                start,
                length,
            } => bytes.iter().chain([start, length]).all(is_concrete),
            Self::Repeated { byte, times } => is_concrete(byte) && is_concrete(times),
            Self::Float { field, bits } => field.iter().chain([bits]).all(is_concrete),
        };
        if has_only_constants {
            Self::Text(render([&self], &Model::default()))
        } else {
            self
        }
    }
}

fn repeat(text: &mut Vec<u8>, byte: u8, times: u64) {
    text.resize(text.len() + times.min(LONGEST_RUN) as usize, byte);
    if times > LONGEST_RUN {
        text.extend(format!("[KLEE: and {} more]", times - LONGEST_RUN).bytes());
    }
}

fn render<'p>(pieces: impl IntoIterator<Item = &'p Piece>, model: &Model) -> Vec<u8> {
    // The digits of a checksum share one large term, which is then evaluated once.
    let (mut text, mut evaluator) = (Vec::new(), Evaluator::new(model));
    for piece in pieces {
        piece.render(&mut evaluator, &mut text);
    }
    text
}

#[derive(Clone, Default)]
pub(crate) struct Printed {
    channels: [Channel; 2],
    tail: Tail,
}

#[derive(Clone, Default)]
struct Channel {
    /// The concrete text since the last piece that was shown or held.
    pending: Vec<u8>,
    /// The lines that have symbolic parts.
    held: VectorSync<Piece>,
    /// Whether the unfinished line is one of those.
    is_holding: bool,
    /// Everything, in order, if that is written with the test.
    record: VectorSync<Piece>,
}

impl Printed {
    /// Gives the text that can be shown now.
    pub fn add(
        &mut self,
        stream: Stream,
        piece: Piece,
        is_recorded: bool,
        shown: ShownOutput,
    ) -> Vec<u8> {
        let (channel, piece) = (&mut self.channels[stream as usize], piece.simplified());
        if is_recorded {
            channel.record.push_back_mut(piece.clone());
        }
        if shown != ShownOutput::Raw {
            self.tail.add(&piece);
        }
        match piece {
            _ if shown == ShownOutput::Muted => Vec::new(),
            Piece::Text(text) => channel.add_text(&text),
            symbolic => {
                channel.hold_pending();
                channel.held.push_back_mut(symbolic);
                channel.is_holding = true;
                Vec::new()
            }
        }
    }

    /// Keeps text that is shown by other means.
    pub fn keep(&mut self, text: &[u8]) {
        self.tail.add(&Piece::Text(text.to_vec()));
    }

    /// The end of all that the path has printed, for its finding.
    pub fn tail(&self, model: &Model) -> String {
        self.tail.text(model)
    }

    /// What the path has printed and nobody has seen yet.
    pub fn unshown_text(&self, model: &Model) -> [(Stream, Vec<u8>); 2] {
        Stream::ALL.map(|stream| {
            let channel = &self.channels[stream as usize];
            let mut text = render(&channel.held, model);
            text.extend(&channel.pending);
            (stream, text)
        })
    }

    pub fn has_unshown_text(&self) -> bool {
        (self.channels.iter())
            .any(|channel| !channel.held.is_empty() || !channel.pending.is_empty())
    }

    /// Whether the transcripts are the same, as they are if nothing is recorded.
    pub fn has_same_record(&self, other: &Self) -> bool {
        (self.channels.iter().zip(&other.channels))
            .all(|(ours, theirs)| ours.record == theirs.record)
    }

    /// Gives all that was recorded of the stream.
    pub fn transcript(&self, stream: Stream, model: &Model) -> Vec<u8> {
        render(&self.channels[stream as usize].record, model)
    }
}

impl Channel {
    /// Gives what can be shown now.
    fn add_text(&mut self, mut text: &[u8]) -> Vec<u8> {
        let is_newline = |byte: &u8| *byte == b'\n';
        if self.is_holding {
            let end = text.iter().position(is_newline);
            let (rest_of_line, following) = text.split_at(end.map_or(text.len(), |end| end + 1));
            self.pending.extend(rest_of_line);
            if end.is_some() || self.pending.len() > LONGEST_PENDING_TEXT {
                self.hold_pending();
            }
            self.is_holding = end.is_none();
            text = following;
        }
        self.pending.extend(text);
        let unfinished = match text.iter().rposition(is_newline) {
            Some(end) => text.len() - end - 1,
            None if self.pending.len() > LONGEST_PENDING_TEXT => 0,
            None => return Vec::new(),
        };
        self.pending
            .drain(..self.pending.len() - unfinished)
            .collect()
    }

    fn hold_pending(&mut self) {
        if !self.pending.is_empty() {
            self.held
                .push_back_mut(Piece::Text(std::mem::take(&mut self.pending)));
        }
    }
}
