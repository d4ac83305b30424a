//! Copies what a callee wrote into the path.

use klee_memory::{ObjectKind, Origin};
use klee_native::{Change, Return};

use super::export::{Export, GUARD};
use crate::fault_kind::FaultKind;
use crate::machine::Machine;
use crate::machine::host_memory::{self, Peer, Problem, WORD, words_in};
use crate::stop::{Detail, Fault, Flow};

pub(super) fn import_changes(
    machine: &mut Machine,
    peer: &mut Peer,
    name: &str,
    export: &Export,
    returned: &Return,
) -> Result<(), Problem> {
    for change in &returned.changes {
        let origin = export.watched[change.watch];
        let bytes = legal_part(machine, name, origin, change)?;
        host_memory::overwrite(machine, origin, change.offset, bytes);
    }
    for change in &returned.changes {
        let origin = export.watched[change.watch];
        // The libraries' own memory changes all the time, and is no result.
        let is_result = !origin.is_placed();
        for (offset, word) in words_in(change.offset, &change.bytes) {
            let target = if is_result {
                host_memory::import_pointer(machine, peer, word)?
            } else {
                host_memory::pointee(machine, word)
                    .map(|object| object.origin)
                    .filter(|target| !target.is_placed())
            };
            if let Some(target) = target {
                mark_pointer(machine, origin, offset, target);
            }
        }
    }
    let at = machine.user_pc();
    for address in &returned.released {
        let block = host_memory::pointee(machine, *address).filter(|object| {
            object.address == *address
                && object.is_live()
                && matches!(object.kind, ObjectKind::Heap(_))
        });
        if let Some(origin) = block.map(|object| object.origin) {
            machine.state.process.memory.free(origin, at, None);
        }
    }
    Ok(())
}

/// The changed bytes without those of the guard.
fn legal_part<'c>(
    machine: &Machine,
    name: &str,
    origin: Origin,
    change: &'c Change,
) -> Flow<&'c [u8]> {
    let object = machine.state.process.memory.object(origin);
    if object.is_read_only {
        return Err(Fault::new(FaultKind::External, "external modified read-only object").into());
    }
    let room = object.capacity.saturating_sub(change.offset) as usize;
    let (inside, beyond) = change.bytes.split_at(room.min(change.bytes.len()));
    if GUARD.starts_with(beyond) {
        return Ok(inside);
    }
    let address = machine
        .terms()
        .word(machine.pointer_width(), object.address + object.capacity);
    Err(
        Fault::memory(&format!("out of bound write by external call {name}"))
            .with_detail(Detail::Address {
                address,
                origin: Some(origin),
            })
            .into(),
    )
}

fn mark_pointer(machine: &mut Machine, holder: Origin, offset: u64, target: Origin) {
    let algebra = machine.algebra();
    let object = machine.state.process.memory.object_mut(holder);
    if offset + WORD <= object.capacity
        && !object
            .contents
            .load(algebra, offset, WORD as u32)
            .is_symbolic()
    {
        object.contents.mark_pointer(offset, WORD, target);
    }
}
