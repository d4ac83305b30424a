//! Lanes of vectors and members of aggregates. With constant indices these only rename registers.

use klee_basic::CompareOp;

use super::BodyLowering;
use crate::llvm::Value;
use crate::lower::Lowered;
use crate::lower::emit::{Bits, Scalars};
use crate::lower::shape::member_range;
use klee_ir::Hazard;

impl BodyLowering<'_, '_> {
    /// The index in operand `position`, wide enough to count lanes, and whether it is below `count`.
    fn lane_index(&mut self, value: Value, position: u32, count: usize) -> Lowered<(Bits, Bits)> {
        let index = self.scalar_operand(value, position)?;
        let index = self.emit.resize(index, index.width.max(32), false);
        Ok((
            index,
            self.emit.compare_word(CompareOp::Ult, index, count as u64),
        ))
    }

    pub(super) fn extract_element(&mut self, value: Value) -> Lowered<Scalars> {
        let lanes = self.operand(value, 0)?;
        let (index, in_range) = self.lane_index(value, 1, lanes.len())?;
        let mut chosen = lanes[0];
        for (number, &lane) in (0..).zip(&lanes).skip(1) {
            let is_this = self.emit.compare_word(CompareOp::Eq, index, number);
            chosen = self.emit.select(is_this, lane, chosen);
        }
        Ok(Scalars::from_slice(&[self.emit.guard(
            Hazard::VectorRead,
            chosen,
            in_range,
        )]))
    }

    pub(super) fn insert_element(&mut self, value: Value) -> Lowered<Scalars> {
        let (mut lanes, element) = (self.operand(value, 0)?, self.scalar_operand(value, 1)?);
        let (index, in_range) = self.lane_index(value, 2, lanes.len())?;
        for (number, lane) in (0..).zip(&mut lanes) {
            let is_this = self.emit.compare_word(CompareOp::Eq, index, number);
            let updated = self.emit.select(is_this, element, *lane);
            *lane = self.emit.guard(Hazard::VectorWrite, updated, in_range);
        }
        Ok(lanes)
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Lowered<Scalars> {
        let mut lanes = self.operand(value, 0)?;
        lanes.extend(self.operand(value, 1)?);
        let poison = self.emit.undefined(lanes[0].width);
        Ok(value
            .shuffle_mask()
            .map(|source| source.map_or(poison, |source| lanes[source]))
            .collect())
    }

    pub(super) fn extract_value(&mut self, value: Value, path: &[u32]) -> Lowered<Scalars> {
        let scalars = self.operand(value, 0)?;
        Ok(Scalars::from_slice(
            &scalars[member_range(value.operand(0).ty(), path)],
        ))
    }

    pub(super) fn insert_value(&mut self, value: Value, path: &[u32]) -> Lowered<Scalars> {
        let (mut scalars, member) = (self.operand(value, 0)?, self.operand(value, 1)?);
        scalars[member_range(value.ty(), path)].copy_from_slice(&member);
        Ok(scalars)
    }
}
