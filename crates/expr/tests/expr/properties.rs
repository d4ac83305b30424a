//! Random terms, simplified and not, against a plain reading of what each operator means.

use std::collections::HashMap;

use klee_basic::{BitVec, UnaryOp, Width};
use klee_expr::testing::Generator;
use klee_expr::{Kind, Model, PostOrder, Term, Terms};

const WIDTH_SETS: [&[Width]; 5] = [
    &[1, 2, 3, 4],
    &[1, 8, 32],
    &[8, 16, 32, 64],
    &[1, 7, 33, 63, 64],
    &[8, 64, 65, 128, 131],
];

/// The value of every part of a term.
fn plain_values<'a>(root: &'a Term, model: &Model) -> HashMap<&'a Term, BitVec> {
    let mut values: HashMap<&Term, BitVec> = HashMap::new();
    for term in PostOrder::new([root]) {
        let value = match term.kind() {
            Kind::Constant(value) => value.clone(),
            Kind::Input { array, index } => {
                BitVec::new(8, model.bytes(array)[*index as usize].into())
            }
            Kind::Read { array, index } => {
                let stored = model
                    .bytes(array.root())
                    .get(values[index].low_u64() as usize)
                    .copied();
                match (
                    stored,
                    array
                        .writes()
                        .find(|write| values[&write.index] == values[index]),
                ) {
                    (None, _) => BitVec::zero(8),
                    (_, Some(write)) => values[&write.value].clone(),
                    (Some(byte), None) => BitVec::new(8, byte.into()),
                }
            }
            Kind::Not(operand) => values[operand].not(),
            Kind::Binary(op, left, right) => values[left].binary(*op, &values[right]),
            Kind::Compare(op, left, right) => {
                BitVec::from_bool(values[left].compare(*op, &values[right]))
            }
            Kind::Select(condition, if_true, if_false) => values[if values[condition].is_zero() {
                if_false
            } else {
                if_true
            }]
            .clone(),
            Kind::Extract { operand, offset } => values[operand].extract(*offset, term.width()),
            Kind::Concat(high, low) => values[high].concat(&values[low]),
            Kind::ZeroExtend(operand) => values[operand].resize(term.width(), false),
            Kind::SignExtend(operand) => values[operand].resize(term.width(), true),
        };
        values.insert(term, value);
    }
    values
}

/// Calls `check` with random terms that are not simplified.
pub fn for_random_terms(seeds: u64, mut check: impl FnMut(&Terms, &mut Generator, &Term)) {
    let terms = Terms::new();
    for seed in 0..seeds {
        let widths = WIDTH_SETS[seed as usize % WIDTH_SETS.len()];
        let mut generator = Generator::new(&terms.verbatim(), seed, &[2, 9]).with_widths(widths);
        for depth in 1..=4 {
            let width = generator.width();
            for term in [generator.term(width, depth), generator.condition(depth - 1)] {
                check(&terms, &mut generator, &term);
            }
        }
    }
}

#[test]
fn rewriting_and_evaluation_keep_the_value() {
    for_random_terms(6000, |terms, generator, verbatim| {
        let simplified = terms.substitute(verbatim, |_| None);
        for _ in 0..4 {
            let model = generator.model();
            let expected = &plain_values(verbatim, &model)[verbatim];
            assert_eq!(&model.evaluate(verbatim), expected, "{verbatim}\n{model:?}");
            assert_eq!(
                &model.evaluate(&simplified),
                expected,
                "{verbatim}\n{simplified}\n{model:?}"
            );
        }
    });
}

#[test]
fn known_inputs_fold_to_the_value() {
    for_random_terms(1000, |terms, generator, verbatim| {
        let model = generator.model();
        let folded = terms.substitute(verbatim, |term| {
            matches!(term.kind(), Kind::Read { .. } | Kind::Input { .. })
                .then(|| terms.constant(model.evaluate(term)))
        });
        assert_eq!(
            folded.as_constant(),
            Some(&plain_values(verbatim, &model)[verbatim]),
            "{verbatim}"
        );
    });
}

