//! The least and the greatest value of a term, by a search over queries.
//!
//! Invariant: the best value so far is one that a model gave, and nothing beyond the limit is possible.

use klee_basic::{BinaryOp, BitVec, CompareOp};
use klee_expr::{Model, Term};

use crate::{Constraints, Effort, Solver, Unknown};

impl Solver {
    /// The exact unsigned minimum and maximum. `model` must satisfy the constraints.
    pub fn bounds(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        term: &Term,
    ) -> Result<(BitVec, BitVec), Unknown> {
        let width = term.width();
        let (floor, memory_limit) = if width <= 64 {
            let (floor, memory_limit) = term.unsigned_bounds();
            (BitVec::new(width, floor), BitVec::new(width, memory_limit))
        } else {
            (BitVec::zero(width), BitVec::ones(width))
        };
        Ok((
            self.extreme(constraints, model, term, CompareOp::Ule, floor)?,
            self.extreme(constraints, model, term, CompareOp::Uge, memory_limit)?,
        ))
    }

    /// The bounds of a term, which are wider than the truth where a query needs more than this
    /// effort.
    pub fn bounds_within(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        term: &Term,
        effort: Effort,
    ) -> Result<(BitVec, BitVec), Unknown> {
        self.context.effort = effort;
        let bounds = self.bounds(constraints, model, term);
        self.context.effort = Effort::Full;
        bounds
    }

    /// The value nearest to `limit`, in the direction that `at_or_beyond` compares.
    fn extreme(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        term: &Term,
        at_or_beyond: CompareOp,
        mut limit: BitVec,
    ) -> Result<BitVec, Unknown> {
        let one = BitVec::new(term.width(), 1);
        let (outwards, inwards) = match at_or_beyond {
            CompareOp::Ule => (BinaryOp::Sub, BinaryOp::Add),
            _ => (BinaryOp::Add, BinaryOp::Sub),
        };
        let mut best = model.evaluate(term);
        let mut attempts = 0;
        while best != limit {
            // Most terms are either fixed or free, so the two ends come before any halving.
            let probe = match attempts {
                0 => best.binary(outwards, &one),
                1 => limit.clone(),
                _ if outwards == BinaryOp::Sub => {
                    limit.binary(inwards, &best.binary(BinaryOp::Sub, &limit).shift_right(1))
                }
                _ => limit.binary(inwards, &limit.binary(BinaryOp::Sub, &best).shift_right(1)),
            };
            attempts += 1;
            let goal = (self.context.terms).compare(
                at_or_beyond,
                term,
                &self.context.terms.constant(probe.clone()),
            );
            match self.solve(constraints, model, &goal) {
                Ok(Some(found)) => best = found.evaluate(term),
                Ok(None) => limit = probe.binary(inwards, &one),
                Err(Unknown::Postponed) => return Ok(limit),
                Err(unknown) => return Err(unknown),
            }
        }
        Ok(best)
    }
}
