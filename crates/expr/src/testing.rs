//! Seeded random terms and models, for property tests.
//!
//! Invariant: one seed gives one sequence of terms. They lean towards the shapes and the edge values
//! that rewrites and solvers treat specially.

use klee_basic::{BinaryOp, BitVec, CompareOp, FloatFormat, UnaryOp, Width};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::{Array, Model, Term, Terms};

/// Draws terms over a few small inputs. Give it [`Terms::verbatim`] for terms that are not simplified.
pub struct Generator {
    terms: Terms,
    random: SmallRng,
    inputs: Vec<Array>,
    widths: Vec<Width>,
    /// Terms drawn before, to be used again.
    recent: Vec<Term>,
}

const RECENT_COUNT: usize = 12;

impl Generator {
    /// Draws from inputs of the given sizes, at least one byte each, named `in0`, `in1` and so on.
    pub fn new(terms: &Terms, seed: u64, input_sizes: &[u32]) -> Self {
        let inputs = input_sizes
            .iter()
            .enumerate()
            .map(|(number, size)| terms.input(&format!("in{number}"), *size));
        Self {
            terms: terms.clone(),
            random: SmallRng::seed_from_u64(seed),
            inputs: inputs.collect(),
            widths: vec![1, 3, 8, 8, 16, 32, 32, 33, 64],
            recent: Vec::new(),
        }
    }

    /// Sets the widths of operands where the operator leaves a choice.
    pub fn with_widths(mut self, widths: &[Width]) -> Self {
        self.widths = widths.to_vec();
        self
    }

    pub fn inputs(&self) -> &[Array] {
        &self.inputs
    }

    pub fn width(&mut self) -> Width {
        pick(&mut self.random, &self.widths)
    }

    pub fn value(&mut self, width: Width) -> BitVec {
        let bit = BitVec::single_bit(width, self.random.random_range(0..width));
        let sign = BitVec::single_bit(width, width - 1);
        match self.random.random_range(0..10) {
            0 => BitVec::zero(width),
            1 | 2 => BitVec::from_i64(width, self.random.random_range(-2..10)),
            3 => bit,
            4 => bit.negate().not(),
            5 => pick(&mut self.random, &[sign.not(), sign, bit.negate()]),
            6 => BitVec::from_i64(width, self.random.random_range(-130..260)),
            _ => {
                let bytes: Vec<u8> = (0..width.div_ceil(8))
                    .map(|_| self.random.random())
                    .collect();
                BitVec::from_le_bytes(width, &bytes)
            }
        }
    }

    /// A bit pattern of the format; most have an exponent at which some operation changes behaviour.
    pub fn float(&mut self, format: FloatFormat) -> BitVec {
        let (bias, precision) = (format.bias(), format.precision());
        let exponent = match self.random.random_range(0..10) {
            0 | 1 => pick(&mut self.random, &[0, 0, 1, 2, precision]),
            2 => 2 * bias + pick(&mut self.random, &[0, 1, 1]),
            3 => {
                bias + pick(&mut self.random, &[7, 15, 31, 63, 127, precision - 1])
                    + self.random.random_range(0..2)
            }
            4 => {
                pick(&mut self.random, &[bias / 2, bias + bias / 2])
                    + self.random.random_range(0..3)
            }
            5 => self.random.random_range(0..=2 * bias),
            6 => bias - self.random.random_range(0..=precision),
            _ => bias + self.random.random_range(0..8) - 3,
        };
        let exponent = BitVec::new(format.exponent_bits(), exponent.into());
        let mut bits = BitVec::from_bool(self.random.random()).concat(&exponent);
        if format == FloatFormat::X87 {
            bits = bits.concat(&BitVec::from_bool(
                exponent.is_zero() == self.random.random_ratio(1, 16),
            ));
        }
        bits.concat(&self.value(precision - 1))
    }

    pub fn model(&mut self) -> Model {
        let mut model = Model::default();
        for input in self.inputs.clone() {
            let bytes = self.bytes(input.size());
            model.set_bytes(&input, &bytes);
        }
        model
    }

    fn bytes(&mut self, count: u32) -> Vec<u8> {
        if self.random.random() {
            return self.value(count * 8).to_le_bytes().to_vec();
        }
        (0..count).map(|_| self.value(8).low_u64() as u8).collect()
    }

    /// A comparison of two terms.
    pub fn condition(&mut self, depth: u32) -> Term {
        let width = self.width();
        let (left, right) = self.operands(width, depth);
        self.terms
            .compare(pick(&mut self.random, &CompareOp::ALL), &left, &right)
    }

    /// A term with about `depth` levels of operators above its leaves.
    pub fn term(&mut self, width: Width, depth: u32) -> Term {
        if self.random.random_ratio(1, 5)
            && let Some(earlier) = self.recent.iter().rfind(|term| term.width() == width)
        {
            return earlier.clone();
        }
        let term = if depth == 0 {
            self.leaf(width)
        } else {
            self.compound(width, depth - 1)
        };
        self.recent.push(term.clone());
        if self.recent.len() > RECENT_COUNT {
            self.recent.remove(0);
        }
        term
    }

