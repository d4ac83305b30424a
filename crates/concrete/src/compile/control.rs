//! The templates that take edges: jumps, branches, switches, calls and returns.

use std::hash::BuildHasher;

use dynasmrt::DynamicLabel;
use klee_basic::Width;
use klee_ir::{Call, Callee, EdgeId, Function, Inst, Operand, Switch};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access;
use super::emitter::{CALLEE_MASK, Counter, Emitter, Layout, MOST_RESULTS, displacement};
use crate::frame;
use crate::interface::Counted;
use crate::shim::{Shim, compares_texts};
use crate::words::Words;

pub fn prologue(code: &mut Emitter) {
    asm!(code; mov [rdi + displacement(frame::STACK_MARK)], r10);
    count(code, code.body.entry);
    take(code, code.body.entry, true);
}

pub fn emit(code: &mut Emitter, inst: &Inst) -> Option<()> {
    match *inst {
        Inst::Jump { edge } => take(code, edge, true),
        Inst::Branch {
            condition,
            on_true,
            on_false,
        } => {
            let falls_to_true = code.is_next(code.program.edges[on_true].target);
            let last = code.assembler.new_dynamic_label();
            code.load_rax(condition);
            asm!(code; test al, 1);
            match falls_to_true {
                true => asm!(code; jnz =>last),
                false => asm!(code; jz =>last),
            }
            let sides = if falls_to_true {
                [on_false, on_true]
            } else {
                [on_true, on_false]
            };
            count(code, sides[0]);
            take(code, sides[0], false);
            asm!(code; =>last);
            count(code, sides[1]);
            take(code, sides[1], true);
        }
        Inst::Switch(ref cases) if cases.width <= 64 => switch(code, cases),
        Inst::Call(ref site) => call(code, site),
        Inst::Return { ref values, .. } => leave(code, values)?,
        _ => return None,
    }
    Some(())
}

fn count(code: &mut Emitter, edge: EdgeId) {
    let counter = code.layout.counters[edge].unwrap_or_else(|| Counter {
        position: code.layout.new_counters(Counted::Edge(edge), 1),
        is_flag: code.body.is_library,
    });
    code.layout.counters[edge] = Some(counter);
    match counter.is_flag {
        true => asm!(code; mov BYTE [r9 + counter.position as i32], 1),
        false => asm!(code; inc BYTE [r9 + counter.position as i32]),
    }
}

/// Pays for the edge and goes to its target. Every loop and every function checks the fuel.
fn take(code: &mut Emitter, edge: EdgeId, is_last_code: bool) {
    let edge = &code.program.edges[edge];
    let (cost, out_of_fuel) = (
        edge.sites.end.raw() - edge.sites.start.raw(),
        code.out_of_fuel,
    );
    if code.is_behind(edge.target) {
        asm!(code; sub r11, cost.max(1) as i32; js =>out_of_fuel);
    } else if cost > 0 {
        asm!(code; sub r11, cost as i32);
    }
    if !(is_last_code && code.is_next(edge.target)) {
        let target = code.label_of(edge.target);
        asm!(code; jmp =>target);
    }
}

fn switch(code: &mut Emitter, switch: &Switch) {
    let mut uses = FxHashMap::from_iter([(switch.default, 1)]);
    (switch.cases.iter()).for_each(|(_, edge)| *uses.entry(*edge).or_default() += 1);
    let labels = uses
        .keys()
        .map(|edge| (*edge, code.assembler.new_dynamic_label()));
    let labels = FxHashMap::from_iter(labels);
    // Cases that share an edge are told apart by a flag each.
    let mut flagged = Vec::new();
    let mut label_of = |edge: EdgeId| match uses[&edge] == 1 || code.body.is_library {
        true => labels[&edge],
        false => {
            flagged.push((code.assembler.new_dynamic_label(), labels[&edge]));
            flagged[flagged.len() - 1].0
        }
    };
    let cases = switch.cases.iter();
    let cases = Vec::from_iter(cases.map(|(case, edge)| (case.low_u64(), label_of(*edge))));
    let default = label_of(switch.default);
    code.step_if_tracing();
    code.load_rax(switch.value);
    code.search(&cases, default);
    for (label, shared) in flagged {
        let flag = code.layout.new_counters(Counted::Outcome, 1);
        asm!(code; =>label; mov BYTE [r9 + flag as i32], 1; jmp =>shared);
    }
    for (edge, label) in labels {
        asm!(code; =>label);
        count(code, edge);
        take(code, edge, false);
    }
}

/// Whether the arguments of the call can simply be copied into the function's frame.
pub fn can_enter(call: &Call, function: &Function) -> bool {
    let parameters = function
        .params
        .iter()
        .map(|parameter| parameter.scalar.width);
    function.body.is_some()
        && !function.is_variadic
        && call
            .args
            .iter()
            .map(|argument| argument.scalar.width)
            .eq(parameters)
}

