//! Calls of the C library's functions that are not known to behave as glibc's.
//!
//! Invariant: such a call gets the host's own result, or is a counted loss.

use klee_basic::{BitVec, Width};
use klee_ir::{Function, FunctionId, Scalar, ScalarClass};
use klee_memory::Value;
use smallvec::SmallVec;

use crate::image::Binding;
use crate::libraries::{HostArguments, HostFunction, HostResults, Unvouched};
use crate::machine::frames::{self, Passed};
use crate::machine::{Machine, entering, errno, memory};
use crate::stop::Flow;
use crate::summary::Loss;

const X87_WIDTH: Width = 80;

pub(super) fn call_unvouched(
    machine: &mut Machine,
    function: FunctionId,
    why: Unvouched,
    args: &[Passed],
) -> Flow {
    let callee = &machine.image.program.functions[function];
    if let Unvouched::Inexact(Some(host)) = why
        && let Some(arguments) = host_arguments(machine, callee, args)?
    {
        return call_host(machine, host, callee, &arguments, args);
    }
    // One call is one loss, however many others the callee makes.
    let caller = machine.state.thread().frame().function;
    if !matches!(machine.image.bindings[caller], Binding::Unvouched(_)) {
        let name = callee.name.trim_start_matches('_');
        let what = match why {
            Unvouched::Untested => format!("{name} is not known to behave as glibc's"),
            Unvouched::Inexact(None) => format!("{name} may round otherwise than glibc's"),
            Unvouched::Inexact(Some(_)) => {
                format!("{name} of a symbolic value may round otherwise than glibc's")
            }
        };
        machine.warn_once(&what, &what);
        machine.lose(Loss::Approximated(what));
    }
    entering::enter(machine, function, args)
}

/// Gives the arguments for the host's function, if the call fits its prototype and the path allows each
/// number only one value.
fn host_arguments(
    machine: &mut Machine,
    callee: &Function,
    args: &[Passed],
) -> Flow<Option<HostArguments>> {
    let expected = callee.params.iter().map(|param| param.scalar);
    if !expected.eq(args.iter().map(|arg| arg.form.scalar)) {
        return Ok(None);
    }
    let mut arguments = HostArguments {
        x87_result_count: callee.results.iter().filter(|it| is_x87(it)).count() as u64,
        ..HostArguments::default()
    };
    let (mut vectors, mut x87) = (0, 0);
    for arg in args.iter().filter(|arg| !is_pointer(arg)) {
        let unique = machine.unique(&arg.value)?;
        let Some(bits) = unique.and_then(|value| value.concrete(arg.width())?.to_u128()) else {
            return Ok(None);
        };
        match arg.form.scalar.class {
            ScalarClass::Integer => arguments.integer = Some(bits as u64),
            ScalarClass::Lane { index: 1, .. } => {
                arguments.vectors[vectors - 1] |= (bits as u64) << 32;
            }
            _ if is_x87(&arg.form.scalar) => (arguments.x87[x87], x87) = (bits, x87 + 1),
            _ => (arguments.vectors[vectors], vectors) = (bits as u64, vectors + 1),
        }
    }
    Ok(Some(arguments))
}

fn call_host(
    machine: &mut Machine,
    host: HostFunction,
    callee: &Function,
    arguments: &HostArguments,
    args: &[Passed],
) -> Flow {
    let (results, terms) = (host.call(arguments), machine.terms());
    let value_of = |bits, width| Value::from_bits(terms, BitVec::from_u128(width, bits));
    for (arg, bits) in args
        .iter()
        .filter(|arg| is_pointer(arg))
        .zip(results.stored)
    {
        // `sincos` stores its two results. The others return theirs, and may store an `int`.
        let width = match callee.results[..] {
            [] => args[0].width(),
            _ if bits == HostResults::UNSTORED => continue,
            _ => 32,
        };
        memory::store(machine, &arg.value, width, &value_of(bits, width))?;
    }
    if results.errno != 0 {
        errno::set_errno(machine, results.errno)?;
    }
    let returned = callee.results.iter().enumerate().map(|(position, scalar)| {
        let bits = match scalar.class {
            ScalarClass::Lane { .. } => (results.vectors[0] >> (32 * position)).into(),
            _ if is_x87(scalar) => results.x87[position],
            _ => results.vectors[position].into(),
        };
        (value_of(bits, scalar.width), scalar.width)
    });
    frames::complete_call(machine, &returned.collect::<SmallVec<[_; 2]>>());
    Ok(())
}

fn is_x87(scalar: &Scalar) -> bool {
    scalar.width == X87_WIDTH
}

fn is_pointer(arg: &Passed) -> bool {
    arg.form.scalar.class == ScalarClass::Pointer
}