    fn constant(&mut self, width: Width) -> Term {
        let value = self.value(width);
        self.terms.constant(value)
    }

    fn operands(&mut self, width: Width, depth: u32) -> (Term, Term) {
        match self.random.random_range(0..4) {
            0 => (self.constant(width), self.term(width, depth)),
            1 => (self.term(width, depth), self.constant(width)),
            _ => (self.term(width, depth), self.term(width, depth)),
        }
    }

    /// A little-endian run of input bytes, cut or extended to the width.
    fn leaf(&mut self, width: Width) -> Term {
        let input = pick(&mut self.random, &self.inputs);
        let count = self
            .random
            .random_range(1..=width.div_ceil(8).min(input.size()));
        let first = self.random.random_range(0..=input.size() - count);
        let bytes = (first..first + count).map(|index| self.terms.read_at(&input, index));
        let joined = bytes
            .reduce(|low, high| self.terms.concat(&high, &low))
            .expect("at least one byte");
        self.terms.resize(&joined, width, self.random.random())
    }

    fn compound(&mut self, width: Width, depth: u32) -> Term {
        let terms = self.terms.clone();
        match self.random.random_range(0..20) {
            0..=7 if width == 1 && self.random.random() => self.condition(depth),
            0..=4 => self.binary(&BinaryOp::ALL, width, depth),
            5..=7 => self.binary(&[BinaryOp::Add, BinaryOp::Sub], width, depth),
            8 => terms.not(&self.term(width, depth)),
            9 | 10 => {
                let (if_true, if_false) = match self.random.random() {
                    true => self.operands(width, depth),
                    false => (self.constant(width), self.constant(width)),
                };
                terms.select(&self.term(1, depth), &if_true, &if_false)
            }
            11 => {
                let source_width = self.width().max(width);
                let source = self.term(source_width, depth);
                terms.extract(
                    &source,
                    self.random.random_range(0..=source_width - width),
                    width,
                )
            }
            12 if width > 1 => {
                let split = self.random.random_range(1..width);
                terms.concat(&self.term(width - split, depth), &self.term(split, depth))
            }
            13 if width > 1 => {
                let (source, split) = (self.term(width, depth), self.random.random_range(1..width));
                let offset = pick(&mut self.random, &[0, 0, width - split]);
                terms.concat(
                    &terms.extract(&source, split, width - split),
                    &terms.extract(&source, offset, split),
                )
            }
            14 | 15 => terms.resize(&self.read(depth), width, self.random.random()),
            16 if width <= 16 => {
                let counts = [
                    UnaryOp::CountOnes,
                    UnaryOp::LeadingZeros,
                    UnaryOp::TrailingZeros,
                ];
                terms.unary(pick(&mut self.random, &counts), &self.term(width, depth))
            }
            _ => {
                let source_width = self.width();
                terms.resize(&self.term(source_width, depth), width, self.random.random())
            }
        }
    }

    fn binary(&mut self, ops: &[BinaryOp], width: Width, depth: u32) -> Term {
        let (left, right) = self.operands(width, depth);
        self.terms
            .binary(pick(&mut self.random, ops), &left, &right)
    }

    fn read(&mut self, depth: u32) -> Term {
        let terms = self.terms.clone();
        let size = self.random.random_range(1..12);
        let mut array = match self.random.random() {
            true => terms.constant_array(&self.bytes(size)),
            false => pick(&mut self.random, &self.inputs),
        };
        let mut indices = vec![self.index(array.size(), depth)];
        for _ in 0..self.random.random_range(0..6) / 2 {
            indices.push(self.index(array.size(), depth / 2));
            array = terms.write(
                &array,
                &pick(&mut self.random, &indices),
                &self.term(8, depth / 2),
            );
        }
        terms.read(&array, &indices[0])
    }

    /// A random index, which is mostly inside the array.
    fn index(&mut self, size: u32, depth: u32) -> Term {
        let terms = self.terms.clone();
        let near = terms.word(32, self.random.random_range(0..=size).into());
        match self.random.random_range(0..5) {
            0 => near,
            1 => self.term(32, depth),
            2 => terms.binary(
                BinaryOp::URem,
                &self.term(32, depth),
                &terms.word(32, size.into()),
            ),
            3 => terms.and(&self.term(32, depth), &near),
            _ => terms.binary(
                BinaryOp::Add,
                &near,
                &terms.resize(&self.term(2, depth), 32, true),
            ),
        }
    }
}

fn pick<T: Clone>(random: &mut SmallRng, choices: &[T]) -> T {
    choices.choose(random).expect("at least one choice").clone()
}
