//! Finds the operands of a run's comparisons in its input.
//!
//! A program mostly compares input as it has read it. Writing the other operand over the place where
//! one stands then makes the two equal, without a solver.

use klee_concrete::{Comparison, Streams};
use memchr::memmem;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};

/// The comparisons of one instruction may give this many replacements, so that a loop cannot crowd
/// out the rest.
const MOST_PER_INSTRUCTION: u32 = 24;
/// This many different comparisons are looked for.
const MOST_COMPARISONS: usize = 1024;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Replacement {
    Bytes {
        stream: usize,
        old: Vec<u8>,
        new: Vec<u8>,
    },
    /// The length of the first stream was compared with this.
    Length(usize),
}

pub(super) fn find(
    comparisons: &[Comparison],
    input: &Streams,
    random: &mut SmallRng,
) -> Vec<Replacement> {
    let mut seen = FxHashSet::default();
    let mut distinct: Vec<_> = comparisons.iter().filter(|it| seen.insert(*it)).collect();
    distinct.shuffle(random);
    let (mut found, mut counts) = (Vec::new(), FxHashMap::<_, u32>::default());
    let mut looked_for = 0;
    for comparison in distinct {
        match *comparison {
            Comparison::Texts([ref one, ref other]) => {
                add_if_present(&mut found, input, one, other);
                add_if_present(&mut found, input, other, one);
            }
            Comparison::Numbers {
                values: [one, other],
                bytes,
                at,
            } => {
                let count = counts.entry(at).or_default();
                *count += 1;
                if *count > MOST_PER_INSTRUCTION {
                    continue;
                }
                add_number(&mut found, input, one, other, bytes);
                add_number(&mut found, input, other, one, bytes);
            }
        }
        looked_for += 1;
        if looked_for == MOST_COMPARISONS {
            break;
        }
    }
    found
}

fn add_if_present(found: &mut Vec<Replacement>, input: &Streams, old: &[u8], new: &[u8]) -> bool {
    let has_old = |stream: &Vec<u8>| !old.is_empty() && memmem::find(stream, old).is_some();
    let streams = (0..input.len()).filter(|stream| has_old(&input[*stream]));
    let before = found.len();
    found.extend(streams.map(|stream| Replacement::Bytes {
        stream,
        old: old.to_vec(),
        new: new.to_vec(),
    }));
    found.len() > before
}

/// Looks for a number in both byte orders, at the greatest size that holds both values and is present.
fn add_number(found: &mut Vec<Replacement>, input: &Streams, old: u64, new: u64, bytes: u8) {
    if input.first().is_some_and(|first| first.len() as u64 == old) && new < 1 << 20 {
        found.push(Replacement::Length(new as usize));
    }
    let fits = |value: u64, size: usize| {
        let above = &value.to_le_bytes()[size..bytes.into()];
        above.iter().all(|byte| *byte == 0) || above.iter().all(|byte| *byte == 0xff)
    };
    let sizes = [8, 4, 2, 1]
        .into_iter()
        .filter(|size| *size <= usize::from(bytes));
    for size in sizes.take_while(|size| fits(old, *size) && fits(new, *size)) {
        let little = [old, new].map(u64::to_le_bytes);
        let big = [old, new].map(u64::to_be_bytes);
        let is_little = add_if_present(found, input, &little[0][..size], &little[1][..size]);
        let is_big =
            size > 1 && add_if_present(found, input, &big[0][8 - size..], &big[1][8 - size..]);
        // Zeros are everywhere, and say nothing of the size.
        if (is_little || is_big) && old != 0 {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use klee_concrete::Comparison;
    use klee_ir::Pc;
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::{Replacement, find};

    #[test]
    fn an_operand_is_found_as_the_program_may_have_read_it() {
        let bytes = |old: &[u8], new: &[u8]| Replacement::Bytes {
            stream: 0,
            old: old.into(),
            new: new.into(),
        };
        let cases = [
            (
                "little-endian",
                [0x6463_6261, 0x0403_0201],
                vec![bytes(b"abcd", &[1, 2, 3, 4])],
            ),
            (
                "big-endian and narrow",
                [0x0102, 0x6263],
                vec![bytes(b"bc", &[1, 2])],
            ),
            (
                "a negative char",
                [0x65, 0xffff_fff0],
                vec![bytes(b"e", &[0xf0])],
            ),
            ("the length", [5, 128], vec![Replacement::Length(128)]),
            ("absent", [0x7a, 0x79], vec![]),
        ];
        for (name, values, expected) in cases {
            let comparison = Comparison::Numbers {
                values,
                bytes: 4,
                at: Pc::new(0),
            };
            let found = find(
                &[comparison],
                &vec![b"abcde".to_vec()],
                &mut SmallRng::seed_from_u64(0),
            );
            assert_eq!(found, expected, "{name}");
        }
    }
}
