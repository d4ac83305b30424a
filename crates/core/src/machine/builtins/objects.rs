//! The `mem*` functions, and the parts of `klee.h` that ask about or declare objects.

use klee_basic::{BinaryOp, CompareOp};
use klee_memory::{Access, MAX_OBJECT_SIZE, ObjectKind, Origin, Request, Value};

use super::declaration::{Arguments, Builtin, Returned, Shortcut};
use crate::config::Check;
use crate::fault_kind::FaultKind;
use crate::machine::poison::{self, Usage};
use crate::machine::{Machine, memory};
use crate::stop::{Fault, Flow, Stop};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["memcpy"], 3, |machine, args| copy(machine, args, false))
        .with_shortcut(Shortcut::Copy { may_overlap: false }),
    Builtin::new(&["memmove"], 3, |machine, args| copy(machine, args, true))
        .with_shortcut(Shortcut::Copy { may_overlap: true }),
    Builtin::new(&["memset"], 3, |machine, args| {
        memory::fill(machine, &args.get(0), &args.resized(1, 8), &args.get(2))?;
        Ok(args.result(args.get(0)))
    })
    .with_shortcut(Shortcut::Fill),
    Builtin::new(&["klee_get_obj_size"], 1, |machine, args| {
        let origin = object_at(machine, &args.get(0), "klee_get_obj_size")?;
        Ok(args.result(machine.state.process.memory.object(origin).size()))
    }),
    Builtin::new(&["klee_mark_global"], 1, |machine, args| {
        let origin = object_at(machine, &args.get(0), "mark_global")?;
        let object = machine.state.process.memory.object_mut(origin);
        if matches!(object.kind, ObjectKind::Heap(_)) {
            object.kind = ObjectKind::Static;
        }
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_checks_initialisation"], 0, |machine, _| {
        Ok(Returned::word(
            machine.semantics().checks.has(Check::Uninitialised).into(),
        ))
    }),
    Builtin::new(&["__klee_require_initialised"], 2, require_initialised),
    Builtin::new(&["klee_check_memory_access"], 2, check_memory_access),
    Builtin::new(&["klee_define_fixed_object"], 2, define_fixed_object),
    Builtin::new(&["__klee_place_pages"], 2, |machine, args| {
        let address = machine.concretize(&args.get(0), "address of a mapping")?;
        let size = machine.concretize(&args.get(1), "size of a mapping at a fixed address")?;
        let (address, size) = (machine.example_word(&address), machine.example_word(&size));
        let space = &machine.program().address_space;
        let is_free = ![&space.functions, &space.constants, &space.globals]
            .iter()
            .any(|region| address < region.end && region.start < address.saturating_add(size));
        let pages = is_free.then(|| place(machine, address, size)).flatten();
        Ok(args.result(pages.unwrap_or(Value::ZERO)))
    }),
];

fn copy(machine: &mut Machine, args: &Arguments, may_overlap: bool) -> Flow<Returned> {
    memory::copy(
        machine,
        &args.get(0),
        &args.get(1),
        &args.get(2),
        may_overlap,
    )?;
    Ok(args.result(args.get(0)))
}

pub(super) fn object_at(machine: &mut Machine, pointer: &Value, operation: &str) -> Flow<Origin> {
    memory::block_at(machine, pointer, operation)?
        .ok_or_else(|| Fault::memory(&format!("invalid pointer: {operation}")).into())
}

fn constant_pair(machine: &mut Machine, args: &Arguments, complaint: &str) -> Flow<(Value, Value)> {
    let pair = machine
        .unique(&args.get(0))?
        .zip(machine.unique(&args.get(1))?);
    pair.ok_or_else(|| Fault::user(complaint).into())
}

/// Checks that the bytes which a system call is given are initialised.
fn require_initialised(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let (pointer, size) = (args.get(0), args.get(1));
    let Some(place) = memory::resolve_range(machine, &pointer, &size, Access::Read)? else {
        return Ok(Returned::Nothing);
    };
    let object = machine.state.process.memory.object(place.origin);
    let start = memory::offset_in(machine, object, &pointer);
    let end = algebra.offset(&start, &size.bare());
    let reach = place.offset.least()..end.bounds().1.min(object.capacity);
    let mut shadow = Value::ZERO;
    for (bytes, of_each) in object.contents.shadows(algebra, reach) {
        let is_before = |at: &Value, end: &Value| algebra.compare(CompareOp::Ult, width, at, end);
        let conditions = [
            is_before(&start, &end),
            is_before(&start, &Value::Word(bytes.end)),
            is_before(&Value::Word(bytes.start), &end),
        ];
        let given = conditions.iter().fold(of_each, |given, holds| {
            algebra.select(8, holds, &given, &Value::ZERO)
        });
        shadow = algebra.binary(BinaryOp::Or, 8, &shadow, &given);
    }
    poison::require_defined(machine, &Value::ZERO.with_shadow(shadow), Usage::Output)?;
    Ok(Returned::Nothing)
}

fn check_memory_access(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (pointer, size) =
        constant_pair(machine, args, "check_memory_access requires constant args")?;
    match memory::resolve(machine, &pointer, &size, Access::Read) {
        Err(Stop::Fault(fault)) if fault.kind == FaultKind::Ptr => Err(Fault {
            message: "check_memory_access: memory error".into(),
            ..*fault
        }
        .into()),
        resolved => resolved.map(|_| Returned::Nothing),
    }
}

fn define_fixed_object(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (address, size) = constant_pair(
        machine,
        args,
        "klee_define_fixed_object requires constant args",
    )?;
    let (address, size) = (machine.example_word(&address), machine.example_word(&size));
    let complaint = "klee_define_fixed_object: the range is too large or already in use";
    place(machine, address, size).ok_or_else(|| Fault::user(complaint))?;
    Ok(Returned::Nothing)
}

/// Makes a zeroed object at the address, unless the range is too large or in use.
fn place(machine: &mut Machine, address: u64, size: u64) -> Option<Value> {
    let request = Request {
        allocated_at: Some(machine.user_pc()),
        ..Request::fixed(size)
    };
    let regions = &machine.image.regions;
    let heap = machine.state.process.memory.near_heap(regions);
    let is_engines = [&heap, &regions.stack]
        .iter()
        .any(|region| address < region.end && region.start < address.saturating_add(size));
    if size > MAX_OBJECT_SIZE || is_engines {
        return None;
    }
    let memory = &mut machine.state.process.memory;
    Some(memory.place(address, request)?.pointer())
}
