//! Words that are worth writing into an input: the user's, the program's own, and those that it compares with.

use std::sync::Arc;

use klee_concrete::Comparison;
use klee_ir::{ConstantKind, GlobalId, Operand, Pc, Program};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;

/// A longer string of the program's is a message and no keyword.
const LONGEST_WORD: usize = 24;
/// The most words that comparisons add. A new one then takes the place of any other.
const MOST_LEARNT: usize = 512;
/// One run adds words from this many of its comparisons.
const LEARNT_PER_RUN: usize = 16;

pub(super) struct Dictionary {
    given: Arc<[Vec<u8>]>,
    constants: Vec<Vec<u8>>,
    learnt: Vec<Vec<u8>>,
}

impl Dictionary {
    pub fn new(program: &Program, given: Arc<[Vec<u8>]>) -> Self {
        let words = own_globals(program)
            .into_iter()
            .filter_map(|it| word_in(program, it));
        Self {
            given,
            constants: words.collect(),
            learnt: Vec::new(),
        }
    }

    pub fn learn(&mut self, comparisons: &[Comparison], random: &mut SmallRng) {
        for comparison in comparisons.choose_multiple(random, LEARNT_PER_RUN) {
            let word = match comparison {
                Comparison::Texts(texts) => texts[usize::from(random.random::<bool>())].clone(),
                // A compiler puts a constant on the right.
                Comparison::Numbers {
                    values: [_, value],
                    bytes: ..=4,
                    ..
                } => {
                    let length = (value.checked_ilog2().unwrap_or(0) / 8 + 1).next_power_of_two();
                    value.to_le_bytes()[..length as usize].to_vec()
                }
                Comparison::Numbers { .. } => continue,
            };
            if word.is_empty() || self.learnt.contains(&word) {
                continue;
            } else if self.learnt.len() == MOST_LEARNT {
                self.learnt.swap_remove(random.random_range(0..MOST_LEARNT));
            }
            self.learnt.push(word);
        }
    }

    pub fn word(&self, random: &mut SmallRng) -> Option<&[u8]> {
        let sources = [&*self.given, &self.constants, &self.learnt];
        let first = random.random_range(0..sources.len());
        let source = sources
            .iter()
            .cycle()
            .skip(first)
            .take(sources.len())
            .find(|it| !it.is_empty())?;
        source.choose(random).map(Vec::as_slice)
    }
}

/// The globals that the user's code names, and those that these lead to.
fn own_globals(program: &Program) -> Vec<GlobalId> {
    let bodies = program.functions.iter().flat_map(|function| &function.body);
    let own_code = bodies.filter(|body| !body.is_library);
    let positions = own_code.flat_map(|body| body.code.start.index()..body.code.end.index());
    let operands =
        positions.flat_map(|pc| program.code[Pc::new(pc)].sized_operands(program.pointer_width));
    let mut waiting: Vec<_> = operands
        .filter_map(|(operand, _)| match operand {
            Operand::Const(id) => match program.constants[id].kind {
                ConstantKind::Pointer(global) => Some(global),
                _ => None,
            },
            Operand::Reg(_) => None,
        })
        .collect();
    let (mut seen, mut globals) = (FxHashSet::default(), Vec::new());
    while let Some(global) = waiting.pop() {
        if seen.insert(global) {
            globals.push(global);
            let initialiser = program.globals[global].initialiser.iter();
            waiting.extend(
                initialiser
                    .flat_map(|it| &it.pointers)
                    .map(|(_, target)| *target),
            );
        }
    }
    globals
}

/// The text of a global that is a short constant string without spaces.
fn word_in(program: &Program, global: GlobalId) -> Option<Vec<u8>> {
    let global = &program.globals[global];
    let [(0, bytes)] = &global.initialiser.as_ref()?.runs[..] else {
        return None;
    };
    let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    let is_word = (2..=LONGEST_WORD).contains(&text.len()) && text.iter().all(u8::is_ascii_graphic);
    (global.is_constant && is_word).then(|| text.to_vec())
}
