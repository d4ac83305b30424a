//! Variadic arguments, laid out as the `va_arg` code of the x86-64 or i386 ABI expects them.
//!
//! Invariant: they all live in one local, so reading one too many runs off its end and is reported.
//! On i386 it holds nothing else. On x86-64 it holds the first value of a `va_list`, the register
//! save area, then the stack area; the arguments in registers take the last slots of their kind.

use klee_basic::Width;
use klee_ir::{Operand, ScalarClass};
use klee_memory::{Access, Contents, ObjectKind, Value};

use super::frames::Passed;
use super::{Machine, memory};
use crate::stop::{Fault, Flow};

const LIST_SIZE: u64 = 24;
const SAVE_AREA: u64 = 32;
const INTEGER_SLOTS: usize = 6;
const VECTOR_SLOTS: usize = 8;
const INTEGERS_END: u64 = 8 * INTEGER_SLOTS as u64;
const VECTORS_END: u64 = INTEGERS_END + 16 * VECTOR_SLOTS as u64;
/// A multiple of the greatest alignment that an argument asks for.
const STACK_AREA: u64 = 256;

/// The variadic arguments of a call that has no frame yet.
pub(super) struct Varargs {
    contents: Contents,
    size: u64,
    /// Where the first integer and the first vector are in the save area, which i386 does not have.
    first_saved: Option<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// The argument is passed in this many integer registers.
    Integer(usize),
    Vector,
    Stack,
}

/// One argument of the source, which may be several scalars.
struct Unit<'a> {
    scalars: &'a [Passed<'a>],
    width: Width,
}

impl<'a> Unit<'a> {
    fn all_of(args: &'a [Passed<'a>]) -> impl Iterator<Item = Self> {
        let units = args.chunk_by(|_, next| {
            matches!(next.form.scalar.class, ScalarClass::Lane { index: 1.., .. })
        });
        units.map(|scalars| Self {
            scalars,
            width: scalars.iter().map(Passed::width).sum(),
        })
    }

    fn class(&self) -> Class {
        let form = self.scalars[0].form;
        match form.scalar.class {
            _ if form.by_value.is_some() || self.width > 128 => Class::Stack,
            ScalarClass::Integer | ScalarClass::Pointer => {
                Class::Integer(self.width.div_ceil(64) as usize)
            }
            ScalarClass::Float if self.width == 80 => Class::Stack,
            ScalarClass::Float | ScalarClass::Lane { .. } => Class::Vector,
        }
    }
}

/// Hands out argument registers in order.
#[derive(Clone, Copy, Default)]
struct Registers {
    integers: usize,
    vectors: usize,
}

impl Registers {
    /// Where a unit of this class goes: to the stack once its registers have run out.
    fn assign(&mut self, class: Class) -> Class {
        match class {
            Class::Integer(count) if self.integers + count <= INTEGER_SLOTS => {
                self.integers += count
            }
            Class::Vector if self.vectors < VECTOR_SLOTS => self.vectors += 1,
            _ => return Class::Stack,
        }
        class
    }
}

pub(super) fn lay_out_varargs(
    machine: &mut Machine,
    named: &[Passed],
    rest: &[Passed],
) -> Flow<Varargs> {
    match machine.pointer_width() {
        _ if machine.image.program.is_embedded => lay_out_in_slots(machine, rest),
        32 => lay_out_for_i386(machine, rest),
        _ => lay_out_for_x86_64(machine, named, rest),
    }
}

/// ARM, AArch64 and RISC-V read arguments from a stack of whole words, where one of two words is
/// aligned to its size. The members of a structure that is passed as an array lie side by side.
fn lay_out_in_slots(machine: &mut Machine, rest: &[Passed]) -> Flow<Varargs> {
    let (mut contents, mut end) = (Contents::new(machine.image.fresh_memory()), 0u64);
    let word = u64::from(machine.pointer_width() / 8);
    for unit in Unit::all_of(rest) {
        let form = unit.scalars[0].form;
        let size = u64::from(unit.width.div_ceil(8));
        if word == 8 && form.scalar.class == ScalarClass::Float && size < word {
            return Err(Fault::unsupported("a structure of floats as a variadic argument").into());
        }
        let size = size.next_multiple_of(word);
        let (size, align) = (form.by_value).map_or((size, size), |it| (it.size, it.align.into()));
        let offset = end.next_multiple_of(align.clamp(word, 2 * word));
        store_unit(machine, &mut contents, offset, size, &unit)?;
        end = offset + size.next_multiple_of(word);
    }
    Ok(Varargs {
        contents,
        size: end,
        first_saved: None,
    })
}

