//! Cuts a query into layers: one for each input byte, with the steps that need it and no later one.
//!
//! Invariant: a layer's steps read only its byte and the values that the layer before hands on.

use klee_expr::{Array, Term};
use rustc_hash::FxHashMap;

use crate::lanes::{Action, Step, steps_of};
use crate::literal::all_conjuncts;

/// With more values between two layers, their combinations are hardly ever few.
const MOST_CARRIED: usize = 48;
const MOST_STEPS: usize = 2048;

/// Its registers are the values that it is handed, and then one for each step.
pub struct Layer {
    pub array: Array,
    pub index: u32,
    pub handed: usize,
    pub steps: Vec<Step>,
    /// For each step, whether it depends on no other byte.
    pub is_own: Vec<bool>,
    /// The registers through which the own steps matter.
    pub features: Vec<usize>,
    /// The registers of the conditions that this byte settles, with the values that they must have.
    pub demands: Vec<(usize, bool)>,
    /// The registers that later layers read.
    pub carried: Vec<usize>,
}

/// The input bytes that a step depends on.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    None,
    /// The byte that this step reads.
    One(usize),
    Several,
}

/// Gives `None` unless the conditions look like a scan.
pub fn layers_of(conditions: &[&Term]) -> Option<Vec<Layer>> {
    let literals = conditions.iter().flat_map(|it| all_conjuncts((it, true)));
    let (roots, wanted): (Vec<_>, Vec<_>) = literals.unzip();
    let (steps, results) = steps_of(&roots)?;
    let sources = sources_of(&steps)?;
    let inputs = inputs_in_order(&steps, &sources);
    let levels = levels_of(&steps, &inputs);

    let mut members = vec![Vec::new(); inputs.len()];
    let mut last_read = levels.clone();
    let mut is_feature = vec![false; steps.len()];
    for (number, step) in steps.iter().enumerate() {
        members.get_mut(levels[number])?.push(number);
        for operand in operands(step) {
            last_read[operand] = last_read[operand].max(levels[number]);
            is_feature[operand] |= sources[number] == Source::Several;
        }
    }
    let mut demands = vec![Vec::new(); inputs.len()];
    for (result, wanted) in results.into_iter().zip(wanted) {
        demands[levels[result]].push((result, wanted));
        is_feature[result] = true;
    }

    let (mut layers, mut live) = (Vec::new(), Vec::<usize>::new());
    for (level, members) in members.into_iter().enumerate() {
        let handed = live.len();
        live.extend(&members);
        let register = FxHashMap::from_iter(live.iter().enumerate().map(|(at, it)| (*it, at)));
        live.retain(|number| last_read[*number] > level);
        if live.len() > MOST_CARRIED || members.len() > MOST_STEPS {
            return None;
        }
        let Action::Input(array, index) = &steps[inputs[level]].action else {
            unreachable!("these steps read the input");
        };
        let in_registers = |number: &usize| Step {
            target: register[number] as u32,
            operands: (operands(&steps[*number]).map(|it| register[&it] as u32)).collect(),
            ..steps[*number].clone()
        };
        let is_own = |number: &usize| sources[*number] != Source::Several;
        let features = members.iter().filter(|it| is_own(it) && is_feature[**it]);
        layers.push(Layer {
            array: array.clone(),
            index: *index,
            handed,
            steps: members.iter().map(in_registers).collect(),
            is_own: members.iter().map(is_own).collect(),
            features: features.map(|number| register[number]).collect(),
            demands: (demands[level].iter().map(|it| (register[&it.0], it.1))).collect(),
            carried: live.iter().map(|number| register[number]).collect(),
        });
    }
    Some(layers)
}

fn operands(step: &Step) -> impl Iterator<Item = usize> {
    step.operands.iter().map(|operand| *operand as usize)
}

/// Gives `None` if a step reads the input at a symbolic index, or computes on constants alone.
fn sources_of(steps: &[Step]) -> Option<Vec<Source>> {
    let mut sources = Vec::with_capacity(steps.len());
    for (number, step) in steps.iter().enumerate() {
        let join = |all, one| match (all, one) {
            (Source::None, only) | (only, Source::None) => only,
            _ if all == one => all,
            _ => Source::Several,
        };
        let source = operands(step)
            .map(|it| sources[it])
            .fold(Source::None, join);
        sources.push(match &step.action {
            Action::Input(..) => Source::One(number),
            Action::Constant(_) => Source::None,
            Action::Lookup(array) if array.constant_bytes().is_none() => return None,
            _ if source == Source::None => return None,
            _ => source,
        });
    }
    Some(sources)
}

/// The steps that read a byte, in the order in which a loop has taken the bytes in. That is by the
/// depth of the first step that joins each with another.
fn inputs_in_order(steps: &[Step], sources: &[Source]) -> Vec<usize> {
    let (mut depths, mut joined_at) = (vec![0; steps.len()], vec![usize::MAX; steps.len()]);
    let joining = (steps.iter().enumerate()).filter(|(at, _)| sources[*at] == Source::Several);
    for (number, step) in joining {
        depths[number] = 1 + operands(step).map(|it| depths[it]).max().unwrap_or(0);
        for operand in operands(step) {
            if let Source::One(input) = sources[operand] {
                joined_at[input] = joined_at[input].min(depths[number]);
            }
        }
    }
    let mut inputs = Vec::from_iter((0..steps.len()).filter(|at| sources[*at] == Source::One(*at)));
    inputs.sort_by_key(|input| joined_at[*input]);
    inputs
}

/// The layer of each step. A constant has one reader at most, and goes with that.
fn levels_of(steps: &[Step], inputs: &[usize]) -> Vec<usize> {
    let mut levels = vec![0; steps.len()];
    for (level, input) in inputs.iter().enumerate() {
        levels[*input] = level;
    }
    for (number, step) in steps.iter().enumerate() {
        let level = operands(step).fold(levels[number], |level, it| level.max(levels[it]));
        levels[number] = level;
        for operand in operands(step) {
            if matches!(steps[operand].action, Action::Constant(_)) {
                levels[operand] = level;
            }
        }
    }
    levels
}
