//! The host's programs and libraries, which have no bitcode (`runtime/posix/engine.h`).
//!
//! Invariant: a program runs only confined, and only on bytes that the path has fixed.

use klee_memory::{Allocator, Blank, Value};
use klee_native::{Ending, Job};
use klee_support::records::bounds::BoundKind;

use super::declaration::{Arguments, Builtin, Returned};
use crate::config::ExternalCalls;
use crate::libraries::is_in_host_library;
use crate::machine::{Machine, host_memory, memory};
use crate::stop::Flow;
use crate::summary::Loss;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_host_run"], 6, run),
    Builtin::new(&["__klee_host_has_symbol"], 2, |machine, args| {
        let name = memory::read_string(machine, &args.get(0))?;
        let may_be_math = machine.example_word(&args.resized(1, 32)) != 0;
        let has_symbol = machine.choose(|_| is_in_host_library(&name, may_be_math));
        Ok(Returned::word(has_symbol.into()))
    }),
];

fn run(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let external = &machine.image.config.external;
    if external.policy == ExternalCalls::None || !external.is_confined {
        return Ok(Returned::NULL);
    }
    let reason = "arguments of a program that runs natively";
    let texts = fixed_bytes(machine, &args.get(1), &args.get(2), reason)?;
    let reason = "masks and limits of a program that runs natively";
    let size = Value::Word(Job::INHERITED_BYTES);
    let inherited = fixed_bytes(machine, &args.get(5), &size, reason)?;
    let reason = "input of a program that runs natively";
    let job = Job {
        argument_count: machine.example_word(&args.resized(0, 32)),
        texts: &texts,
        input: &fixed_bytes(machine, &args.get(3), &args.get(4), reason)?,
        inherited: &inherited,
    };
    let name = String::from_utf8_lossy(texts.split(|byte| *byte == 0).next().unwrap_or_default());
    machine.state_bound(BoundKind::NativeCall, &name);
    // The name of a system call that was denied comes first, and a zero after it.
    let answer: Vec<u8> = machine.logged(|machine, permit| {
        let process = machine.host.start_process(permit);
        let (ending, denial) = (process.and_then(|mut process| process.run(permit, &job)))
            .map_err(|failure| host_memory::stop_for(machine, failure.into(), &name))?;
        Ok([denial.unwrap_or_default().into_bytes(), encode(ending)].join(&0))
    })?;
    let mut parts = answer.splitn(2, |byte| *byte == 0);
    if let Some(denied) = parts.next().filter(|denied| !denied.is_empty()) {
        let what = format!("the program {name} was denied {}", denied.escape_ascii());
        machine.warn_once(&what, &what);
        machine.lose(Loss::Approximated(what));
    }
    let bytes = parts.next().unwrap_or_default();
    let size = (bytes.len() as u64).into();
    let block = memory::allocate_on_heap(machine, Allocator::Kernel, size, 16, Blank::Zero)?;
    block.contents.store_bytes(0, bytes);
    Ok(args.result(block.pointer()))
}

/// Gives the runtime's `struct Ending`.
fn encode(ending: Ending) -> Vec<u8> {
    let Ending {
        error,
        status,
        seconds,
        has_left_jobs,
        bytes_read,
        outputs,
    } = ending;
    let [first, second] = outputs.each_ref().map(|output| output.len() as u32);
    let words = [
        error,
        status,
        seconds,
        has_left_jobs.into(),
        bytes_read,
        first,
        second,
    ];
    [words.map(u32::to_le_bytes).concat(), outputs.concat()].concat()
}

fn fixed_bytes(
    machine: &mut Machine,
    start: &Value,
    size: &Value,
    reason: &'static str,
) -> Flow<Vec<u8>> {
    let size = machine.concretize(size, reason)?;
    (0..machine.example_word(&size))
        .map(|offset| {
            let place = machine.algebra().offset_by(start, offset as i64);
            let byte = memory::load(machine, &place, 8)?;
            let byte = machine.concretize(&byte, reason)?;
            Ok(machine.example_word(&byte) as u8)
        })
        .collect()
}
