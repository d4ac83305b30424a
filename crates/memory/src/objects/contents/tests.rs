//! Random operations on contents, checked against a plain byte vector under a model.

use klee_basic::BinaryOp;
use klee_expr::{Model, Terms};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;
use crate::objects::Offset;

const SIZE: u64 = 700;

struct Subject {
    algebra: Algebra,
    random: SmallRng,
    model: Model,
    contents: Contents,
    expected: Vec<u8>,
    inputs: u32,
}

impl Subject {
    fn new(seed: u64) -> Self {
        Self {
            algebra: Algebra {
                commutes_floats: false,
                terms: Terms::new(),
                pointer_width: 64,
            },
            random: SmallRng::seed_from_u64(seed),
            model: Model::default(),
            contents: Contents::new(Blank::Uninitialised),
            expected: vec![UNINITIALISED_BYTE; SIZE as usize],
            inputs: 0,
        }
    }

    fn random_bytes(&mut self, length: u64) -> Vec<u8> {
        (0..length).map(|_| self.random.random()).collect()
    }

    fn input(&mut self, bytes: &[u8]) -> Array {
        self.inputs += 1;
        let array = self
            .algebra
            .terms
            .input(&format!("input{}", self.inputs), bytes.len() as u32);
        self.model.set_bytes(&array, bytes);
        array
    }

    fn symbolic(&mut self, bytes: &[u8]) -> Value {
        let mut holder = Contents::new(Blank::Zero);
        holder.store_array(0, bytes.len() as u64, self.input(bytes), 0);
        holder.load(&self.algebra, 0, bytes.len() as u32)
    }

    fn value(&mut self, bytes: &[u8]) -> Value {
        let bits = Value::from_bits(
            &self.algebra.terms,
            BitVec::from_le_bytes(8 * bytes.len() as u32, bytes),
        );
        match (self.random.random_range(0..3), bits) {
            (0, _) => self.symbolic(bytes),
            (1, Value::Word(address)) => Value::Pointer(Origin::from_code(7).unwrap(), address),
            (_, bits) => bits,
        }
    }

    /// A fixed or symbolic offset for `size` bytes, and its value under the model.
    fn offset(&mut self, size: u64) -> (Offset, usize) {
        let step = 1 << self.random.random_range(0..3);
        let at = self.random.random_range(0..=SIZE - size) / step * step;
        let reach = [0, 10, 100, SIZE][self.random.random_range(0..4)];
        let index = self.symbolic(&(at / step).to_le_bytes());
        let term = self
            .algebra
            .binary(BinaryOp::Mul, 64, &index, &Value::Word(step))
            .term(&self.algebra.terms, 64);
        (
            Offset::within(
                term,
                at.saturating_sub(reach),
                (at + reach).min(SIZE - size),
            ),
            at as usize,
        )
    }

    fn change(&mut self) {
        let length = self.random.random_range(1..200);
        let at =
            self.random.random_range(0..=SIZE - length) & [!0, !63][self.random.random_range(0..2)];
        let (at, bytes) = match self.random.random_range(0..5) {
            0 => {
                let from = self.random.random_range(0..=SIZE - length)
                    & [!0, !63][self.random.random_range(0..2)];
                self.contents
                    .copy_from(at, &self.contents.clone(), from, length);
                (
                    at as usize,
                    self.expected[from as usize..][..length as usize].to_vec(),
                )
            }
            1 => {
                let byte = self.random_bytes(1);
                let value = self.value(&byte);
                self.contents.fill(at, length, &value);
                (at as usize, byte.repeat(length as usize))
            }
            2 => {
                let bytes = self.random_bytes(length);
                let array = self.input(&bytes);
                self.contents.store_array(at, length, array, 0);
                (at as usize, bytes)
            }
            _ => {
                let size = self.random.random_range(1..12);
                let (bytes, (offset, at)) = (self.random_bytes(size), self.offset(size));
                let value = self.value(&bytes);
                self.contents
                    .write(&self.algebra, &offset, size as u32, &value);
                (at, bytes)
            }
        };
        self.expected[at..at + bytes.len()].copy_from_slice(&bytes);
    }

    fn bytes_of(&self, value: &Value, size: u32) -> Vec<u8> {
        self.model
            .evaluate(&value.term(&self.algebra.terms, 8 * size))
            .to_le_bytes()
            .to_vec()
    }
}

