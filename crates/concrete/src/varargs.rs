//! Variadic arguments. All lie in the stack area of the `va_list`, whose registers are used up.

use klee_ir::{Argument, ScalarClass};

use crate::frame;
use crate::guest::Guest;
use crate::interface::{Ending, Flow};

/// The offsets in an x86-64 `va_list` that say that no integer and no vector register is left.
const NO_REGISTERS_LEFT: [u32; 2] = [48, 176];

/// Gives the bytes of the stack area.
pub fn lay_out(guest: &Guest, arguments: &[Argument]) -> Flow<Vec<u8>> {
    let (word_size, mut area) = (guest.memory.pointer_size(), Vec::new());
    for argument in arguments {
        let (width, is_lane) = (
            argument.scalar.width,
            matches!(argument.scalar.class, ScalarClass::Lane { .. }),
        );
        let (bytes, align) = match argument.by_value {
            Some(layout) => {
                let bytes = guest.memory.read(guest.word(argument.value), layout.size);
                (bytes.ok_or(Ending::Fault)?.to_vec(), layout.align as usize)
            }
            None if is_lane => return Err(Ending::Unsupported),
            None => {
                let size = (width.div_ceil(8) as usize).next_multiple_of(word_size);
                let bits = guest
                    .bits(argument.value, width)
                    .resize(8 * size as u32, argument.sign_extend);
                (
                    bits.to_le_bytes().to_vec(),
                    if word_size == 8 {
                        size.next_power_of_two()
                    } else {
                        4
                    },
                )
            }
        };
        area.resize(area.len().next_multiple_of(align.max(word_size)), 0);
        area.extend(bytes);
    }
    area.resize(area.len().next_multiple_of(word_size), 0);
    Ok(area)
}

/// Makes the area a local of the frame that has just begun.
pub fn attach(guest: &mut Guest, area: &[u8]) -> Flow {
    let address = guest.allocate_local(area.len() as u64, 16)?;
    *guest.header(frame::VARARGS) = address;
    guest.memory.write(address, area).ok_or(Ending::Fault)
}

pub fn start(guest: &mut Guest, list: u64) -> Flow {
    let area = *guest.header(frame::VARARGS);
    let contents = match guest.memory.pointer_size() {
        4 => area.to_le_bytes()[..4].to_vec(),
        _ => {
            let offsets = NO_REGISTERS_LEFT.map(u32::to_le_bytes);
            [offsets.as_flattened(), &area.to_le_bytes(), &[0; 8]].concat()
        }
    };
    guest.memory.write(list, &contents).ok_or(Ending::Fault)
}
