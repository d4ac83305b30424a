//! The templates that take edges: jumps, branches, switches, calls and returns.

use dynasmrt::DynamicLabel;
use klee_basic::Width;
use klee_ir::{Call, Callee, EdgeId, Function, Inst, Operand, Switch};

use super::emitter::{Counter, Emitter, Layout, MOST_RESULTS, displacement};
use crate::frame;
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
    let (layout, is_flag) = (&mut *code.layout, code.body.is_library);
    let counter = *layout.counters[edge].get_or_insert_with(|| {
        layout.counted_edges.push(edge);
        let position = layout.counted_edges.len() as u32 - 1;
        Counter { position, is_flag }
    });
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
    let mut labels = vec![(switch.default, code.assembler.new_dynamic_label())];
    let mut cases = Vec::new();
    let mut known = rustc_hash::FxHashMap::from_iter(labels.clone());
    for (case, edge) in &switch.cases {
        let label = *known.entry(*edge).or_insert_with(|| {
            labels.push((*edge, code.assembler.new_dynamic_label()));
            labels[labels.len() - 1].1
        });
        cases.push((case.low_u64(), label));
    }
    code.step_if_tracing();
    code.load_rax(switch.value);
    search(code, &cases, labels[0].1);
    for (edge, label) in labels {
        asm!(code; =>label);
        count(code, edge);
        take(code, edge, false);
    }
}

/// Finds `rax` among the cases, by halves.
fn search(code: &mut Emitter, cases: &[(u64, DynamicLabel)], default: DynamicLabel) {
    let (lower, [(case, label), higher @ ..]) = cases.split_at(cases.len() / 2) else {
        return asm!(code; jmp =>default);
    };
    code.load_word(1, *case);
    asm!(code; cmp rax, rcx; je =>*label);
    if !higher.is_empty() {
        let not_higher = code.assembler.new_dynamic_label();
        asm!(code; jb =>not_higher);
        search(code, higher, default);
        asm!(code; =>not_higher);
    }
    search(code, lower, default);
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

fn call(code: &mut Emitter, call: &Call) {
    let returned = code.assembler.new_dynamic_label();
    let size = displacement(frame::size(code.body));
    match call.callee {
        Callee::Direct(function) => match (code.layout.shims[function], &call.results[..]) {
            (Some(Shim::Constant(_)), []) => return take(code, call.next, true),
            (Some(Shim::Constant(word)), [(register, _)]) => {
                code.load_word(0, word);
                code.set(*register);
                return take(code, call.next, true);
            }
            (None, _) if can_enter(call, &code.program.functions[function]) => {
                if compares_texts(&code.program.functions[function]) {
                    code.step_if_tracing();
                }
                asm!(code; mov rdx, [r8 + displacement(Layout::entry_of(function))]);
                enter(code, call, returned);
            }
            _ => code.step(),
        },
        Callee::Pointer(pointer) => {
            let (cache, exit) = (
                code.layout.first_cache + 2 * code.layout.caches.len(),
                code.exit(),
            );
            code.layout.caches.insert(code.pc(), cache);
            code.load_rcx(pointer);
            asm!(code
                ; cmp rcx, [r8 + displacement(cache)]; jne =>exit
                ; mov rdx, [r8 + displacement(cache + 1)]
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
