//! The end of what a path has printed, for its finding.
//!
//! Invariant: its size is bounded however much is printed, and paths share what they printed
//! before they parted.

use klee_expr::Model;
use klee_support::text::printable_lines;
use rpds::QueueSync;

use super::{Piece, render};

/// A finding has this many bytes of the output.
pub(crate) const KEPT_BYTES: usize = 4096;
/// Text is shared between paths in pieces of about this size.
const CHUNK: usize = 256;

/// The end of what a path has printed on both streams, in the order of printing.
#[derive(Clone, Default)]
pub(super) struct Tail {
    pieces: QueueSync<Piece>,
    /// The sum of the pieces' weights.
    weight: usize,
    /// The text after the last piece.
    latest: Vec<u8>,
    is_cut: bool,
}

/// Roughly the bytes that a piece prints.
fn weight(piece: &Piece) -> usize {
    match piece {
        Piece::Text(text) => text.len(),
        Piece::Slice { bytes, .. } => bytes.len().max(1),
        Piece::Repeated { .. } | Piece::Float { .. } => 8,
    }
}

impl Tail {
    pub fn add(&mut self, piece: &Piece) {
        if let Piece::Text(text) = piece {
            let dropped = text.len().saturating_sub(KEPT_BYTES);
            self.is_cut |= dropped > 0;
            self.latest.extend(&text[dropped..]);
            if self.latest.len() >= CHUNK {
                self.close_text();
            }
        } else {
            self.close_text();
            self.push(piece.clone());
        }
    }

    fn close_text(&mut self) {
        if !self.latest.is_empty() {
            let text = std::mem::take(&mut self.latest);
            self.push(Piece::Text(text));
        }
    }

    fn push(&mut self, piece: Piece) {
        self.weight += weight(&piece);
        self.pieces.enqueue_mut(piece);
        while let Some(oldest) = self.pieces.peek().map(weight)
            && self.weight - oldest >= KEPT_BYTES
        {
            self.pieces.dequeue_mut();
            (self.weight, self.is_cut) = (self.weight - oldest, true);
        }
    }

    /// Gives the text with control characters escaped, and `...` in front if its start is missing.
    pub fn text(&self, model: &Model) -> String {
        let mut bytes = render(&self.pieces, model);
        bytes.extend(&self.latest);
        let dropped = bytes.len().saturating_sub(KEPT_BYTES);
        let mark = if self.is_cut || dropped > 0 {
            "..."
        } else {
            ""
        };
        format!("{mark}{}", printable_lines(&bytes[dropped..]))
    }
}
