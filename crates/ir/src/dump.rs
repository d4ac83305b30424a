//! The code of a function as text, for tests and for reading.

use std::fmt::Write;

use super::{Callee, ConstantKind, EdgeId, FunctionId, Inst, Operand, Pc, Program};

impl Program {
    /// One line for each instruction, numbered from 0. An edge shows as `@target`, followed by
    /// `+n` if it counts `n` sites.
    pub fn dump(&self, function: FunctionId) -> String {
        let Some(body) = &self.functions[function].body else {
            return String::new();
        };
        let code = &self.code[body.code.clone()];
        let line = |(number, inst): (usize, &Inst)| {
            format!("{number}: {}\n", self.show(inst, body.code.start))
        };
        code.iter().enumerate().map(line).collect()
    }

    fn show(&self, inst: &Inst, start: Pc) -> String {
        let (mut results, mut operands) = (Vec::new(), Vec::new());
        let mut copy = inst.clone();
        copy.visit_results(|reg| results.push(format!("r{}", reg.index())));
        copy.visit_operands(|operand| operands.push(self.show_operand(*operand)));
        inst.visit_edges(|edge| operands.push(self.show_edge(edge, start)));
        let assignment = if results.is_empty() { "" } else { " = " };
        let text = format!(
            "{}{assignment}{} {}",
            results.join(", "),
            self.mnemonic(inst),
            operands.join(", ")
        );
        text.trim_end().to_owned()
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        match inst {
            Inst::Binary { op, width, .. } => format!("{op:?}.{width}"),
            Inst::Unary { op, width, .. } => format!("{op:?}.{width}"),
            Inst::Compare { op, width, .. } => format!("{op:?}.{width}"),
            Inst::Resize {
                signed: true,
                from,
                to,
                ..
            } => format!("SignExtend.{from}.{to}"),
            Inst::Resize { from, to, .. } => format!("Resize.{from}.{to}"),
            Inst::Extract { offset, to, .. } => format!("Extract.{to}{offset:+}"),
            Inst::Check { hazard, .. } => format!("Check.{hazard:?}"),
            Inst::Guard { hazard, .. } => format!("Guard.{hazard:?}"),
            Inst::Float { op, .. } => format!("{:?}.{:?}", op.format, op.kind),
            Inst::Alloca { size, .. } => format!("Alloca.{size}"),
            Inst::Address {
                index: Some(index),
                offset,
                ..
            } => {
                format!("Address.{}*{}{offset:+}", index.width, index.scale)
            }
            Inst::Address { offset, .. } => format!("Address{offset:+}"),
            Inst::Load { width, offset, .. } => format!("Load.{width}{offset:+}"),
            Inst::Store { width, offset, .. } => format!("Store.{width}{offset:+}"),
            Inst::Switch(switch) => {
                let values: Vec<_> = switch
                    .cases
                    .iter()
                    .map(|(value, _)| value.to_string())
                    .collect();
                format!("Switch[{}]", values.join(" "))
            }
            Inst::Call(call) => match call.callee {
                Callee::Direct(function) => format!("Call.{}", self.functions[function].name),
                Callee::Pointer(_) => "Call".to_owned(),
            },
            Inst::Trap(trap) => format!("Trap.{trap:?}"),
            _ => format!("{inst:?}")
                .chars()
                .take_while(char::is_ascii_alphabetic)
                .collect(),
        }
    }

    fn show_operand(&self, operand: Operand) -> String {
        let constant = match operand {
            Operand::Reg(reg) => return format!("r{}", reg.index()),
            Operand::Const(id) => &self.constants[id],
        };
        match constant.kind {
            ConstantKind::Plain => constant.bits.to_string(),
            ConstantKind::Distance { .. } => format!("distance({})", constant.bits),
            ConstantKind::Uninitialised => format!("uninitialised({})", constant.bits),
            ConstantKind::Pointer(origin) => {
                let global = &self.globals[origin];
                format!(
                    "&{}{:+}",
                    global.name,
                    constant.bits.low_u64().wrapping_sub(global.address) as i64
                )
            }
        }
    }

    fn show_edge(&self, edge: EdgeId, start: Pc) -> String {
        let edge = &self.edges[edge];
        let mut text = format!("@{}", edge.target.index() - start.index());
        if !edge.sites.is_empty() {
            let _ = write!(
                text,
                "+{}",
                edge.sites.end.index() - edge.sites.start.index()
            );
        }
        text
    }
}
