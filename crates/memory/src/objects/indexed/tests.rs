//! The values that an offset may have, and the form that an access at it takes.

use klee_expr::{Model, Part, PostOrder, Terms};

use super::*;
use crate::objects::{Blank, Origin};
use crate::value::Provenance;

struct Subject {
    algebra: Algebra,
    index: Array,
    contents: Contents,
}

impl Subject {
    fn new(blank: Blank) -> Self {
        let terms = Terms::new();
        Self {
            index: terms.input("index", 2),
            algebra: Algebra {
                commutes_floats: false,
                terms,
                pointer_width: 64,
            },
            contents: Contents::new(blank),
        }
    }

    /// Plain bytes with no pattern that a rewrite could use.
    fn with_table(size: u64) -> Self {
        let mut subject = Self::new(Blank::Zero);
        let bytes: Vec<_> = (0..size).map(table_byte).collect();
        subject.contents.store_bytes(0, &bytes);
        subject
    }

    /// `first + step * index`, for `count` indices.
    fn offset(&self, first: u64, step: u64, count: u64) -> Offset {
        let terms = &self.algebra.terms;
        let [low, high] = [0, 1].map(|byte| terms.read_at(&self.index, byte));
        let index = terms.resize(&terms.concat(&high, &low), 64, false);
        let scaled = terms.binary(BinaryOp::Mul, &index, &terms.word(64, step));
        let term = terms.binary(BinaryOp::Add, &scaled, &terms.word(64, first));
        Offset::within(term, 0, first + step * count - 1)
    }

    fn evaluate(&self, value: &Value, size: u32, index: u16) -> u64 {
        let mut model = Model::default();
        model.set_bytes(&self.index, &index.to_le_bytes());
        (model.evaluate(&value.term(&self.algebra.terms, 8 * size))).low_u64()
    }

    /// The array that a byte is read from, unless it is an if-then-else.
    fn array_behind(&self, byte: &Value) -> Option<Array> {
        let parts = PostOrder::new(byte.as_term()).parts();
        let arrays = parts.filter_map(|part| match part {
            Part::Array(array) if *array != self.index => Some(array.clone()),
            _ => None,
        });
        arrays.max_by_key(|array| array.writes().count())
    }

    fn array_read_at(&self, offset: &Offset) -> Option<Array> {
        self.array_behind(&self.contents.read(&self.algebra, offset, 1))
    }

    fn write(&mut self, offset: &Offset, size: u32, bits: u64) {
        (self.contents).write(&self.algebra, offset, size, &Value::Word(bits));
    }
}

fn table_byte(offset: u64) -> u8 {
    (offset * offset % 251) as u8
}

#[test]
fn an_offset_has_only_the_values_that_its_bounds_and_low_bits_allow() {
    let subject = Subject::new(Blank::Zero);
    assert!(matches!(subject.offset(13, 8, 1), Offset::Fixed(13)));
    let measures = |offset: &Offset| (offset.count(), offset.span(), offset.write_cost());
    assert_eq!(measures(&Offset::Fixed(13)), (1, 0, 0));
    assert_eq!(measures(&subject.offset(13, 8, 5)), (5, 32, 4 * 64));
    assert_eq!(measures(&subject.offset(13, 8, 300)), (300, 2392, 2392));

    let Offset::Varying(VaryingOffset { term, .. }) = subject.offset(13, 8, 5) else {
        panic!("five values vary")
    };
    let Offset::Varying(narrowed) = Offset::within(term, 22, 60) else {
        panic!("29, 37, 45 and 53 vary")
    };
    assert_eq!((narrowed.first, narrowed.last, narrowed.step), (29, 53, 8));
}

#[test]
fn an_advanced_offset_reads_further_on() {
    let subject = Subject::with_table(400);
    for count in [1, 5, 40] {
        let offset = subject.offset(13, 8, count).advanced(&subject.algebra, 3);
        assert_eq!(offset.count(), count);
        let byte = subject.contents.read(&subject.algebra, &offset, 1);
        for index in 0..count {
            let expected = u64::from(table_byte(16 + 8 * index));
            assert_eq!(subject.evaluate(&byte, 1, index as u16), expected);
        }
    }
}

