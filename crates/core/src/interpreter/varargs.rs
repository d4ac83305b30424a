//! Variadic arguments, laid out as the x86-64 ABI's `va_arg` code expects them.
//!
//! Invariant: they all live in one local: the first value of a `va_list`, the register save area,
//! then the stack area. The arguments in registers take the last slots of their kind, so reading
//! one too many always runs off the object's end and is reported.

use klee_basic::Width;
use klee_module::ir::{Operand, ScalarClass};

use super::Passed;
use crate::executor::{Access, Executor};
use crate::memory::{Contents, ObjectKind};
use crate::stop::{Fault, Flow};
use crate::value::Value;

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
    first_integer: u64,
    first_vector: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// In this many integer registers.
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

impl Executor<'_> {
    pub(super) fn lay_out_varargs(&mut self, named: &[Passed], rest: &[Passed]) -> Flow<Varargs> {
        let algebra = self.algebra();
        let mut registers = Registers::default();
        for unit in Unit::all_of(named) {
            registers.assign(unit.class());
        }
        let of_named = registers;
        let units: Vec<_> = Unit::all_of(rest)
            .map(|unit| (registers.assign(unit.class()), unit))
            .collect();
        let mut varargs = Varargs {
            contents: Contents::new(self.engine.fresh_memory()),
            size: STACK_AREA,
            first_integer: INTEGERS_END - 8 * (registers.integers - of_named.integers) as u64,
            first_vector: VECTORS_END - 16 * (registers.vectors - of_named.vectors) as u64,
        };
        let (mut next_integer, mut next_vector) = (
            SAVE_AREA + varargs.first_integer,
            SAVE_AREA + varargs.first_vector,
        );
        for (class, unit) in units {
            let first = &unit.scalars[0];
            let slot_size = u64::from(unit.width.div_ceil(64)) * 8;
            let (size, align) = first
                .form
                .by_value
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
            if first.form.by_value.is_some() {
                let place = self.resolve(&first.value, &Value::Word(size), Access::Read)?;
                let source = &self.state.memory.object(place.origin).contents;
                for done in (0..size).step_by(8) {
                    let piece_size = (size - done).min(8) as u32;
                    varargs.contents.store(
                        offset + done,
                        piece_size,
                        &source.read(algebra, &place.offset.advanced(algebra, done), piece_size),
                    );
                }
            } else {
                let bits = algebra.concat(
                    unit.scalars
                        .iter()
                        .map(|scalar| (scalar.value.clone(), scalar.width())),
                );
                let slot = algebra.resize(
                    &bits,
                    unit.width,
                    8 * slot_size as u32,
                    first.form.sign_extend,
                );
                varargs.contents.store(offset, slot_size as u32, &slot);
            }
        }
        Ok(varargs)
    }

    /// Makes the arguments a local of the frame that has just been pushed.
    pub(super) fn attach_varargs(&mut self, varargs: Varargs) -> Flow {
        let object = self.allocate(
            ObjectKind::Local,
            varargs.size.into(),
            STACK_AREA,
            self.engine.fresh_memory(),
        )?;
        let (origin, address) = (object.origin, object.address);
        object.contents = varargs.contents;
        object
            .contents
            .store(0, 4, &Value::Word(varargs.first_integer));
        object
            .contents
            .store(4, 4, &Value::Word(varargs.first_vector));
        object
            .contents
            .store(8, 8, &Value::Pointer(origin, address + STACK_AREA));
        object
            .contents
            .store(16, 8, &Value::Pointer(origin, address + SAVE_AREA));
        self.state.thread_mut().frame_mut().varargs = Some(origin);
        Ok(())
    }

    pub(super) fn start_varargs(&mut self, list: Operand) -> Flow {
        let varargs = self
            .state
            .thread()
            .frame()
            .varargs
            .and_then(|origin| self.state.memory.get(origin));
        let first_list = varargs
            .ok_or_else(|| Fault::unsupported("va_start in a function without variadic arguments"))?
            .pointer();
        self.copy(
            &self.operand(list).clone(),
            &first_list,
            &Value::Word(LIST_SIZE),
            true,
        )
    }
}