#[test]
fn bounds_and_known_bits_hold() {
    for_random_terms(2500, |terms, generator, verbatim| {
        for root in [verbatim, &terms.substitute(verbatim, |_| None)].repeat(2) {
            for (term, value) in plain_values(root, &generator.model()) {
                let (bits, (min, max), (zeros, ones)) =
                    (value.low_u64(), term.unsigned_bounds(), term.known_bits());
                assert!(
                    (min..=max).contains(&bits),
                    "{bits} is outside {min}..={max}: {term}"
                );
                assert_eq!((bits & zeros, bits & ones), (0, ones), "{term}");
                let (count, low) = term.known_low_bits();
                assert_eq!(bits & klee_basic::word::mask(count), low, "{term}");
                if term.width() <= 64 {
                    let (least, most) = term.signed_bounds();
                    let signed = klee_basic::word::sign_extend(bits, term.width());
                    assert!((least..=most).contains(&signed), "{signed}: {term}");
                }
            }
        }
    });
}

#[test]
fn a_choice_as_a_sum_has_the_value_of_the_choice() {
    use klee_basic::BinaryOp::Add;
    for_random_terms(1500, |terms, generator, verbatim| {
        let (base, width) = (terms.substitute(verbatim, |_| None), verbatim.width());
        let mut sum = base.clone();
        for step in [1_u64, 3, u64::MAX] {
            let step = terms.word(width, step & klee_basic::word::mask(width.min(64)));
            let condition = terms.extract(&base, width / 2, 1);
            let stepped = terms.binary(Add, &sum, &step);
            let [chosen, added] = [Terms::select, Terms::select_as_sum].map(|choose| {
                let inner = choose(terms, &condition, &stepped, &sum);
                choose(terms, &terms.extract(&base, 0, 1), &base, &inner)
            });
            let model = generator.model();
            assert_eq!(model.evaluate(&added), model.evaluate(&chosen), "{chosen}");
            sum = added;
        }
    });
}

#[test]
fn only_the_listed_inputs_matter() {
    for_random_terms(1000, |terms, generator, verbatim| {
        for term in [verbatim, &terms.substitute(verbatim, |_| None)] {
            let (model, mut other) = (generator.model(), generator.model());
            for (array, index) in term.inputs().bytes() {
                other.set_byte(array, index, model.byte(array, index));
            }
            assert_eq!(model.evaluate(term), other.evaluate(term), "{term}");
        }
    });
}

#[test]
fn loading_stored_bytes_gives_back_the_value() {
    for_random_terms(1500, |terms, _, verbatim| {
        let value = terms.substitute(verbatim, |_| None);
        // These are made of parts, and come back as an equal term that may be grouped otherwise.
        let has_parts = |term: &Term| matches!(term.kind(), Kind::Concat(..) | Kind::ZeroExtend(_));
        if !value.width().is_multiple_of(8) || has_parts(&value) {
            return;
        }
        let bytes = || (0..value.width() / 8).map(|index| terms.extract(&value, 8 * index, 8));
        assert_eq!(
            bytes()
                .reduce(|low, high| terms.concat(&high, &low))
                .as_ref(),
            Some(&value)
        );
        assert_eq!(
            bytes()
                .rev()
                .reduce(|high, low| terms.concat(&high, &low))
                .as_ref(),
            Some(&value)
        );
    });
}

#[test]
fn unary_operators_expand_to_their_value() {
    use UnaryOp::{CountOnes, LeadingZeros, ReverseBits, SwapBytes, TrailingZeros};
    let terms = Terms::new();
    let mut generator = Generator::new(&terms, 1, &[20]);
    for width in [1, 2, 3, 7, 8, 16, 31, 32, 64, 65, 128, 136] {
        for op in [
            CountOnes,
            LeadingZeros,
            TrailingZeros,
            SwapBytes,
            ReverseBits,
        ] {
            if op == SwapBytes && width % 8 != 0 {
                continue;
            }
            for _ in 0..20 {
                let (operand, model) = (generator.term(width, 0), generator.model());
                let expected = model.evaluate(&operand).unary(op);
                assert_eq!(
                    model.evaluate(&terms.unary(op, &operand)),
                    expected,
                    "{op:?} of {operand}"
                );
            }
        }
    }
}
