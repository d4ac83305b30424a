//! The order in which threads ran, as the last object of a test.

use klee_support::ktest::{KTest, KTestObject};

/// The test object that holds the thread chosen at each point where there was a choice.
const SCHEDULE_OBJECT: &[u8] = b"thread_schedule";

/// Takes the schedule off the end of a test, if it has one.
pub(crate) fn take_schedule(test: &mut KTest) -> Option<Vec<u16>> {
    let object = test
        .objects
        .pop_if(|object| object.name == SCHEDULE_OBJECT)?;
    Some(
        object
            .bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
            .collect(),
    )
}

pub(crate) fn has_schedule(test: &KTest) -> bool {
    test.objects
        .last()
        .is_some_and(|object| object.name == SCHEDULE_OBJECT)
}

pub(crate) fn schedule_object(threads: impl Iterator<Item = u16>) -> KTestObject {
    KTestObject {
        name: SCHEDULE_OBJECT.into(),
        bytes: threads.flat_map(u16::to_le_bytes).collect(),
    }
}
