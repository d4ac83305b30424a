//! The parts of `klee.h` that make inputs and restrict them.

use klee_basic::{BinaryOp, CompareOp, Width};
use klee_expr::Term;
use klee_memory::{Access, Blank, Contents, MAX_OBJECT_SIZE, Offset, Value};

use super::declaration::{Arguments, Builtin, Returned};
use super::objects::object_at;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::machine::memory::{self, Length, Place};
use crate::machine::{Machine, assumptions};
use crate::oracle::Input;
use crate::stop::{Early, Fault, Flow, Stop};
use crate::summary::Loss;

/// The memory that a byte of input takes, in its object and while its test is written.
const INPUT_BYTE_COST: u64 = 6;
const WRONG_SIZE: &str = "Wrong size given to klee_make_symbolic";

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["klee_make_symbolic"], 3, make_symbolic)
        .with_signature("klee_make_symbolic(void*, size_t, char*)"),
    Builtin::new(&["klee_int"], 1, |machine, args| {
        let name = input_name(machine, &args.get(0))?;
        Ok(Returned::Value(new_integer(machine, name, 32)?, 32))
    }),
    Builtin::new(&["klee_range"], 3, range),
    Builtin::new(&["klee_choose"], 1, choose),
    Builtin::new(&["klee_assume"], 1, assume),
    Builtin::new(&["klee_prefer_cex"], 2, prefer),
    Builtin::new(&["klee_posix_prefer_cex"], 2, |machine, args| {
        if machine.image.config.output.readable_posix_inputs {
            prefer(machine, args)
        } else {
            Ok(Returned::Nothing)
        }
    }),
    Builtin::new(&["klee_set_forking"], 1, |machine, args| {
        let is_enabled = args
            .get(0)
            .word()
            .ok_or_else(|| Fault::user("klee_set_forking requires a constant arg"))?;
        machine.state.condition.is_forking_disabled = is_enabled == 0;
        Ok(Returned::Nothing)
    }),
];

fn input_name(machine: &mut Machine, pointer: &Value) -> Flow<Vec<u8>> {
    let name = if pointer.word() == Some(0) {
        Vec::new()
    } else {
        memory::read_text(machine, pointer)?
    };
    if name.is_empty() {
        machine.warn("klee_make_symbolic: renamed empty name to \"unnamed\"");
        return Ok(b"unnamed".to_vec());
    }
    Ok(name)
}

fn make_symbolic(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let name = input_name(machine, &args.get(2))?;
    let (pointer, size) = (args.get(0), args.get(1));
    size.word().map_or(Ok(()), check_input_size)?;
    let place = symbolic_place(machine, &pointer, &size)?;
    let length = memory::length_of(machine, &size)?;
    check_input_size(length.most)?;
    check_room_for_input(machine, length.most)?;
    let input = new_input(machine, name, &length)?;
    // Past the end of an object of this very size there is nothing to keep.
    let fills_object = machine.state.process.memory.object(place.origin).size() == size;
    let length = if fills_object {
        Length {
            symbolic: None,
            ..length
        }
    } else {
        length
    };
    memory::transfer(machine, &place, &input, &Offset::Fixed(0), &length)?;
    Ok(Returned::Nothing)
}

fn check_input_size(size: u64) -> Flow {
    if size > MAX_OBJECT_SIZE {
        return Err(
            Fault::unsupported("symbolic objects of 4 GiB or more are not supported").into(),
        );
    }
    Ok(())
}

fn check_room_for_input(machine: &Machine, size: u64) -> Flow {
    let (cap, needed) = (&machine.local.memory_cap, size * INPUT_BYTE_COST);
    if cap.as_ref().is_none_or(|cap| cap.has_room_for(needed)) {
        return Ok(());
    }
    let warning = format!(
        "an input of {size} bytes needs about {} MB, which --max-memory does not allow",
        needed >> 20
    );
    machine.warn_once(&warning, &warning);
    Err(Stop::Early(Early::Memory))
}

fn symbolic_place(machine: &mut Machine, pointer: &Value, size: &Value) -> Flow<Place> {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let start = if machine.semantics().allow_partial_symbolic {
        match memory::resolve(machine, pointer, &Value::ZERO, Access::Read) {
            Err(Stop::Fault(fault)) if fault.kind == FaultKind::Ptr => {
                return Err(Fault {
                    message: "memory error: invalid pointer: make_symbolic".into(),
                    ..*fault
                }
                .into());
            }
            resolved => resolved?.origin,
        }
    } else {
        object_at(machine, pointer, "make_symbolic")?
    };
    let object = machine.state.process.memory.object(start);
    if object.is_read_only {
        return Err(Fault::user("cannot make readonly object symbolic").into());
    }
    let is_right_size = if machine.semantics().allow_partial_symbolic {
        memory::fits(machine, object, pointer, size)
    } else {
        algebra.compare(CompareOp::Eq, width, size, &object.size())
    };
    machine.check(&is_right_size, ForkCause::Check, |_| {
        Fault::user(WRONG_SIZE)
    })?;
    memory::resolve(machine, pointer, size, Access::Write)
}

