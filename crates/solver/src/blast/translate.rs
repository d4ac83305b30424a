//! Gives each term its bits in the gate graph.
//!
//! Invariant: a term's bits are a function of the input bits alone; no constraint is built in.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Array, Kind, PostOrder, Term, Write};
use rustc_hash::FxHashMap;

use super::circuits::Word;
use super::gates::{Bit, Gates};
use crate::deadline::Deadline;
use crate::{Effort, Unknown};

/// The gates that one query may add. What needs more suits a solver that works on words.
const GATE_BUDGET: usize = 1 << 21;
/// The gates and stored bits that are worth keeping, beyond what the last query used.
const SPARE_GATES: usize = 1 << 19;
const SPARE_BITS: usize = 1 << 22;
/// The most bytes that a read chooses among.
const MAX_INPUT_CHOICES: u64 = 1 << 12;
const MAX_CONSTANT_CHOICES: u64 = 1 << 18;

type ByteBits = [Bit; 8];

#[derive(Default)]
pub struct Translator {
    gates: Gates,
    /// Where each term's bits start in `bits`.
    starts: FxHashMap<Term, usize>,
    bits: Vec<Bit>,
    input_bytes: Vec<(Array, u32)>,
    input_numbers: FxHashMap<(Array, u32), u32>,
    gates_in_use: usize,
}

/// A read of an array without writes.
struct Lookup<'a> {
    array: &'a Array,
    index: &'a [Bit],
    first: u64,
    last: u64,
}

fn constant_byte(value: u8) -> ByteBits {
    std::array::from_fn(|bit| Bit::constant(value >> bit & 1 == 1))
}

impl Translator {
    pub fn gates(&self) -> &Gates {
        &self.gates
    }

    pub fn term_count(&self) -> usize {
        self.starts.len()
    }

    /// The input byte whose bits have the numbers `8 * number` and up.
    pub fn input_byte(&self, number: u32) -> (&Array, u32) {
        let (array, index) = &self.input_bytes[number as usize];
        (array, *index)
    }

    pub fn note_use(&mut self, gates: usize) {
        self.gates_in_use = gates;
    }

    pub fn is_bloated(&self) -> bool {
        self.gates.len() > SPARE_GATES + 4 * self.gates_in_use
            || self.bits.len() + 8 * self.starts.len() > SPARE_BITS + 16 * self.gates_in_use
    }

    /// The bit of each condition, or `None` if they are too large for this stage.
    pub fn conditions(
        &mut self,
        conditions: &[&Term],
        effort: Effort,
        deadline: &Deadline,
    ) -> Result<Option<Vec<Bit>>, Unknown> {
        let gate_limit = self.gates.len() + effort.share_of(GATE_BUDGET);
        let bit_limit = self.bits.len() + 8 * effort.share_of(GATE_BUDGET);
        let mut next_poll = 0;
        let mut walk = PostOrder::new(conditions.iter().copied());
        while let Some(term) = walk.next_unless(|term| self.starts.contains_key(term)) {
            if self.gates.len() + self.bits.len() >= next_poll {
                deadline.check()?;
                next_poll = self.gates.len() + self.bits.len() + 4096;
            }
            let is_affordable = self.gates.len() < gate_limit && self.bits.len() < bit_limit;
            let Some(mut word) = is_affordable.then(|| self.word(term)).flatten() else {
                return Ok(None);
            };
            let (zeros, ones) = term.known_bits();
            for (position, bit) in word.iter_mut().enumerate().take(64) {
                if (zeros | ones) >> position & 1 == 1 {
                    *bit = Bit::constant(ones >> position & 1 == 1);
                }
            }
            self.starts.insert(term.clone(), self.bits.len());
            self.bits.extend(word);
        }
        Ok(Some(
            conditions
                .iter()
                .map(|term| self.bits[self.starts[*term]])
                .collect(),
        ))
    }

