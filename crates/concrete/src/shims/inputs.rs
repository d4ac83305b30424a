//! The functions of `klee.h` that make inputs and restrict them.

use smallvec::SmallVec;

use super::Arguments;
use crate::guest::Guest;
use crate::interface::{Ending, Flow};
use crate::shim::InputShim;

type Name = SmallVec<[u8; 24]>;

pub fn call(
    guest: &mut Guest,
    shim: InputShim,
    [first, second, third, ..]: Arguments,
) -> Flow<u64> {
    let size = if shim == InputShim::MakeSymbolic {
        second
    } else {
        0
    };
    if !guest.inputs.has_room_for(size) {
        return Err(Ending::Unsupported);
    }
    match shim {
        InputShim::MakeSymbolic => {
            let name = name_at(guest, third)?;
            let bytes = guest.inputs.take(&name, second as usize);
            guest
                .memory
                .write(first, bytes)
                .map(|()| 0)
                .ok_or(Ending::Fault)
        }
        InputShim::Int => {
            let name = name_at(guest, first)?;
            Ok(integer_among(guest, &name, 4, 0, 1 << 32))
        }
        InputShim::Range => match i64::from(second as i32) - i64::from(first as i32) {
            ..=0 => Err(Ending::Fault),
            1 => Ok(first),
            count => {
                let name = name_at(guest, third)?;
                Ok(integer_among(guest, &name, 4, first, count as u64))
            }
        },
        InputShim::Choose | InputShim::Assume if first == 0 => Err(Ending::Rejected),
        InputShim::Choose => {
            let size = guest.memory.pointer_size();
            Ok(integer_among(guest, b"klee_choose", size, 0, first))
        }
        InputShim::Assume => Ok(0),
        InputShim::LimitLength => {
            guest.longest_input = Some(first as usize);
            Ok(0)
        }
    }
}

fn name_at(guest: &Guest, pointer: u64) -> Flow<Name> {
    let name = match pointer {
        0 => &[][..],
        _ => guest.memory.read_text(pointer).ok_or(Ending::Fault)?,
    };
    Ok(Name::from_slice(if name.is_empty() {
        b"unnamed"
    } else {
        name
    }))
}

/// Takes an integer, and changes the input so that it is one of the `count` from `first` on.
fn integer_among(guest: &mut Guest, name: &[u8], size: usize, first: u64, count: u64) -> u64 {
    let (bytes, mask) = (
        guest.inputs.take(name, size),
        klee_basic::word::mask(8 * size as u32),
    );
    let mut word = [0; 8];
    word[..size].copy_from_slice(bytes);
    let distance = u64::from_le_bytes(word).wrapping_sub(first) & mask;
    let value = first.wrapping_add(distance % count) & mask;
    bytes.copy_from_slice(&value.to_le_bytes()[..size]);
    value
}