/// The bytes of a new object of the test: symbolic, or else those of the test being replayed.
pub(super) fn new_input(machine: &mut Machine, name: Vec<u8>, length: &Length) -> Flow<Contents> {
    let mut contents = Contents::new(Blank::Zero);
    let (question, inputs) = (machine.question(), machine.state.condition.inputs_mut());
    if let Some(replay) = &mut inputs.replay {
        contents.store_bytes(0, &replay.next_input(length.most)?);
        machine.lose(Loss::Concretized("replayed test"));
        return Ok(contents);
    }
    let array = inputs.new_array(
        question.terms,
        &String::from_utf8_lossy(&name),
        length.most as u32,
    );
    let input = Input {
        name,
        array: array.clone(),
        length: length.symbolic.clone(),
    };
    (machine.state.condition).add_input(question, input, &machine.image.config.seeding)?;
    match machine.state.condition.fix_to_given() {
        Some(bytes) => contents.store_bytes(0, &bytes),
        None => contents.store_array(0, length.most, array, 0),
    }
    Ok(contents)
}

pub(super) fn new_integer(machine: &mut Machine, name: Vec<u8>, width: Width) -> Flow<Value> {
    let contents = new_input(
        machine,
        name,
        &Length {
            most: (width / 8).into(),
            symbolic: None,
        },
    )?;
    Ok(contents.load(machine.algebra(), 0, width / 8))
}

fn range(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (algebra, name) = (machine.algebra(), input_name(machine, &args.get(2))?);
    let (begin, end) = (args.resized(0, 32), args.resized(1, 32));
    machine.check(
        &algebra.compare(CompareOp::Slt, 32, &begin, &end),
        ForkCause::Check,
        |_| Fault::reported("user", "invalid range"),
    )?;
    let count = algebra.binary(BinaryOp::Sub, 32, &end, &begin);
    if machine.decide_on(
        &algebra.compare(CompareOp::Eq, 32, &count, &Value::Word(1)),
        ForkCause::Check,
    )? {
        return Ok(Returned::Value(begin, 32));
    }
    let value = new_integer_among(machine, name, 32, &begin, &count)?;
    Ok(Returned::Value(value, 32))
}

fn choose(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (name, width, count) = (
        b"klee_choose".to_vec(),
        machine.pointer_width(),
        args.get(0),
    );
    if !machine.assume(&is_nonzero(machine, &count))? {
        return Err(Stop::Silent);
    }
    Ok(args.result(new_integer_among(
        machine,
        name,
        width,
        &Value::ZERO,
        &count,
    )?))
}

/// A new input with `count` values from `first` on, of which the path has at least one.
///
/// It asks no query: a halt in one would have the call run again, and make the input twice.
fn new_integer_among(
    machine: &mut Machine,
    name: Vec<u8>,
    width: Width,
    first: &Value,
    count: &Value,
) -> Flow<Value> {
    let (algebra, value) = (machine.algebra(), new_integer(machine, name, width)?);
    let distance = algebra.binary(BinaryOp::Sub, width, &value, first);
    let is_among =
        (algebra.compare(CompareOp::Ult, width, &distance, count)).term(&algebra.terms, 1);
    let mut model = machine.model().clone();
    if !model.holds(&is_among) {
        // The value of a replayed test cannot be changed.
        let input = machine.state.condition.inputs().objects().last();
        let input = input.filter(|_| value.is_symbolic()).ok_or(Stop::Silent)?;
        model.set_bytes(&input.array, &machine.example(first, width).to_le_bytes());
    }
    if is_among.as_constant().is_none() {
        machine.constrain(is_among, model);
    }
    Ok(value)
}

fn is_nonzero(machine: &Machine, value: &Value) -> Term {
    machine
        .algebra()
        .compare(CompareOp::Ne, machine.pointer_width(), value, &Value::ZERO)
        .term(machine.terms(), 1)
}

fn assume(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let semantics = machine.semantics();
    if machine.assume(&is_nonzero(machine, &args.get(0)))? {
        if semantics.short_circuit_assume && !semantics.silent_assume {
            assumptions::pass_assumption(machine);
        }
        Ok(Returned::Nothing)
    } else if semantics.silent_assume {
        Err(Stop::Silent)
    } else if semantics.short_circuit_assume {
        Err(Stop::FalseAssumption)
    } else {
        Err(Fault::false_assumption().into())
    }
}

fn prefer(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    machine.prefer(is_nonzero(machine, &args.get(1)));
    Ok(Returned::Nothing)
}
