//! The registers and flags as one `asm` statement sees them, and access to its operands.
//!
//! Invariant: a register or flag has no value until the statement or a constraint gives it one.

use klee_basic::{BitVec, Width};

use super::AsmResult;
use super::flags::Flag;
use super::syntax::{Address, Operand, Register};
use crate::lower::emit::{Bits, Emitter};

pub const RAX: usize = 0;
pub const RCX: usize = 1;
pub const RDX: usize = 2;
pub const RBX: usize = 3;
pub const RSP: usize = 4;
pub const RSI: usize = 6;
pub const RDI: usize = 7;

pub struct Machine<'e, 'u> {
    pub emit: &'e mut Emitter<'u>,
    /// The 64-bit registers: the sixteen real ones, and then those added for operands.
    pub registers: Vec<Option<Bits>>,
    pub flags: [Option<Bits>; Flag::COUNT],
    /// What `push` has saved.
    pub stack: Vec<Option<Bits>>,
}

/// The low `width` bits of a register, as an operand.
pub fn low(index: usize, width: Width) -> Operand {
    Operand::Register(Register::low(index, width))
}

impl<'e, 'u> Machine<'e, 'u> {
    pub fn new(emit: &'e mut Emitter<'u>) -> Self {
        Self {
            emit,
            registers: vec![None; 16],
            flags: Default::default(),
            stack: Vec::new(),
        }
    }

    pub fn add_register(&mut self, value: Bits) -> usize {
        self.registers
            .push(Some(self.emit.resize(value, 64, false)));
        self.registers.len() - 1
    }

    pub fn set_whole(&mut self, index: usize, value: Bits) {
        self.registers[index] = Some(self.emit.resize(value, 64, false));
    }

    pub fn whole(&self, index: usize) -> AsmResult<Bits> {
        let value = self.registers.get(index).copied().flatten();
        value.ok_or_else(|| "depends on a register that the statement does not set".into())
    }

    /// Whether `operand` is a register without a value.
    pub fn is_unset(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Register(register) if self.whole(register.index).is_err())
    }

    pub fn read(&mut self, operand: Operand, width: Width) -> AsmResult<Bits> {
        Ok(match operand {
            Operand::Immediate(number) => self.emit.constant(BitVec::from_i64(width, number)),
            Operand::Register(register) => {
                self.check_size(register, width)?;
                let whole = self.whole(register.index)?;
                self.emit.extract(whole, register.offset, width)
            }
            Operand::Memory(address) => {
                let pointer = self.address(address)?;
                self.emit.load(width, pointer, 0, 1)
            }
        })
    }

    /// Like [`Self::read`], for an instruction that only moves the value and so needs none.
    pub fn read_if_set(&mut self, operand: Operand, width: Width) -> AsmResult<Option<Bits>> {
        let is_set = !self.is_unset(operand);
        is_set.then(|| self.read(operand, width)).transpose()
    }

    /// Writing 32 bits of a register clears the rest, and writing fewer keeps it.
    pub fn write(&mut self, operand: Operand, value: Bits) -> AsmResult {
        match operand {
            Operand::Immediate(_) => return Err("writes to a number".into()),
            Operand::Register(register) => {
                self.check_size(register, value.width)?;
                let mut parts = vec![value];
                if value.width < 32 {
                    let (old, end) = (
                        self.old_value(register.index),
                        register.offset + value.width,
                    );
                    if register.offset > 0 {
                        parts.insert(0, self.emit.extract(old, 0, register.offset));
                    }
                    parts.push(self.emit.extract(old, end, 64 - end));
                }
                let joined = self.emit.concat(&parts);
                self.set_whole(register.index, joined);
            }
            Operand::Memory(address) => {
                let pointer = self.address(address)?;
                self.emit.store(value, pointer, 0);
            }
        }
        Ok(())
    }

    /// Writes what [`Self::read_if_set`] gave.
    pub fn write_or_unset(&mut self, operand: Operand, value: Option<Bits>) -> AsmResult {
        match (value, operand) {
            (Some(value), _) => self.write(operand, value),
            (None, Operand::Register(register)) => {
                self.check_size(register, register.width)?;
                self.registers[register.index] = None;
                Ok(())
            }
            (None, _) => Err("stores a register that the statement does not set".into()),
        }
    }

    /// Writes `value` if `condition` holds. Otherwise a register keeps all its bits.
    pub fn write_if(&mut self, condition: Bits, operand: Operand, value: Bits) -> AsmResult {
        let Operand::Register(register) = operand else {
            let old = self.read(operand, value.width)?;
            let chosen = self.emit.select(condition, value, old);
            return self.write(operand, chosen);
        };
        let old = self.old_value(register.index);
        self.write(operand, value)?;
        let new = self.whole(register.index)?;
        self.registers[register.index] = Some(self.emit.select(condition, new, old));
        Ok(())
    }

    fn old_value(&mut self, index: usize) -> Bits {
        self.whole(index)
            .unwrap_or_else(|_| self.emit.undefined(64))
    }

    fn check_size(&self, register: Register, width: Width) -> AsmResult {
        match register.width == width && register.index < self.registers.len() {
            true => Ok(()),
            false => Err("has a register of the wrong size".into()),
        }
    }

    /// Either register may hold the pointer, so they are added as integers, which keeps its origin.
    pub fn address(&mut self, address: Address) -> AsmResult<Bits> {
        let width = address
            .base
            .or(address.index)
            .map_or(64, |register| register.width);
        let mut sum = self
            .emit
            .constant(BitVec::from_i64(width, address.displacement));
        for (register, scale) in [(address.base, 1), (address.index, address.scale)] {
            if let Some(register) = register {
                let mut term = self.read(Operand::Register(register), width)?;
                if scale != 1 {
                    let scale = self.emit.word(width, scale as u64);
                    term = self.emit.mul(term, scale);
                }
                sum = self.emit.add(term, sum);
            }
        }
        Ok(sum)
    }
}
