//! Gives each operand of an `asm` statement a place, as its constraint allows, and collects the
//! outputs at the end.
//!
//! Invariant: operands share a register only if they are tied or name it, which is one of the
//! choices that a compiler may make.

use klee_basic::Width;

use super::AsmResult;
use super::flags::Condition;
use super::machine::{Machine, RAX, RDX};
use super::syntax::Register;
use crate::llvm::Type;
use crate::lower::emit::{Bits, Scalars};
use crate::lower::intrinsics::Invocation;

const REGISTER_CODES: &str = "rqQRlpgX";
const MEMORY_CODES: &str = "moVgX";
const IMMEDIATE_CODES: &str = "inIJKLMNOeZgX";

#[derive(Clone)]
pub enum Binding {
    Register(Register),
    /// The value is in `edx:eax`, which is where `A` puts 64 bits on i386.
    Pair,
    /// The value is at the address in this register.
    Memory(usize),
    Immediate(i64),
    /// A label, by its index among those of an `asm goto`.
    Label(usize),
    Flag(Condition),
    /// The value is in a kind of register that is not modelled. It can pass through, but no
    /// instruction can use it.
    Opaque(Scalars),
}

struct Output {
    operand: usize,
    ty: Type,
    /// The address at which the output is stored, unless it is part of the call's result.
    pointer: Option<Bits>,
}

pub struct Bindings {
    pub operands: Vec<Binding>,
    outputs: Vec<Output>,
}

struct Constraint<'a> {
    is_output: bool,
    /// Whether the call passes the operand's address.
    is_indirect: bool,
    codes: &'a str,
}

impl<'a> Constraint<'a> {
    fn parse(text: &'a str) -> Self {
        let codes = text.trim_start_matches(['=', '*', '&', '%']);
        Self {
            is_output: text.starts_with('='),
            is_indirect: text[..text.len() - codes.len()].contains('*'),
            codes,
        }
    }

    fn tied_to(&self) -> Option<usize> {
        self.codes.split('|').next()?.parse().ok()
    }

    /// The register or flag in braces.
    fn named(&self) -> Option<&'a str> {
        Some(self.codes.strip_prefix('{')?.split_once('}')?.0)
    }

    /// Codes of several letters start with `^`.
    fn allows(&self, wanted: &str) -> bool {
        !self.codes.contains(['{', '^']) && self.codes.contains(|code| wanted.contains(code))
    }
}

impl Bindings {
    pub fn new(machine: &mut Machine, constraints: &str, call: &Invocation) -> AsmResult<Self> {
        let constraints: Vec<_> = (constraints.split(','))
            .filter(|text| !text.is_empty() && !text.starts_with('~'))
            .map(Constraint::parse)
            .collect();
        let is_result = |constraint: &&Constraint| constraint.is_output && !constraint.is_indirect;
        let mut result_types = match constraints.iter().filter(is_result).count() {
            0 | 1 => vec![call.call.ty()],
            _ => call.call.ty().fields().collect(),
        }
        .into_iter();
        let mut arguments = (0..).zip(&call.args);
        let mut bindings = Self {
            operands: Vec::new(),
            outputs: Vec::new(),
        };
        let mut labels = 0..;
        let mismatch = || "the constraints do not fit the operands".to_owned();
        for (operand, constraint) in constraints.iter().enumerate() {
            let binding = if constraint.codes.starts_with('!') {
                Binding::Label(labels.next().ok_or_else(mismatch)?)
            } else if is_result(&constraint) {
                let ty = result_types.next().ok_or_else(mismatch)?;
                bindings.add_output(machine, constraint, ty, None)?
            } else {
                let (index, value) = arguments.next().ok_or_else(mismatch)?;
                let starts_in_register = constraints
                    .iter()
                    .any(|input| input.tied_to() == Some(operand) && !input.is_indirect);
                if let Some(output) = constraint.tied_to() {
                    bindings.tie(machine, constraint, output, value)?
                } else if !constraint.is_indirect {
                    input(machine, constraint, value)
                } else if constraint.allows(MEMORY_CODES) && !starts_in_register {
                    Binding::Memory(machine.add_register(value[0]))
                } else if constraint.is_output {
                    let ty = call.call.argument_type_attribute(index, "elementtype");
                    let ty = ty.ok_or_else(mismatch)?;
                    bindings.add_output(machine, constraint, ty, Some(value[0]))?
                } else {
                    Binding::Opaque(Scalars::new())
                }
            };
            bindings.operands.push(binding);
        }
        Ok(bindings)
    }

    fn add_output(
        &mut self,
        machine: &mut Machine,
        constraint: &Constraint,
        ty: Type,
        pointer: Option<Bits>,
    ) -> AsmResult<Binding> {
        let operand = self.operands.len();
        self.outputs.push(Output {
            operand,
            ty,
            pointer,
        });
        if let Some(name) = constraint.named().and_then(|name| name.strip_prefix("@cc")) {
            let condition = Condition::named(name).map(Binding::Flag);
            return condition.ok_or_else(|| format!("there is no condition {name}"));
        }
        let shape = machine.emit.unit.shape(ty).map_err(|error| error.0)?;
        let unset: Scalars = shape
            .widths()
            .map(|width| machine.emit.undefined(width))
            .collect();
        Ok(in_register(machine, constraint, &unset))
    }