#[test]
fn reads_give_what_was_written() {
    for seed in 0..30 {
        let mut subject = Subject::new(seed);
        for _ in 0..20 {
            subject.change();
            let size = subject.random.random_range(1..12);
            let (offset, at) = subject.offset(size.into());
            let value = subject.contents.read(&subject.algebra, &offset, size);
            assert_eq!(
                subject.bytes_of(&value, size),
                subject.expected[at..at + size as usize],
                "seed {seed}"
            );
        }
        for at in 0..SIZE - 4 {
            let value = subject.contents.load(&subject.algebra, at, 4);
            let assembled = subject.contents.assemble(&subject.algebra, at, 4);
            assert_eq!(value, assembled, "seed {seed}, offset {at}");
            if at % 4 == 0 {
                let page = subject.contents.page(at);
                if let Some((origin, address)) = page.load_pointer::<4>(at as usize % PAGE_SIZE) {
                    assert_eq!(value, Value::Pointer(origin, address), "seed {seed}");
                }
                assert_eq!(
                    subject.bytes_of(&value, 4),
                    subject.expected[at as usize..][..4],
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn a_pointer_copied_byte_by_byte_keeps_its_origin() {
    let Subject {
        algebra,
        mut contents,
        ..
    } = Subject::new(0);
    let pointer = Value::Pointer(Origin::from_code(3).unwrap(), 0x1234_5678_9ABC);
    contents.store(8, 8, &pointer);
    for byte in 0..8 {
        contents.store(61 + byte, 1, &contents.load(&algebra, 8 + byte, 1));
    }
    assert_eq!(contents.load(&algebra, 61, 8), pointer);
    assert_eq!(
        contents.load(&algebra, 60, 2).uninitialised(),
        Some(&Value::Word(0xFF))
    );
}

#[test]
fn an_image_has_the_bytes_of_a_model_and_says_which_were_symbolic() {
    for seed in 0..10 {
        let mut subject = Subject::new(seed);
        (0..10).for_each(|_| subject.change());
        let image = (subject.contents).image(&subject.algebra, &subject.model, 3..SIZE);
        assert_eq!(image.bytes, subject.expected[3..], "seed {seed}");
    }
    let mut subject = Subject::new(0);
    let (origin, symbolic) = (Origin::from_code(3).unwrap(), subject.symbolic(&[5, 6]));
    subject.contents.store(0, 8, &Value::Pointer(origin, 1));
    subject.contents.store(8, 2, &symbolic);
    let image = (subject.contents).image(&subject.algebra, &subject.model, 0..12);
    assert_eq!(image.origins, [origin]);
    let example = (symbolic.as_term().unwrap().clone(), BitVec::new(16, 0x0605));
    assert_eq!(image.examples, [example]);
}

#[test]
fn a_long_copy_brings_the_one_byte_that_was_written() {
    let Subject { algebra, .. } = Subject::new(0);
    let byte = |contents: &Contents, at| contents.load(&algebra, at, 1);
    for written in [0, 999, 1000, 3000, 5999, 6000, 9000] {
        let mut source = Contents::new(Blank::of_byte(3));
        source.store_bytes(written, &[9]);
        let mut target = Contents::new(Blank::Uninitialised);
        target.copy_from(70, &source, 1000, 5000);
        for at in 0..5000 {
            assert_eq!(byte(&target, 70 + at), byte(&source, 1000 + at));
        }
        for outside in [69, 5070] {
            assert_eq!(
                byte(&target, outside).uninitialised(),
                Some(&Value::Word(0xFF))
            );
        }
    }
}

#[test]
fn blank_pages_take_no_memory() {
    let mut contents = Contents::new(Blank::of_byte(0));
    assert_eq!(contents.blank(), Blank::Zero);
    contents.fill(0, 640, &Value::Word(1));
    contents.fill(60, 200, &Value::Word(0));
    contents.copy_from(384, &Contents::new(Blank::Zero), 64, 192);
    let written: Vec<_> = contents.written_ranges().collect();
    assert_eq!(written, [0..64, 256..320, 320..384, 576..640]);
}

#[test]
fn two_contents_differ_only_in_the_pages_whose_bytes_do() {
    let mut ours = Contents::new(Blank::Zero);
    ours.store_bytes(0, &[1; 200]);
    let mut theirs = ours.clone();
    theirs.store_bytes(10, &[1]);
    theirs.store_bytes(70, &[2]);
    theirs.store_bytes(300, &[2]);
    ours.store_bytes(400, &[0]);
    ours.store_bytes(500, &[2]);
    let ranges = ours.ranges_differing_from(&theirs);
    assert_eq!(ranges, [64..128, 256..320, 448..512]);
}

#[test]
fn a_copy_of_unwritten_pages_brings_their_blank() {
    let Subject { algebra, .. } = Subject::new(0);
    let mut target = Contents::new(Blank::Zero);
    target.copy_from(128, &Contents::new(Blank::of_byte(3)), 64, 128);
    let words = [127, 255].map(|at| target.load(&algebra, at, 2));
    assert_eq!(words, [0x0300, 0x0003].map(Value::Word));
}

#[test]
fn a_value_that_crosses_pages_keeps_its_form() {
    let Subject {
        algebra,
        mut contents,
        ..
    } = Subject::new(0);
    let origin = Origin::from_code(3).unwrap();
    let wide = Value::from_bits(&algebra.terms, BitVec::new(128, 5));
    for (value, size) in [
        (Value::Word(5), 8),
        (Value::Pointer(origin, 5), 8),
        (wide, 16),
    ] {
        contents.store(60, size, &value);
        assert_eq!(contents.load(&algebra, 60, size), value);
        let is_plain = |(_, piece)| matches!(piece, Piece::Plain { .. });
        assert!(contents.pieces(60, size.into()).all(is_plain));
    }
}

#[test]
fn part_of_a_marked_value_has_its_bytes_and_its_marks() {
    let Subject {
        algebra,
        mut contents,
        model,
        ..
    } = Subject::new(0);
    let marks = Marks {
        uninitialised: Some(Value::Word(0xFF_0000)),
        ..Marks::default()
    };
    contents.store(0, 4, &Value::Word(0x0403_0201).with_marks(marks));
    assert_eq!(contents.image(&algebra, &model, 1..4).bytes, [2, 3, 4]);
    assert_eq!(
        contents.load(&algebra, 1, 2).uninitialised(),
        Some(&Value::Word(0xFF00))
    );
}
