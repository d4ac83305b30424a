//! Labels and jumps within one `asm` statement, and out of an `asm goto`.
//!
//! Invariant: after a label, a register or flag has a value only if it has one on every way there.

use super::AsmResult;
use super::flags::Condition;
use super::machine::Machine;
use super::syntax::Statement;
use super::template::EXIT_PREFIX;
use crate::lower::emit::{Emitter, Label, Variable};
use klee_ir::Trap;

/// A label that some jump goes to.
struct JumpTarget {
    /// The label's index among the statements.
    position: usize,
    label: Label,
    is_loop_head: bool,
    is_bound: bool,
    /// What carries each register and then each flag across the label, once something leads there.
    carriers: Option<Vec<Option<Variable>>>,
}

#[derive(Default)]
pub struct JumpTargets {
    /// The position and name of each label.
    names: Vec<(usize, String)>,
    jump_targets: Vec<JumpTarget>,
    exits: Vec<Label>,
    /// Whether the last instruction was a `jmp`.
    is_unreachable: bool,
}

impl JumpTargets {
    pub fn find(&mut self, emit: &mut Emitter, statements: &[Statement], exits: &[Label]) {
        self.exits = exits.to_vec();
        for (position, statement) in statements.iter().enumerate() {
            if let Statement::Label(name) = statement {
                self.names.push((position, name.clone()));
            }
        }
        for (from, statement) in statements.iter().enumerate() {
            if let Statement::Instruction(instruction) = statement
                && let Some(position) = instruction
                    .jump_target()
                    .and_then(|to| self.resolve(from, to))
            {
                if self.at(position).is_none() {
                    self.jump_targets.push(JumpTarget {
                        position,
                        label: emit.label(),
                        is_loop_head: false,
                        is_bound: false,
                        carriers: None,
                    });
                }
                if let Some(jump_target) = self.at(position) {
                    jump_target.is_loop_head |= position < from;
                }
            }
        }
    }

    /// `1f` is the next label `1`, and `1b` the previous one.
    fn resolve(&self, from: usize, target: &str) -> Option<usize> {
        let named = |wanted: &'_ str| -> Vec<usize> {
            let labels = self.names.iter().filter(|(_, name)| name == wanted);
            labels.map(|&(position, _)| position).collect()
        };
        let number = |suffix| {
            target
                .strip_suffix(suffix)
                .filter(|name| name.parse::<u64>().is_ok())
        };
        match (number('f'), number('b')) {
            (Some(name), _) => named(name).into_iter().find(|&position| position > from),
            (_, Some(name)) => named(name).into_iter().rfind(|&position| position < from),
            _ => named(target).first().copied(),
        }
    }

    fn at(&mut self, position: usize) -> Option<&mut JumpTarget> {
        let mut jump_targets = self.jump_targets.iter_mut();
        jump_targets.find(|jump_target| jump_target.position == position)
    }

    /// Runs the label at `position`.
    pub fn enter(&mut self, machine: &mut Machine, position: usize) -> AsmResult {
        let is_unreachable = self.is_unreachable;
        let Some(jump_target) = self.at(position) else {
            return Ok(());
        };
        if !is_unreachable || jump_target.carriers.is_none() {
            jump_target.arrive(machine)?;
        }
        machine.emit.jump(jump_target.label);
        machine.emit.bind(jump_target.label);
        jump_target.is_bound = true;
        let cells = machine.registers.iter_mut().chain(&mut machine.flags);
        for (cell, carrier) in cells.zip(jump_target.carriers.iter().flatten()) {
            *cell = carrier.map(|carrier| machine.emit.read(carrier));
        }
        self.is_unreachable = false;
        Ok(())
    }

    pub fn jump(
        &mut self,
        machine: &mut Machine,
        from: usize,
        mnemonic: &str,
        target: &str,
    ) -> AsmResult {
        let condition = match mnemonic {
            "jmp" => machine.emit.ones(1),
            _ => Condition::named(&mnemonic[1..])
                .ok_or("is not modelled")?
                .holds(machine)?,
        };
        let jump_target = self
            .resolve(from, target)
            .and_then(|position| self.at(position));
        let label = match jump_target {
            Some(jump_target) => {
                jump_target.arrive(machine)?;
                jump_target.label
            }
            None => {
                let number = target
                    .strip_prefix(EXIT_PREFIX)
                    .and_then(|number| number.parse().ok());
                let exit = number.and_then(|number: usize| self.exits.get(number));
                *exit.ok_or("leaves the statement in a way that is not modelled")?
            }
        };
        let next = machine.emit.label();
        machine.emit.branch(condition, label, next);
        machine.emit.bind(next);
        self.is_unreachable |= mnemonic == "jmp";
        Ok(())
    }

    /// Ends the ways that lead past an instruction that was refused.
    pub fn abandon(&self, emit: &mut Emitter, message: &str) {
        for jump_target in self
            .jump_targets
            .iter()
            .filter(|jump_target| !jump_target.is_bound)
        {
            emit.trap(Trap::Unsupported(message.into()));
            emit.bind(jump_target.label);
        }
    }
}

impl JumpTarget {
    fn arrive(&mut self, machine: &mut Machine) -> AsmResult {
        if !machine.stack.is_empty() {
            return Err("comes between a push and its pop".into());
        }
        let mut flags = machine.flags;
        if self.is_loop_head && !self.is_bound {
            // A loop may carry a carry, but few leave all the other flags defined.
            flags[1..].fill(None);
        }
        let cells = || machine.registers.iter().chain(&flags);
        let emit = &mut *machine.emit;
        let carriers = self.carriers.get_or_insert_with(|| {
            cells()
                .map(|cell| cell.map(|value| emit.variable(value.width)))
                .collect()
        });
        for (carrier, cell) in carriers.iter_mut().zip(cells()) {
            match (*carrier, cell) {
                (Some(carrier), &Some(value)) => emit.assign(carrier, value),
                (Some(_), None) if self.is_bound => {
                    return Err("closes a loop that leaves a register or flag undefined".into());
                }
                _ => *carrier = None,
            }
        }
        Ok(())
    }
}