/// Everything is on the stack, in whole words. Only vectors are aligned further.
fn lay_out_for_i386(machine: &mut Machine, rest: &[Passed]) -> Flow<Varargs> {
    let mut contents = Contents::new(machine.image.fresh_memory());
    let mut end = 0u64;
    for unit in Unit::all_of(rest) {
        let form = unit.scalars[0].form;
        let slot_size = u64::from(unit.width.div_ceil(32)) * 4;
        let (size, align) = match (form.by_value, form.scalar.class) {
            (Some(layout), _) => (layout.size, layout.align.into()),
            (None, ScalarClass::Lane { .. }) if slot_size >= 16 => {
                (slot_size, slot_size.next_power_of_two())
            }
            (None, _) => (slot_size, 4),
        };
        let offset = end.next_multiple_of(align.max(4));
        store_unit(machine, &mut contents, offset, size, &unit)?;
        end = offset + size.next_multiple_of(4);
    }
    Ok(Varargs {
        contents,
        size: end,
        first_saved: None,
    })
}

fn lay_out_for_x86_64(machine: &mut Machine, named: &[Passed], rest: &[Passed]) -> Flow<Varargs> {
    let mut registers = Registers::default();
    for unit in Unit::all_of(named) {
        registers.assign(unit.class());
    }
    let of_named = registers;
    let units: Vec<_> = Unit::all_of(rest)
        .map(|unit| (registers.assign(unit.class()), unit))
        .collect();
    let first_integer = INTEGERS_END - 8 * (registers.integers - of_named.integers) as u64;
    let first_vector = VECTORS_END - 16 * (registers.vectors - of_named.vectors) as u64;
    let mut varargs = Varargs {
        contents: Contents::new(machine.image.fresh_memory()),
        size: STACK_AREA,
        first_saved: Some((first_integer, first_vector)),
    };
    let (mut next_integer, mut next_vector) = (SAVE_AREA + first_integer, SAVE_AREA + first_vector);
    for (class, unit) in units {
        let slot_size = u64::from(unit.width.div_ceil(64)) * 8;
        let (size, align) = (unit.scalars[0].form.by_value)
            .map_or((slot_size, slot_size.next_power_of_two()), |layout| {
                (layout.size, layout.align.into())
            });
        let (cursor, stride) = match class {
            Class::Integer(_) => (&mut next_integer, slot_size),
            Class::Vector => (&mut next_vector, 16),
            Class::Stack => {
                varargs.size = varargs.size.next_multiple_of(align.max(8));
                (&mut varargs.size, size.next_multiple_of(8))
            }
        };
        let offset = std::mem::replace(cursor, *cursor + stride);
        store_unit(machine, &mut varargs.contents, offset, size, &unit)?;
    }
    Ok(varargs)
}

/// Fills `size` bytes with the unit's value, or with what it points to if it is `byval`.
fn store_unit(
    machine: &mut Machine,
    area: &mut Contents,
    offset: u64,
    size: u64,
    unit: &Unit,
) -> Flow {
    let (algebra, first) = (machine.algebra(), &unit.scalars[0]);
    if first.form.by_value.is_none() {
        let scalars = unit.scalars.iter();
        let bits = algebra.concat(scalars.map(|scalar| (scalar.value.clone(), scalar.width())));
        let slot = algebra.resize(&bits, unit.width, 8 * size as u32, first.form.sign_extend);
        area.store(offset, size as u32, &slot);
        return Ok(());
    }
    let place = memory::resolve(machine, &first.value, &Value::Word(size), Access::Read)?;
    let source = &machine.state.process.memory.object(place.origin).contents;
    // Word by word, so that pointers keep their origins.
    let word_size = u64::from(machine.pointer_width() / 8);
    for done in (0..size).step_by(word_size as usize) {
        let piece_size = (size - done).min(word_size) as u32;
        let piece = source.read(algebra, &place.offset.advanced(algebra, done), piece_size);
        area.store(offset + done, piece_size, &piece);
    }
    Ok(())
}

/// Makes the arguments a local of the frame that has just been pushed.
pub(super) fn attach_varargs(machine: &mut Machine, varargs: Varargs) -> Flow {
    let object = memory::allocate(
        machine,
        ObjectKind::Local,
        varargs.size.into(),
        STACK_AREA,
        machine.image.fresh_memory(),
    )?;
    let (origin, address) = (object.origin, object.address);
    object.contents = varargs.contents;
    if let Some((first_integer, first_vector)) = varargs.first_saved {
        let list = &mut object.contents;
        list.store(0, 4, &Value::Word(first_integer));
        list.store(4, 4, &Value::Word(first_vector));
        list.store(8, 8, &Value::Pointer(origin, address + STACK_AREA));
        list.store(16, 8, &Value::Pointer(origin, address + SAVE_AREA));
    }
    machine.state.thread_mut().frame_mut().varargs = Some(origin);
    Ok(())
}

pub(super) fn start_varargs(machine: &mut Machine, list: Operand) -> Flow {
    let varargs = machine
        .state
        .thread()
        .frame()
        .varargs
        .and_then(|origin| machine.state.process.memory.get(origin));
    let start = varargs
        .ok_or_else(|| Fault::unsupported("va_start in a function without variadic arguments"))?
        .pointer();
    let list = machine.operand(list).clone();
    match machine.pointer_width() {
        width if width == 32 || machine.image.program.is_embedded => {
            memory::store(machine, &list, width, &start)
        }
        _ => memory::copy(machine, &list, &start, &Value::Word(LIST_SIZE), true),
    }
}
