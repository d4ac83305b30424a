//! The parts of `klee.h` that make inputs and restrict them.

use klee_basic::{BinaryOp, CompareOp, Width};
use klee_expr::{Array, Term};

use super::memory::object_at;
use super::{Arguments, Builtin, Returned};
use crate::executor::{Access, Executor, ForkCause, Length, Place};
use crate::memory::{Blank, Contents, MAX_OBJECT_SIZE, Offset};
use crate::state::Input;
use crate::stop::{Early, Fault, FaultKind, Flow, Stop};
use crate::value::Value;

/// The memory that a byte of input takes, in its object and while its test is written.
const INPUT_BYTE_COST: u64 = 6;
const WRONG_SIZE: &str = "Wrong size given to klee_make_symbolic";

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["klee_make_symbolic"], 3, make_symbolic)
        .with_signature("klee_make_symbolic(void*, size_t, char*)"),
    Builtin::new(&["klee_int"], 1, |executor, args| {
        let name = input_name(executor, &args.get(0))?;
        Ok(Returned::Value(new_integer(executor, name, 32)?, 32))
    }),
    Builtin::new(&["klee_range"], 3, range),
    Builtin::new(&["klee_choose"], 1, choose),
    Builtin::new(&["klee_assume"], 1, assume),
    Builtin::new(&["klee_prefer_cex"], 2, prefer),
    Builtin::new(&["klee_posix_prefer_cex"], 2, |executor, args| {
        if executor.engine.config.output.readable_posix_inputs {
            prefer(executor, args)
        } else {
            Ok(Returned::Nothing)
        }
    }),
    Builtin::new(&["klee_set_forking"], 1, |executor, args| {
        let is_enabled = args
            .get(0)
            .word()
            .ok_or_else(|| Fault::user("klee_set_forking requires a constant arg"))?;
        executor.state.is_forking_disabled = is_enabled == 0;
        Ok(Returned::Nothing)
    }),
];

fn input_name(executor: &mut Executor, pointer: &Value) -> Flow<Vec<u8>> {
    let name = if pointer.word() == Some(0) {
        Vec::new()
    } else {
        executor.read_text(pointer)?
    };
    if name.is_empty() {
        executor
            .engine
            .console
            .warning("klee_make_symbolic: renamed empty name to \"unnamed\"");
        return Ok(b"unnamed".to_vec());
    }
    Ok(name)
}

