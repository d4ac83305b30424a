//! Tells the host's addresses from the program's, in the words that the two exchange.

use std::ops::Range;

use klee_memory::{ConcreteBytes, Contents, Object};

use crate::machine::Machine;

/// The size of the host's pointers.
pub(crate) const WORD: u64 = 8;

/// The aligned words of `bytes`, which start at `offset` in their object, with their offsets.
pub(crate) fn words_in(offset: u64, bytes: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    let first = offset.next_multiple_of(WORD);
    let aligned = bytes.get((first - offset) as usize..).unwrap_or_default();
    let words = aligned
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word));
    (first..).step_by(WORD as usize).zip(words)
}

/// Linux puts a position-independent program's heap and libraries up here.
pub(crate) fn may_be_host_address(word: u64) -> bool {
    (0x5000_0000_0000..1 << 47).contains(&word)
}

/// The largest object that is copied to or from the host.
pub(crate) const LARGEST_COPY: u64 = 256 << 20;

pub(crate) fn image_of(machine: &Machine, contents: &Contents, range: Range<u64>) -> ConcreteBytes {
    contents.image(machine.algebra(), machine.model(), range)
}

/// The object that `word` points into or just past, if it is a pointer.
pub(crate) fn pointee<'m>(machine: &'m Machine, word: u64) -> Option<&'m Object> {
    let space = &machine.image.program.address_space;
    let is_ours = [&space.constants, &space.globals, &space.heap, &space.stack]
        .iter()
        .any(|region| region.contains(&word));
    (is_ours || may_be_host_address(word)).then(|| machine.state.process.memory.at_address(word))?
}

/// Whether a library may have given the path `address` as that of one of its functions.
pub(crate) fn may_be_native_function(machine: &Machine, address: u64) -> bool {
    let native = &machine.state.process.extras.native;
    may_be_host_address(address) && (native.connection.is_some() || native.has_library_state)
}
