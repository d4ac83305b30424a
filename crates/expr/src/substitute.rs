//! Rebuilding a term with some of its parts replaced.

use rustc_hash::FxHashMap;

use crate::{Array, Kind, Part, PostOrder, Term, Terms};

impl Terms {
    /// Rebuilds a term, and so simplifies it, with each part that `replacement` answers for replaced.
    /// Outer parts are asked first, and an answer is not looked into.
    pub fn substitute(
        &self,
        root: &Term,
        mut replacement: impl FnMut(&Term) -> Option<Term>,
    ) -> Term {
        let mut terms: FxHashMap<&Term, Term> = FxHashMap::default();
        let mut arrays: FxHashMap<&Array, Array> = FxHashMap::default();
        let mut walk = PostOrder::new([root]);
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
                        || array.clone(),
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
        terms[root].clone()
    }

    fn rebuild<'old, 'new>(
        &self,
        term: &'old Term,
        new: impl Fn(&'old Term) -> &'new Term,
        new_array: impl Fn(&'old Array) -> &'new Array,
    ) -> Term {
        match term.kind() {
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