fn make_symbolic(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let name = input_name(executor, &args.get(2))?;
    let (pointer, size) = (args.get(0), args.get(1));
    size.word().map_or(Ok(()), check_input_size)?;
    let place = symbolic_place(executor, &pointer, &size)?;
    let length = executor.length_of(&size)?;
    check_input_size(length.most)?;
    check_room_for_input(executor, length.most)?;
    let input = new_input(executor, name, &length)?;
    // Past the end of an object of this very size there is nothing to keep.
    let fills_object = executor.state.memory.object(place.origin).size() == size;
    let length = if fills_object {
        Length {
            symbolic: None,
            ..length
        }
    } else {
        length
    };
    executor.transfer(&place, &input, &Offset::Fixed(0), &length)?;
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

fn check_room_for_input(executor: &Executor, size: u64) -> Flow {
    let (cap, needed) = (&executor.bench.memory_cap, size * INPUT_BYTE_COST);
    if cap.as_ref().is_none_or(|cap| cap.has_room_for(needed)) {
        return Ok(());
    }
    let warning = format!(
        "an input of {size} bytes needs about {} MB, which --max-memory does not allow",
        needed >> 20
    );
    executor.engine.console.warning_once(&warning, &warning);
    Err(Stop::Early(Early::Memory))
}

fn symbolic_place(executor: &mut Executor, pointer: &Value, size: &Value) -> Flow<Place> {
    let (algebra, width) = (executor.algebra(), executor.pointer_width());
    let start = if executor.semantics().allow_partial_symbolic {
        match executor.resolve(pointer, &Value::ZERO, Access::Read) {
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
        object_at(executor, pointer, "make_symbolic")?
    };
    let object = executor.state.memory.object(start);
    if object.is_read_only {
        return Err(Fault::user("cannot make readonly object symbolic").into());
    }
    let is_right_size = if executor.semantics().allow_partial_symbolic {
        executor.fits(object, pointer, size)
    } else {
        algebra.compare(CompareOp::Eq, width, size, &object.size())
    };
    executor.check(&is_right_size, ForkCause::Check, |_| {
        Fault::user(WRONG_SIZE)
    })?;
    executor.resolve(pointer, size, Access::Write)
}

/// The bytes of a new object of the test: symbolic, or else those of the test being replayed.
fn new_input(executor: &mut Executor, name: Vec<u8>, length: &Length) -> Flow<Contents> {
    let mut contents = Contents::new(Blank::Zero);
    if let Some(bytes) = executor.replayed_input(length.most)? {
        contents.store_bytes(0, &bytes);
        return Ok(contents);
    }
    let array = executor.new_array(&String::from_utf8_lossy(&name), length.most as u32);
    let input = Input {
        name,
        array: array.clone(),
        length: length.symbolic.clone(),
    };
    executor.seed_input(&input)?;
    executor.state.extras_mut().inputs.push_back_mut(input);
    contents.store_array(0, length.most, array, 0);
    Ok(contents)
}

fn new_integer(executor: &mut Executor, name: Vec<u8>, width: Width) -> Flow<Value> {
    let contents = new_input(
        executor,
        name,
        &Length {
            most: (width / 8).into(),
            symbolic: None,
        },
    )?;
    Ok(contents.load(executor.algebra(), 0, width / 8))
}

fn range(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (algebra, name) = (executor.algebra(), input_name(executor, &args.get(2))?);
    let (begin, end) = (args.resized(0, 32), args.resized(1, 32));
    executor.check(
        &algebra.compare(CompareOp::Slt, 32, &begin, &end),
        ForkCause::Check,
        |_| Fault::reported("user", "invalid range"),
    )?;
    let count = algebra.binary(BinaryOp::Sub, 32, &end, &begin);
    if executor.decide_on(
        &algebra.compare(CompareOp::Eq, 32, &count, &Value::Word(1)),
        ForkCause::Check,
    )? {
        return Ok(Returned::Value(begin, 32));
    }
    let value = new_integer_among(executor, name, 32, &begin, &count)?;
    Ok(Returned::Value(value, 32))
}

fn choose(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (name, width, count) = (
        b"klee_choose".to_vec(),
        executor.pointer_width(),
        args.get(0),
    );
    if !executor.assume(&is_nonzero(executor, &count))? {
        return Err(Stop::Silent);
    }
    Ok(args.result(new_integer_among(
        executor,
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
    executor: &mut Executor,
    name: Vec<u8>,
    width: Width,
    first: &Value,
    count: &Value,
) -> Flow<Value> {
    let (algebra, value) = (executor.algebra(), new_integer(executor, name, width)?);
    let distance = algebra.binary(BinaryOp::Sub, width, &value, first);
    let is_among =
        (algebra.compare(CompareOp::Ult, width, &distance, count)).term(&algebra.terms, 1);
    let mut model = executor.state.model.clone();
    if !model.holds(&is_among) {
        // The value of a replayed test cannot be changed.
        let input = executor.state.extras().inputs.last();
        let input = input.filter(|_| value.is_symbolic()).ok_or(Stop::Silent)?;
        model.set_bytes(&input.array, &executor.example(first, width).to_le_bytes());
    }
    if is_among.as_constant().is_none() {
        executor.constrain(is_among, model);
    }
    Ok(value)
}

fn is_nonzero(executor: &Executor, value: &Value) -> Term {
    executor
        .algebra()
        .compare(CompareOp::Ne, executor.pointer_width(), value, &Value::ZERO)
        .term(executor.terms(), 1)
}

fn assume(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let semantics = executor.semantics();
    if executor.assume(&is_nonzero(executor, &args.get(0)))? {
        if semantics.short_circuit_assume && !semantics.silent_assume {
            executor.pass_assumption();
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

fn prefer(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    executor.prefer(is_nonzero(executor, &args.get(1)));
    Ok(Returned::Nothing)
}

impl Executor<'_> {
    /// A symbolic array whose name no other on this path has.
    pub fn new_array(&mut self, name: &str, size: u32) -> Array {
        let names = &mut self.state.extras_mut().input_names;
        let mut unique = name.to_owned();
        if let Some(&used) = names.get(name) {
            let mut candidates = (used..).map(|number| (number, format!("{name}_{number}")));
            let (number, candidate) = candidates
                .find(|(_, candidate)| !names.contains_key(candidate))
                .expect("some suffix is free");
            names.insert_mut(name.to_owned(), number + 1);
            unique = candidate;
        }
        names.insert_mut(unique.clone(), 1);
        self.terms().input(&unique, size)
    }
}