    fn tie(
        &mut self,
        machine: &mut Machine,
        constraint: &Constraint,
        output: usize,
        value: &Scalars,
    ) -> AsmResult<Binding> {
        let widths =
            |scalars: &Scalars| -> Vec<Width> { scalars.iter().map(|bits| bits.width).collect() };
        match (
            self.operands.get_mut(output),
            constraint.is_indirect,
            &value[..],
        ) {
            (Some(Binding::Register(register)), false, &[value]) if value.width <= 64 => {
                machine.set_whole(register.index, value);
                let width = register_width(value.width);
                Ok(Binding::Register(Register { width, ..*register }))
            }
            (Some(Binding::Pair), false, &[value]) if value.width == 64 => {
                Ok(in_pair(machine, value))
            }
            (Some(Binding::Opaque(held)), false, _) if widths(held) == widths(value) => {
                *held = value.clone();
                Ok(Binding::Opaque(value.clone()))
            }
            (Some(memory @ Binding::Memory(_)), true, _) => Ok(memory.clone()),
            _ => Err(format!("an input does not fit output {output}")),
        }
    }

    pub fn has_register_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Stores the outputs that have an address, and gives the others.
    pub fn outputs(&self, machine: &mut Machine) -> AsmResult<Scalars> {
        let mut results = Scalars::new();
        for &Output {
            operand,
            ty,
            pointer,
        } in &self.outputs
        {
            let shape = machine.emit.unit.shape(ty).map_err(|error| error.0)?;
            let value = match &self.operands[operand] {
                Binding::Register(register) => machine.whole(register.index).map(|bits| vec![bits]),
                Binding::Pair => pair(machine).map(|bits| vec![bits]),
                Binding::Flag(condition) => condition.holds(machine).map(|bits| vec![bits]),
                Binding::Opaque(value) => Ok(value.to_vec()),
                _ => unreachable!("an output is in a register or a flag"),
            };
            let value = value.map_err(|reason| format!("output {operand} {reason}"))?;
            if value.len() != shape.scalars.len() {
                return Err(format!("output {operand} does not fit its type"));
            }
            let value: Scalars = (value.into_iter().zip(shape.widths()))
                .map(|(bits, width)| machine.emit.resize(bits, width, false))
                .collect();
            match pointer {
                Some(pointer) => machine.emit.store_value(&shape, &value, pointer),
                None => results.extend(value),
            }
        }
        Ok(results)
    }
}

fn input(machine: &mut Machine, constraint: &Constraint, value: &Scalars) -> Binding {
    let known = match value[..] {
        [only] if only.width > 1 => machine.emit.known(only).and_then(|bits| bits.to_i64()),
        [only] => machine.emit.known(only).map(|bits| bits.low_u64() as i64),
        _ => None,
    };
    match known {
        Some(number) if constraint.allows(IMMEDIATE_CODES) => Binding::Immediate(number),
        _ => in_register(machine, constraint, value),
    }
}

fn in_register(machine: &mut Machine, constraint: &Constraint, value: &Scalars) -> Binding {
    let bits = match value[..] {
        [only] if only.width <= machine.emit.unit.pointer_width => only,
        [only] if only.width == 64 && constraint.codes == "A" => return in_pair(machine, only),
        _ => return Binding::Opaque(value.clone()),
    };
    let fixed = match constraint.named() {
        Some(name) => Register::named(name)
            .map(|register| register.index)
            .filter(|&index| index < machine.registers.len()),
        None => (constraint.codes == "A").then_some(RAX),
    };
    let index = match fixed {
        Some(index) => {
            machine.set_whole(index, bits);
            index
        }
        // An address that is constant but not a number behaves as well in a register.
        None if constraint.allows(REGISTER_CODES) || constraint.allows(IMMEDIATE_CODES) => {
            machine.add_register(bits)
        }
        None => return Binding::Opaque(value.clone()),
    };
    Binding::Register(Register::low(index, register_width(bits.width)))
}

fn in_pair(machine: &mut Machine, value: Bits) -> Binding {
    for (index, offset) in [(RAX, 0), (RDX, 32)] {
        let half = machine.emit.extract(value, offset, 32);
        machine.set_whole(index, half);
    }
    Binding::Pair
}

fn pair(machine: &mut Machine) -> AsmResult<Bits> {
    let halves = [machine.whole(RAX)?, machine.whole(RDX)?];
    let halves = halves.map(|whole| machine.emit.extract(whole, 0, 32));
    Ok(machine.emit.concat(&halves))
}

fn register_width(width: Width) -> Width {
    width.next_power_of_two().max(8)
}