/// A hash of the widths of the arguments. With the callee's address, it makes the key of a known callee.
pub fn signature(call: &Call) -> u64 {
    let widths = call.args.iter().map(|argument| argument.scalar.width);
    widths.fold(1, |hash, width| FxBuildHasher.hash_one((hash, width)))
}

/// Gives `None`, having emitted nothing, if the shim needs a step.
fn shim_in_line(code: &mut Emitter, shim: Shim, call: &Call) -> Option<()> {
    (call.results.len() <= 1).then_some(())?;
    let arguments = Vec::from_iter(call.args.iter().map(|argument| argument.value));
    match (shim, &arguments[..]) {
        (Shim::Constant(_), _) | (Shim::Identity, [_, ..]) => {}
        (Shim::Copy, &[to, from, length]) => access::copy(code, to, from, length),
        (Shim::Fill, &[to, byte, length]) => access::fill(code, to, byte, length),
        (Shim::RequireReadable, &[pointer, length]) if call.results.is_empty() => {
            access::require_readable(code, pointer, length)
        }
        _ => return None,
    }
    if let [(register, scalar)] = call.results[..] {
        match shim {
            Shim::Constant(word) => code.load_word(0, word),
            _ => code.load_rax(arguments[0]),
        }
        code.truncate(scalar.width);
        code.set(register);
    }
    Some(())
}

fn call(code: &mut Emitter, call: &Call) {
    let returned = code.assembler.new_dynamic_label();
    let size = displacement(frame::size(code.body));
    match call.callee {
        Callee::Direct(function) => match code.layout.shims[function] {
            Some(shim) => {
                if shim_in_line(code, shim, call).is_some() {
                    return take(code, call.next, true);
                }
                code.step();
            }
            None if can_enter(call, &code.program.functions[function]) => {
                if compares_texts(&code.program.functions[function]) {
                    code.step_if_tracing();
                }
                asm!(code; mov rdx, [r8 + displacement(Layout::entry_of(function))]);
                enter(code, call, returned);
            }
            _ => code.step(),
        },
        Callee::Pointer(pointer) => {
            let (exit, callees) = (code.exit(), displacement(code.layout.first_callee));
            code.load_rcx(pointer);
            code.load_word(2, signature(call));
            asm!(code
                ; xor rcx, rdx
                ; mov edx, ecx
                ; and edx, CALLEE_MASK as i32
                ; cmp rcx, [r8 + rdx + callees]; jne =>exit
                ; mov rdx, [r8 + rdx + callees + 8]
            );
            enter(code, call, returned);
        }
    }
    code.returns.push((code.pc(), code.offset()));
    asm!(code; =>returned; sub rdi, size);
    for (position, (register, scalar)) in call.results.iter().enumerate().take(MOST_RESULTS) {
        if position > 0 {
            asm!(code; mov rax, [r8 + displacement(position)]);
        }
        code.truncate(scalar.width);
        code.set(*register);
    }
    take(code, call.next, true);
}

/// Makes a frame, and jumps to the entry in `rdx` unless that is not compiled yet.
fn enter(code: &mut Emitter, call: &Call, returned: DynamicLabel) {
    let (exit, size, pc) = (code.exit(), displacement(frame::size(code.body)), code.pc());
    asm!(code; test rdx, rdx; jz =>exit; lea rcx, [rdi + size]; cmp rcx, r13; ja =>exit);
    for (position, argument) in call.args.iter().enumerate() {
        code.load_rcx(argument.value);
        asm!(code; mov [rdi + size + displacement(frame::position(position.into()))], rcx);
    }
    asm!(code
        ; add rdi, size
        ; lea rcx, [=>returned]
        ; mov [rdi + displacement(frame::RETURN_ADDRESS)], rcx
        ; mov QWORD [rdi + displacement(frame::CALL)], pc.raw() as i32
        ; jmp rdx
    );
}

fn leave(code: &mut Emitter, values: &[(Operand, Width)]) -> Option<()> {
    // The first frame has nothing to return to.
    if code.function == code.program.entry || values.len() > MOST_RESULTS {
        return None;
    }
    for (position, (value, _)) in values.iter().enumerate().skip(1) {
        code.load_rcx(*value);
        asm!(code; mov [r8 + displacement(position)], rcx);
    }
    if let Some((first, _)) = values.first() {
        code.load_rax(*first);
    }
    asm!(code
        ; mov r10, [rdi + displacement(frame::STACK_MARK)]
        ; jmp QWORD [rdi + displacement(frame::RETURN_ADDRESS)]
    );
    Some(())
}
