//! Rebuilding a term with some of its parts replaced.

use klee_basic::CompareOp;
use rustc_hash::FxHashMap;

use crate::{Array, Kind, Part, PostOrder, Term, Terms};

impl Terms {
    /// Rebuilds a term, and so simplifies it, with each part that `replacement` answers for replaced.
    /// Outer parts are asked first, and an answer is not looked into.
    pub fn substitute(&self, root: &Term, replacement: impl FnMut(&Term) -> Option<Term>) -> Term {
        (self.rebuild_all(&[root], replacement, Array::clone)).swap_remove(0)
    }

    /// The same conjunction, with what one constraint equates to a constant replaced in the others.
    /// Those that then hold are left out.
    pub fn apply_equalities(&self, constraints: &[Term]) -> Vec<Term> {
        let known: FxHashMap<_, _> = constraints.iter().filter_map(as_equality).collect();
        if known.is_empty() {
            return constraints.to_vec();
        }
        let roots: Vec<_> = constraints.iter().collect();
        let rebuilt = self.substitute_all(&roots, |term| known.get(term).copied().cloned());
        (constraints.iter().zip(rebuilt))
            .map(|(old, new)| as_equality(old).map_or(new, |_| old.clone()))
            .filter(|constraint| constraint.as_u64() != Some(1))
            .collect()
    }

    /// [`Self::substitute`] for several terms, whose shared parts are rebuilt once.
    pub fn substitute_all(
        &self,
        roots: &[&Term],
        replacement: impl FnMut(&Term) -> Option<Term>,
    ) -> Vec<Term> {
        self.rebuild_all(roots, replacement, Array::clone)
    }

    /// Rebuilds terms over other input arrays. `rename` gives one of the same size for each.
    pub fn rename_inputs(
        &self,
        roots: &[&Term],
        mut rename: impl FnMut(&Array) -> Array,
    ) -> Vec<Term> {
        let new_root = |array: &Array| match array.name() {
            Some(_) => rename(array),
            None => array.clone(),
        };
        self.rebuild_all(roots, |_| None, new_root)
    }

    fn rebuild_all(
        &self,
        roots: &[&Term],
        mut replacement: impl FnMut(&Term) -> Option<Term>,
        mut new_root: impl FnMut(&Array) -> Array,
    ) -> Vec<Term> {
        let mut terms: FxHashMap<&Term, Term> = FxHashMap::default();
        let mut arrays: FxHashMap<&Array, Array> = FxHashMap::default();
        let mut walk = PostOrder::new(roots.iter().copied());
        while let Some(part) = walk.next_part_unless(|part| {
            let Part::Term(term) = part else { return false };
            terms.contains_key(term)
                || replacement(term)
                    .map(|new| terms.insert(term, new))
                    .is_some()
        }) {
            match part {
                Part::Term(term) => {
                    let rebuilt =
                        self.rebuild(term, |operand| &terms[operand], |array| &arrays[array]);
                    terms.insert(term, rebuilt);
                }
                Part::Array(array) => {
                    let rebuilt = array.newest_write().map_or_else(
                        || new_root(array),
                        |write| {
                            self.write(
                                &arrays[&write.previous],
                                &terms[&write.index],
                                &terms[&write.value],
                            )
                        },
                    );
                    arrays.insert(array, rebuilt);
                }
            }
        }
        roots.iter().map(|root| terms[root].clone()).collect()
    }

    fn rebuild<'old, 'new>(
        &self,
        term: &'old Term,
        new: impl Fn(&'old Term) -> &'new Term,
        new_array: impl Fn(&'old Array) -> &'new Array,
    ) -> Term {
        match term.kind() {
            Kind::Input { array, index } if new_array(array) != array => {
                self.read_at(new_array(array), *index)
            }
            Kind::Constant(_) | Kind::Input { .. } => term.clone(),
            Kind::Read { array, index } => self.read(new_array(array), new(index)),
            Kind::Not(operand) => self.not(new(operand)),
            Kind::Binary(op, left, right) => self.binary(*op, new(left), new(right)),
            Kind::Compare(op, left, right) => self.compare(*op, new(left), new(right)),
            Kind::Select(condition, if_true, if_false) => {
                self.select(new(condition), new(if_true), new(if_false))
            }
            Kind::Extract { operand, offset } => self.extract(new(operand), *offset, term.width()),
            Kind::Concat(high, low) => self.concat(new(high), new(low)),
            Kind::ZeroExtend(operand) => self.resize(new(operand), term.width(), false),
            Kind::SignExtend(operand) => self.resize(new(operand), term.width(), true),
        }
    }
}

/// The term and the constant, if the constraint equates the two.
fn as_equality(constraint: &Term) -> Option<(&Term, &Term)> {
    match constraint.kind() {
        Kind::Compare(CompareOp::Eq, value, subject) if value.as_constant().is_some() => {
            Some((subject, value))
        }
        _ => None,
    }
}
