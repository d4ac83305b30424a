//! Finds heap blocks that nothing points to when the program exits.
//!
//! Invariant: like LeakSanitizer it takes any aligned word for a pointer. Symbolic words count
//! with their value under the model, so the test that is written leaks natively too.

use rustc_hash::FxHashSet;

use crate::executor::Executor;
use crate::memory::{Object, ObjectKind};
use crate::stop::{Detail, Fault, FaultKind};

impl Executor<'_> {
    pub(super) fn find_leak(&self) -> Option<Fault> {
        let (memory, word_size) = (&self.state.memory, self.pointer_width() / 8);
        let is_block =
            |object: &&Object| object.is_live() && matches!(object.kind, ObjectKind::Heap(_));
        let registers = self
            .state
            .threads
            .iter()
            .flat_map(|thread| &thread.registers);
        let mut addresses: Vec<u64> = registers.map(|value| self.example_word(value)).collect();
        let mut unscanned: Vec<&Object> = memory
            .live_objects()
            .filter(|object| !is_block(object) && !object.is_read_only)
            .collect();
        let mut reached = FxHashSet::default();
        loop {
            let blocks = addresses
                .drain(..)
                .filter_map(|address| memory.at_address(address).filter(is_block));
            unscanned.extend(blocks.filter(|block| reached.insert(block.origin)));
            let Some(object) = unscanned.pop() else { break };
            let offsets = object
                .contents
                .written_ranges()
                .flat_map(|range| range.step_by(word_size as usize));
            addresses.extend(offsets.map(|offset| {
                self.example_word(&object.contents.load(self.algebra(), offset, word_size))
            }));
        }
        let leaked = memory
            .live_objects()
            .filter(is_block)
            // A library may point to its own blocks from memory that the path cannot see.
            .filter(|block| !block.origin.is_placed())
            .find(|block| !reached.contains(&block.origin))?;
        let detail = Detail::Address {
            address: self.terms().word(self.pointer_width(), leaked.address),
            origin: Some(leaked.origin),
        };
        let fault = Fault::new(
            FaultKind::Leak,
            "memory leak: the block allocated here is unreachable at exit",
        );
        Some(Fault {
            culprit: leaked.allocated_at,
            ..fault.with_detail(detail)
        })
    }
}
