//! Labels, jumps and calls, and the counting of sites along edges.

use std::ops::Range;

use super::{Bits, Emitter, Scalars};
use crate::lower::{Lowered, unsupported};
use klee_ir::{Argument, Call, Callee, Caveat, EdgeId, Inst, Scalar, SiteId, Trap};

index_vec::define_index_type! { pub struct Label = u32; }

pub struct LabelPlace {
    /// An index into the lines.
    pub position: usize,
    /// The sites that run from here up to the next call or terminator.
    pub sites: Range<SiteId>,
}

#[derive(Clone, Copy)]
pub struct PendingEdge {
    pub target: Label,
    /// The label whose sites the edge counts.
    pub counts: Option<Label>,
}

impl Emitter<'_> {
    /// Makes a label. It must be bound before the function ends, so fail before making one.
    pub fn label(&mut self) -> Label {
        self.emitted.labels.push(LabelPlace {
            position: self.emitted.lines.len(),
            sites: self.site..self.site,
        })
    }

    /// Places `label` here. The line before it must not fall through.
    pub fn bind(&mut self, label: Label) {
        self.emitted.labels[label].position = self.emitted.lines.len();
        self.region += 1;
    }

    /// Makes the edges that count `label` count the sites from `first` on.
    pub fn start_counting(&mut self, label: Label, first: SiteId) {
        self.stop_counting();
        self.emitted.labels[label].sites = first..first;
        self.counting = Some(label);
    }

    /// Ends the counted sites with the current one.
    pub fn stop_counting(&mut self) {
        if let Some(label) = self.counting.take() {
            self.emitted.labels[label].sites.end = self.site + 1;
        }
    }

    /// Makes the sites from `first` on those of an edge of their own, unless one starts there already.
    pub fn count_apart(&mut self, first: SiteId) {
        let counted_from = |label: Label| self.emitted.labels[label].sites.start;
        if self.counting.is_none_or(|it| counted_from(it) == first) {
            return;
        }
        self.site = first - 1;
        let next = self.label();
        let edge = self.add_edge(PendingEdge {
            target: next,
            counts: Some(next),
        });
        self.push(Inst::Jump { edge });
        self.bind(next);
        self.start_counting(next, first);
    }

    pub fn add_edge(&mut self, edge: PendingEdge) -> EdgeId {
        self.emitted.edges.push(edge);
        self.emitted.first_edge + (self.emitted.edges.len() - 1)
    }

    /// An edge that counts no sites.
    pub fn edge(&mut self, target: Label) -> EdgeId {
        self.add_edge(PendingEdge {
            target,
            counts: None,
        })
    }

    pub fn jump(&mut self, target: Label) {
        let edge = self.edge(target);
        self.push(Inst::Jump { edge });
    }

    /// Forks if `condition` is symbolic; prefer [`Self::select`].
    pub fn branch(&mut self, condition: Bits, on_true: Label, on_false: Label) {
        let (on_true, on_false) = (self.edge(on_true), self.edge(on_false));
        self.branch_along(condition, on_true, on_false);
    }

    pub fn branch_along(&mut self, condition: Bits, on_true: EdgeId, on_false: EdgeId) {
        let condition = condition.operand;
        self.push(Inst::Branch {
            condition,
            on_true,
            on_false,
        });
    }

    /// Runs the code that `then` emits only if `condition` holds. Results leave it in variables.
    pub fn only_if(&mut self, condition: Bits, then: impl FnOnce(&mut Self)) {
        match self.known(condition).map(|bits| bits.is_zero()) {
            Some(true) => {}
            Some(false) => then(self),
            None => {
                let (taken, join) = (self.label(), self.label());
                self.branch(condition, taken, join);
                self.bind(taken);
                then(self);
                self.jump(join);
                self.bind(join);
            }
        }
    }

    pub fn caveat(&mut self, caveat: Caveat) {
        self.push(Inst::Caveat(Box::new(caveat)));
    }

    pub fn trap(&mut self, trap: Trap) {
        self.push(Inst::Trap(trap));
    }

    /// Emits a call that goes on at the next line, unless it is given other edges.
    pub fn call(
        &mut self,
        callee: Callee,
        args: Vec<Argument>,
        fixed_args: Option<u32>,
        results: &[Scalar],
        is_result_used: bool,
        ways_out: Option<(EdgeId, EdgeId)>,
    ) -> Scalars {
        let (next, unwind) = match ways_out {
            Some((next, unwind)) => (next, Some(unwind)),
            None => {
                let after = self.label();
                self.emitted.labels[after].position += 1;
                self.start_counting(after, self.site + 1);
                (
                    self.add_edge(PendingEdge {
                        target: after,
                        counts: Some(after),
                    }),
                    None,
                )
            }
        };
        let variables: Vec<_> = results
            .iter()
            .map(|scalar| self.variable(scalar.width))
            .collect();
        let results = variables
            .iter()
            .map(|variable| variable.reg)
            .zip(results.iter().copied());
        self.push(Inst::Call(Box::new(Call {
            callee,
            args: args.into(),
            results: results.collect(),
            is_result_used,
            fixed_args,
            next,
            unwind,
        })));
        variables
            .into_iter()
            .map(|variable| variable.as_bits())
            .collect()
    }

    /// Calls a function that the module declares, with arguments of the given classes.
    pub fn call_by_name(
        &mut self,
        name: &str,
        args: &[(Bits, klee_ir::ScalarClass)],
        results: &[Scalar],
    ) -> Lowered<Scalars> {
        let Some(function) = self.unit.symbols.function_named(name) else {
            return unsupported("call of a name that is not a function", name);
        };
        let args = args.iter().map(|&(value, class)| Argument {
            value: value.operand,
            scalar: Scalar {
                width: value.width,
                class,
            },
            sign_extend: false,
            noundef: false,
            by_value: None,
        });
        Ok(self.call(
            Callee::Direct(function),
            args.collect(),
            None,
            results,
            true,
            None,
        ))
    }
}
