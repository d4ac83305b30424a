//! Contents as plain bytes, for code that knows nothing of terms.

use std::ops::Range;

use klee_basic::BitVec;
use klee_expr::{Model, Term};

use super::page::Piece;
use super::{Contents, Origin};
use crate::value::{Algebra, Provenance};

#[derive(Default)]
pub struct ConcreteBytes {
    pub bytes: Vec<u8>,
    /// The terms behind the bytes, each with the value that it got.
    pub examples: Vec<(Term, BitVec)>,
    /// Where the pointers among the bytes came from.
    pub origins: Vec<Origin>,
}

impl ConcreteBytes {
    fn add_example(&mut self, term: Term, model: &Model) {
        let example = model.evaluate(&term);
        self.bytes.extend(example.to_le_bytes());
        if term.as_constant().is_none() {
            self.examples.push((term, example));
        }
    }
}

impl Contents {
    /// The bytes of `range` under `model`.
    pub fn image(&self, algebra: &Algebra, model: &Model, range: Range<u64>) -> ConcreteBytes {
        let (mut image, terms) = (ConcreteBytes::default(), &algebra.terms);
        for (_, piece) in self.pieces(range.start, range.end - range.start) {
            match piece {
                Piece::Plain { bytes, origin, .. } => {
                    image.bytes.extend(bytes);
                    image.origins.extend(origin);
                }
                Piece::Value {
                    value,
                    size,
                    skip,
                    length,
                } => {
                    if let Provenance::Object(origin) = value.provenance() {
                        image.origins.push(origin);
                    }
                    let part = algebra.extract(value, 8 * size, 8 * skip, 8 * length);
                    image.add_example(part.term(terms, 8 * length), model);
                }
                Piece::Array {
                    array,
                    index,
                    length,
                    ..
                } => {
                    for index in index..index + length {
                        image.add_example(terms.read(array, &terms.word(32, index.into())), model);
                    }
                }
            }
        }
        image
    }
}