    /// The bits of a term whose operands have theirs.
    fn word(&mut self, term: &Term) -> Option<Word> {
        let width = term.width() as usize;
        let of = |operand: &Term| &self.bits[self.starts[operand]..][..operand.width() as usize];
        let extended = |operand, fill| {
            let mut word = of(operand).to_vec();
            word.resize(width, fill);
            word
        };
        Some(match term.kind() {
            Kind::Constant(value) => (0..term.width())
                .map(|bit| Bit::constant(value.bit(bit)))
                .collect(),
            Kind::Input { array, index } => self.input(array, *index).to_vec(),
            Kind::Read { array, index } => return self.read(array, index),
            Kind::Not(operand) => of(operand).iter().map(|bit| !*bit).collect(),
            Kind::Binary(op, ..) if is_quadratic(*op) && width * width > GATE_BUDGET / 4 => {
                return None;
            }
            Kind::Binary(op, left, right) => self.gates.binary(*op, of(left), of(right)),
            Kind::Compare(op, left, right) => vec![self.gates.compare(*op, of(left), of(right))],
            Kind::Select(condition, then, otherwise) => {
                self.gates
                    .select_word(of(condition)[0], of(then), of(otherwise))
            }
            Kind::Extract { operand, offset } => of(operand)[*offset as usize..][..width].to_vec(),
            Kind::Concat(high, low) => [of(low), of(high)].concat(),
            Kind::ZeroExtend(operand) => extended(operand, Bit::FALSE),
            Kind::SignExtend(operand) => extended(operand, *of(operand).last()?),
        })
    }

    fn input(&mut self, array: &Array, index: u32) -> ByteBits {
        let number = *self
            .input_numbers
            .entry((array.clone(), index))
            .or_insert_with(|| {
                self.input_bytes.push((array.clone(), index));
                self.input_bytes.len() as u32 - 1
            });
        std::array::from_fn(|bit| self.gates.input(8 * number + bit as u32))
    }

    fn read(&mut self, array: &Array, index: &Term) -> Option<Word> {
        let (first, last) = index.unsigned_bounds();
        let size = u64::from(array.size());
        let most_choices = match array.constant_bytes() {
            Some(_) => MAX_CONSTANT_CHOICES,
            None => MAX_INPUT_CHOICES,
        };
        let may_hit = |write: &&Write| {
            let (write_first, write_last) = write.index.unsigned_bounds();
            write_first <= last && first <= write_last
        };
        let writes: Vec<_> = array.writes().filter(may_hit).collect();
        if size.min(last + 1).saturating_sub(first) > most_choices
            || writes.len() > GATE_BUDGET / 64
        {
            return None;
        }

        let index = self.bits[self.starts[index]..][..32].to_vec();
        let lookup = Lookup {
            array: array.root(),
            index: &index,
            first,
            last,
        };
        let mut value = self
            .choose(&lookup, 0, 32)
            .unwrap_or(constant_byte(0))
            .to_vec();
        for write in writes.iter().rev() {
            let of = |term: &Term| &self.bits[self.starts[term]..][..term.width() as usize];
            let hits = self.gates.equal(&index, of(&write.index));
            value = self.gates.select_word(hits, of(&write.value), &value);
        }
        if last >= size && !writes.is_empty() {
            let size: Word = (0..32)
                .map(|bit| Bit::constant(size >> bit & 1 == 1))
                .collect();
            let is_inside = self.gates.compare(CompareOp::Ult, &index, &size);
            value = self.gates.select_word(is_inside, &value, &constant_byte(0));
        }
        Some(value)
    }

    /// A tree of multiplexers over the `2^level` bytes from `base`, or `None` if the index is never
    /// among them. Equal subtrees are shared, and so are their bits in a constant table.
    fn choose(&mut self, lookup: &Lookup, base: u64, level: u32) -> Option<ByteBits> {
        let end = base + (1 << level);
        if end <= lookup.first || base > lookup.last {
            return None;
        }
        if base >= lookup.array.size().into() {
            return Some(constant_byte(0));
        }
        if level == 0 {
            return Some(match lookup.array.constant_bytes() {
                Some(bytes) => constant_byte(bytes[base as usize]),
                None => self.input(lookup.array, base as u32),
            });
        }
        let selector = lookup.index[level as usize - 1];
        let mut half = |is_upper: bool| {
            let base = base + (u64::from(is_upper) << (level - 1));
            let is_possible = selector.as_constant() != Some(!is_upper);
            is_possible.then(|| self.choose(lookup, base, level - 1))?
        };
        match (half(false), half(true)) {
            (Some(lower), Some(upper)) if lower != upper => Some(std::array::from_fn(|bit| {
                self.gates.select(selector, upper[bit], lower[bit])
            })),
            (lower, upper) => lower.or(upper),
        }
    }
}

/// Whether the operator's circuit grows with the square of its width.
pub fn is_quadratic(op: BinaryOp) -> bool {
    use BinaryOp::{Mul, SDiv, SRem, UDiv, URem};
    matches!(op, Mul | UDiv | SDiv | URem | SRem)
}
