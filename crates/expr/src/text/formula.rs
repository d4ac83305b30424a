//! Printing for the solver languages, in which a condition is not a bit-vector.
//!
//! A language gives a template for each item; this module fills them in and names what repeats.

use klee_basic::{BinaryOp, CompareOp};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sharing::Sharing;
use super::{QueryView, as_zeroing_shift};
use crate::{Array, Kind, Term};

/// Indentation stops growing here, so that deep terms stay linear in size.
const MAX_INDENT: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item<'a> {
    /// A term in the sort that its operator gives.
    Term(&'a Term),
    Array(&'a Array),
    BitAsCondition(&'a Term),
    ConditionAsBit(&'a Term),
    Negation(&'a Term),
}

/// Whether the term's operator gives a Boolean.
pub(super) fn is_condition(term: &Term) -> bool {
    match term.kind() {
        Kind::Constant(_) | Kind::Compare(..) | Kind::Not(_) | Kind::Select(..) => {
            term.width() == 1
        }
        Kind::Binary(op, ..) => {
            term.width() == 1 && matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
        }
        _ => false,
    }
}

/// Whether the term says that two conditions are equal.
pub(super) fn is_equivalence(term: &Term) -> bool {
    matches!(term.kind(), Kind::Compare(CompareOp::Eq, left, right) if is_condition(left) && is_condition(right))
}

impl<'a> Item<'a> {
    fn negation(term: &'a Term) -> Self {
        match term.kind() {
            Kind::Not(operand) => Self::condition(operand),
            Kind::Compare(CompareOp::Eq, left, right)
                if left.width() == 1 && left.as_u64() == Some(0) =>
            {
                Self::condition(right)
            }
            _ => Self::Negation(term),
        }
    }

    pub fn condition(term: &'a Term) -> Self {
        if is_condition(term) {
            Self::Term(term)
        } else {
            Self::BitAsCondition(term)
        }
    }

    pub fn bits(term: &'a Term) -> Self {
        if is_condition(term) {
            Self::ConditionAsBit(term)
        } else {
            Self::Term(term)
        }
    }

    /// The conditions that hold exactly if the query is invalid.
    pub fn counterexample(query: QueryView<'a>) -> Vec<Self> {
        let constraints = query.constraints.iter().map(Self::condition);
        (query.expression.map(Self::negation).into_iter())
            .chain(constraints)
            .collect()
    }

    /// Numbered for the templates: in the order of [`Kind`], and for a write, array, index and value.
    fn operands(self) -> SmallVec<[Self; 3]> {
        let list = |items: &[Self]| SmallVec::from_slice(items);
        let term = match self {
            Self::Term(term) => term,
            Self::BitAsCondition(term) | Self::ConditionAsBit(term) => {
                return list(&[Self::Term(term)]);
            }
            Self::Negation(term) => return list(&[Self::condition(term)]),
            Self::Array(array) => {
                return array.newest_write().map_or_else(SmallVec::new, |write| {
                    list(&[
                        Self::Array(&write.previous),
                        Self::bits(&write.index),
                        Self::bits(&write.value),
                    ])
                });
            }
        };
        let alike = if is_condition(term) {
            Self::condition
        } else {
            Self::bits
        };
        match term.kind() {
            Kind::Constant(_) => list(&[]),
            Kind::Input { array, .. } => list(&[Self::Array(array)]),
            Kind::Read { array, index } => list(&[Self::Array(array), Self::bits(index)]),
            Kind::Not(operand) => list(&[alike(operand)]),
            Kind::Binary(_, left, right) => list(&[alike(left), alike(right)]),
            Kind::Compare(_, left, right) if is_equivalence(term) => {
                list(&[Self::Term(left), Self::Term(right)])
            }
            Kind::Select(..) if let Some((value, distance)) = as_zeroing_shift(term) => {
                list(&[Self::bits(value), Self::bits(distance)])
            }
            Kind::Compare(_, left, right) | Kind::Concat(left, right) => {
                list(&[Self::bits(left), Self::bits(right)])
            }
            Kind::Select(condition, if_true, if_false) => {
                list(&[Self::condition(condition), alike(if_true), alike(if_false)])
            }
            Kind::Extract { operand, .. }
            | Kind::ZeroExtend(operand)
            | Kind::SignExtend(operand) => list(&[Self::bits(operand)]),
        }
    }
}

pub(super) trait Language {
    /// The item's text, with `$0`, `$1` and `$2` for its operands.
    fn template(&self, item: Item<'_>) -> String;

    fn label(&self, number: usize) -> String;
}

/// Prints items, each repeated one in full only once.
pub(super) struct Printer<'a, 'language> {
    language: &'language dyn Language,
    /// Whether each operand of a compound starts its own line.
    indents: bool,
    labels: FxHashMap<Item<'a>, String>,
    /// The templates that give a labelled item its label, until they have been printed.
    first_uses: FxHashMap<Item<'a>, String>,
}

/// A template that is partly printed.
struct Frame<'a> {
    template: String,
    position: usize,
    operands: SmallVec<[Item<'a>; 3]>,
}

impl<'a, 'language> Printer<'a, 'language> {
    pub fn new(language: &'language dyn Language, indents: bool) -> Self {
        Self {
            language,
            indents,
            labels: FxHashMap::default(),
            first_uses: FxHashMap::default(),
        }
    }

    /// The compound items that the roots repeat, in groups that each use only earlier groups.
    pub fn repeated_items(&self, roots: &[Item<'a>]) -> Vec<Vec<Item<'a>>> {
        let sharing = Sharing::find(roots.iter().copied(), |item| {
            let (operands, template) = (item.operands(), self.language.template(item));
            let mentions = template
                .split('$')
                .skip(1)
                .map(|rest| operands[operand_number(rest)]);
            mentions.collect::<SmallVec<[_; 4]>>()
        });
        let mut groups: Vec<Vec<Item>> = Vec::new();
        let mut groups_needed = FxHashMap::default();
        for item in sharing.order {
            let operands = item.operands();
            let mut needed = operands
                .iter()
                .map(|operand| groups_needed[operand])
                .max()
                .unwrap_or(0);
            if !operands.is_empty() && sharing.repeated.contains(&item) {
                groups.resize_with(groups.len().max(needed + 1), Vec::new);
                groups[needed].push(item);
                needed += 1;
            }
            groups_needed.insert(item, needed);
        }
        groups
    }

    /// Gives an item a label to be printed as from now on; returns that and what it stands for.
    pub fn define(&mut self, item: Item<'a>) -> (String, String) {
        let (label, text) = (self.language.label(self.labels.len() + 1), self.text(item));
        self.labels.insert(item, label.clone());
        (label, text)
    }

    /// Has an item printed as `naming(template, label)` where it first stands, and then as the label.
    pub fn name_in_place(&mut self, item: Item<'a>, naming: fn(&str, &str) -> String) {
        let label = self.language.label(self.labels.len() + 1);
        let template = naming(&self.language.template(item), &label);
        self.first_uses.insert(item, template);
        self.labels.insert(item, label);
    }

    fn frame(&mut self, item: Item<'a>) -> Frame<'a> {
        Frame {
            template: (self.first_uses.remove(&item))
                .or_else(|| self.labels.get(&item).cloned())
                .unwrap_or_else(|| self.language.template(item)),
            position: 0,
            operands: item.operands(),
        }
    }

    pub fn text(&mut self, root: Item<'a>) -> String {
        let mut text = String::new();
        let mut stack = vec![self.frame(root)];
        while let Some(top) = stack.last_mut() {
            let rest = &top.template[top.position..];
            let Some((before, after)) = rest.split_once('$') else {
                text.push_str(rest);
                stack.pop();
                continue;
            };
            text.push_str(before);
            top.position += before.len() + 2;
            let operand = top.operands[operand_number(after)];
            if self.indents && !top.operands.iter().all(|operand| self.is_atom(*operand)) {
                text.truncate(text.trim_end().len());
                text.push('\n');
                text.extend(std::iter::repeat_n("  ", (stack.len() + 1).min(MAX_INDENT)));
            }
            stack.push(self.frame(operand));
        }
        text
    }

    fn is_atom(&self, item: Item<'a>) -> bool {
        item.operands().is_empty() || self.labels.contains_key(&item)
    }
}

fn operand_number(after_dollar: &str) -> usize {
    usize::from(after_dollar.as_bytes()[0] - b'0')
}
