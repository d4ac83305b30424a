//! What the interpreter relies on in every program.

use std::collections::HashMap;

use klee_basic::Width;
use klee_ir::{Body, Callee, Function, Inst, Operand, Pc, Program, Reg};

/// The width of what each register surely holds.
type Frame = Vec<Option<Width>>;

pub fn check(program: &Program) {
    assert!(
        program
            .functions
            .iter()
            .is_sorted_by_key(|function| function.address)
    );
    for (global, next) in program.globals.iter().zip(program.globals.iter().skip(1)) {
        assert!(
            global.address + global.size + 32 <= next.address,
            "no gap after {}",
            global.name
        );
    }
    let lines: Vec<_> = program.assembly.lines().collect();
    for function in &program.functions {
        if let Some(body) = &function.body {
            assert!(lines[body.assembly_line as usize - 1].starts_with("define "));
            let last = &program.sites[body.sites.end - 1];
            let mut after = lines[last.assembly_line as usize..].iter();
            assert_eq!(
                after.find(|line| !line.starts_with("   ") && **line != "  ]"),
                Some(&"}")
            );
            check_body(program, function, body);
        }
    }
}

/// On every path, each operand holds a value of the width that its instruction states.
fn check_body(program: &Program, function: &Function, body: &Body) {
    let mut frame: Frame = function
        .params
        .iter()
        .map(|parameter| Some(parameter.scalar.width))
        .collect();
    frame.resize(body.registers as usize, None);
    let mut frames: HashMap<Pc, Frame> = HashMap::new();
    let mut pending = vec![(program.edges[body.entry].target, frame)];
    while let Some((mut pc, mut frame)) = pending.pop() {
        if let Some(earlier) = frames.get(&pc) {
            frame = earlier
                .iter()
                .zip(&frame)
                .map(|(old, new)| old.filter(|_| old == new))
                .collect();
            if frame == *earlier {
                continue;
            }
        }
        frames.insert(pc, frame.clone());
        loop {
            assert!(
                body.code.contains(&pc),
                "{} runs off its end",
                function.name
            );
            let (inst, before) = (&program.code[pc], frame.clone());
            for (reg, width) in step(program, inst, &before, &function.name) {
                assert!(
                    reg.index() >= function.params.len(),
                    "{} writes a parameter",
                    function.name
                );
                frame[reg.index()] = Some(width);
            }
            let unwind = if let Inst::Call(call) = inst {
                call.unwind
            } else {
                None
            };
            let mut ends = matches!(
                inst,
                Inst::Return { .. } | Inst::Resume { .. } | Inst::Trap(_)
            );
            inst.visit_edges(|edge| {
                let (target, unwinds) = (program.edges[edge].target, unwind == Some(edge));
                assert_eq!(unwinds, matches!(program.code[target], Inst::LandingPad(_)));
                pending.push((target, if unwinds { &before } else { &frame }.clone()));
                ends = true;
            });
            if ends {
                break;
            }
            pc += 1;
        }
    }
}

/// Checks the operands of `inst`, and gives its results.
fn step(program: &Program, inst: &Inst, frame: &Frame, function: &str) -> Vec<(Reg, Width)> {
    let (mut widths, mut results, mut copy) = (Vec::new(), Vec::new(), inst.clone());
    copy.visit_operands(|operand| {
        widths.push(match *operand {
            Operand::Const(id) => program.constants[id].bits.width(),
            Operand::Reg(reg) => frame[reg.index()]
                .unwrap_or_else(|| panic!("{function}: {inst:?} reads an unwritten register")),
        });
    });
    copy.visit_results(|reg| results.push(*reg));
    let (expected, produced) = signature(inst, &widths, program.pointer_width);
    assert_eq!(widths, expected, "{function}: operands of {inst:?}");
    results.into_iter().zip(produced).collect()
}

/// The widths of the operands and of the results.
fn signature(inst: &Inst, actual: &[Width], pointer: Width) -> (Vec<Width>, Vec<Width>) {
    let one = |operands: &[Width], result| (operands.to_vec(), vec![result]);
    let none = |operands: &[Width]| (operands.to_vec(), vec![]);
    let widths =
        |parts: &[(Operand, Width)]| parts.iter().map(|&(_, width)| width).collect::<Vec<_>>();
    match inst {
        Inst::Move { .. } | Inst::Freeze { .. } => one(actual, actual[0]),
        Inst::Binary { width, .. } => one(&[*width; 2], *width),
        Inst::Unary { width, .. } => one(&[*width], *width),
        Inst::Compare { width, .. } => one(&[*width; 2], 1),
        Inst::Resize { from, to, .. } | Inst::Extract { from, to, .. } => one(&[*from], *to),
        Inst::Concat { parts, .. } => one(&widths(parts), actual.iter().sum()),
        Inst::Select { width, .. } => one(&[1, *width, *width], *width),
        Inst::Check { .. } => none(&[1]),
        Inst::Guard { width, .. } => one(&[*width, 1], *width),
        Inst::Float { op, args, .. } => {
            one(&vec![op.operand_width(); args.len()], op.result_width())
        }
        Inst::Address {
            index: Some(index), ..
        } => one(&[pointer, index.width], pointer),
        Inst::Alloca { .. } | Inst::ThreadLocal { .. } | Inst::Address { .. } => {
            one(&[pointer], pointer)
        }
        Inst::StackSave { .. } => one(&[], pointer),
        Inst::Atomic | Inst::Caveat(_) => none(&[]),
        Inst::StackRestore { .. } | Inst::Lifetime { .. } | Inst::VaStart { .. } => {
            none(&[pointer])
        }
        Inst::Load { width, .. } => one(&[pointer], *width),
        Inst::Store { width, .. } => none(&[*width, pointer]),
        Inst::Copy { .. } => none(&[pointer; 3]),
        Inst::Fill { .. } => none(&[pointer, 8, pointer]),
        Inst::Jump { .. } | Inst::Trap(_) => none(&[]),
        Inst::Branch { .. } => none(&[1]),
        Inst::Switch(switch) => none(&[switch.width]),
        Inst::Return { values, .. } => none(&widths(values)),
        Inst::LandingPad(_) => (vec![], vec![pointer, 32]),
        Inst::Resume { .. } => none(&[pointer, 32]),
        Inst::Call(call) => {
            let callee = matches!(call.callee, Callee::Pointer(_)).then_some(pointer);
            let args = call.args.iter().map(|argument| argument.scalar.width);
            let results = call.results.iter().map(|(_, scalar)| scalar.width);
            (callee.into_iter().chain(args).collect(), results.collect())
        }
    }
}