#[test]
fn a_read_takes_an_array_only_for_many_offsets_that_lie_close() {
    let subject = Subject::with_table(8000);
    for (step, count, is_array) in [
        (1, 16, false),
        (1, 17, true),
        (128, 20, true),
        (256, 20, false),
    ] {
        let array = subject.array_read_at(&subject.offset(5, step, count));
        let size = is_array.then_some((step * (count - 1) + 1) as u32);
        assert_eq!(array.map(|it| it.size()), size, "{count} by {step}");
    }
    for (count, is_array) in [(4096, false), (4097, true)] {
        let offset = subject.offset(5, 1, count);
        let byte = (subject.contents).read_as_choice(&subject.algebra, &offset, 1);
        assert_eq!(subject.array_behind(&byte).is_some(), is_array);
        assert_eq!(subject.evaluate(&byte, 1, 99), u64::from(table_byte(104)));
    }
}

#[test]
fn a_read_at_many_offsets_keeps_marks() {
    let mut subject = Subject::new(Blank::Zero);
    let (offset, origin) = (subject.offset(8, 8, 100), Origin::from_code(3).unwrap());
    for at in 1..=100 {
        (subject.contents).store(8 * at, 8, &Value::Pointer(origin, at));
    }
    let pointer = subject.contents.read(&subject.algebra, &offset, 8);
    assert_eq!(pointer.provenance(), Provenance::Object(origin));
    assert_eq!(subject.evaluate(&pointer, 8, 41), 42);

    let fresh = Contents::new(Blank::Uninitialised).read(&subject.algebra, &offset, 2);
    let shadow = fresh.uninitialised().unwrap();
    assert!((0..100).all(|index| subject.evaluate(shadow, 2, index) == 0xFFFF));
}

#[test]
fn writes_at_many_offsets_go_into_one_array() {
    let mut subject = Subject::with_table(1000);
    subject.write(&subject.offset(100, 1, 256), 1, 7);
    assert!(subject.contents.has_values(200, 1));

    let mut subject = Subject::with_table(1000);
    let offset = subject.offset(100, 1, 257);
    subject.write(&offset, 2, 0x0707);
    subject.write(&offset.advanced(&subject.algebra, 4), 1, 9);
    let Some((_, Piece::Array { array, .. })) = subject.contents.pieces(200, 1).next() else {
        panic!("the byte is in no array")
    };
    // The second write reaches three bytes further than the first.
    assert_eq!(array.writes().count(), 2 + 3 + 1);
    assert_eq!(array.size(), 258 + 2 * WRITE_MARGIN as u32);
}

#[test]
fn the_parts_of_a_long_write_share_an_array() {
    for (count, size, is_array) in [(256, 400, false), (257, 0, false), (257, 400, true)] {
        let mut subject = Subject::with_table(1000);
        let offset = subject.offset(100, 1, count);
        (subject.contents).prepare_to_write(&subject.algebra, &offset, size);
        let pieces = subject.contents.pieces(0, 1000);
        let held = pieces.filter(|(_, piece)| matches!(piece, Piece::Array { .. }));
        let held: usize = held.map(|(_, piece)| piece.len()).sum();
        assert_eq!(held, if is_array { 656 } else { 0 });
    }
}

#[test]
fn the_writes_that_an_array_needs_are_counted_beforehand() {
    let mut subject = Subject::with_table(1000);
    let offset = subject.offset(100, 1, 300);
    let needs = |subject: &Subject, writes: u64| {
        let exceeds = |limit| subject.contents.needs_more_writes(&offset, 4, limit);
        assert!(
            !exceeds(writes) && (writes == 0 || exceeds(writes - 1)),
            "{writes}"
        );
    };
    needs(&subject, 0);
    let input = subject.algebra.terms.input("input", 1000);
    subject.contents.store_array(252, 151, input.clone(), 252);
    needs(&subject, 151);
    // With half of the range in one array, it is the others that are written.
    subject.contents.store_array(200, 203, input, 200);
    needs(&subject, 100);
    let byte = subject.algebra.terms.read_at(&subject.index, 0).into();
    subject.contents.fill(0, 1000, &byte);
    needs(&subject, 303);
    assert!(!subject.contents.needs_more_writes(&Offset::Fixed(0), 4, 1));
}
