//! The status flags, and the conditions that read them.

use klee_basic::UnaryOp;

use super::AsmResult;
use super::machine::Machine;
use crate::lower::emit::Bits;
use crate::lower::x86::operations::{bit, is_zero};

#[derive(Clone, Copy)]
pub enum Flag {
    Carry,
    Zero,
    Sign,
    Overflow,
    Parity,
}

impl Flag {
    pub const COUNT: usize = 5;
}

#[derive(Clone, Copy)]
enum Test {
    Set(Flag),
    BelowOrEqual,
    Less,
    LessOrEqual,
}

/// The names of each test, and of its negation.
const CONDITIONS: [(Test, &[&str], &[&str]); 8] = [
    (Test::Set(Flag::Overflow), &["o"], &["no"]),
    (
        Test::Set(Flag::Carry),
        &["c", "b", "nae"],
        &["nc", "nb", "ae"],
    ),
    (Test::Set(Flag::Zero), &["z", "e"], &["nz", "ne"]),
    (Test::Set(Flag::Sign), &["s"], &["ns"]),
    (Test::Set(Flag::Parity), &["p", "pe"], &["np", "po"]),
    (Test::BelowOrEqual, &["be", "na"], &["nbe", "a"]),
    (Test::Less, &["l", "nge"], &["nl", "ge"]),
    (Test::LessOrEqual, &["le", "ng"], &["nle", "g"]),
];

#[derive(Clone, Copy)]
pub struct Condition {
    test: Test,
    is_negated: bool,
}

impl Condition {
    pub fn named(name: &str) -> Option<Self> {
        CONDITIONS.into_iter().find_map(|(test, plain, negated)| {
            let is_negated = negated.contains(&name);
            (is_negated || plain.contains(&name)).then_some(Self { test, is_negated })
        })
    }

    pub fn holds(self, machine: &mut Machine) -> AsmResult<Bits> {
        let outcome = machine.test(self.test)?;
        Ok(match self.is_negated {
            true => machine.emit.not(outcome),
            false => outcome,
        })
    }
}

impl Machine<'_, '_> {
    pub fn flag(&self, flag: Flag) -> AsmResult<Bits> {
        self.flags[flag as usize].ok_or_else(|| "depends on a flag that is undefined there".into())
    }

    pub fn set_flag(&mut self, flag: Flag, value: Bits) {
        self.flags[flag as usize] = Some(value);
    }

    /// Sets these flags, and leaves the others undefined.
    pub fn set_only_flags(&mut self, values: &[(Flag, Bits)]) {
        self.flags = Default::default();
        for &(flag, value) in values {
            self.set_flag(flag, value);
        }
    }

    /// Sets the zero, sign and parity flags, and leaves the other two undefined.
    pub fn describe_result(&mut self, result: Bits) {
        let low_byte = self.emit.resize(result, 8, false);
        let ones = self.emit.unary(UnaryOp::CountOnes, low_byte);
        let is_odd = bit(self.emit, ones, 0);
        let values = [
            (Flag::Zero, is_zero(self.emit, result)),
            (Flag::Sign, self.emit.is_negative(result)),
            (Flag::Parity, self.emit.not(is_odd)),
        ];
        self.set_only_flags(&values);
    }

    fn test(&mut self, test: Test) -> AsmResult<Bits> {
        let strict = match test {
            Test::Set(flag) => return self.flag(flag),
            Test::BelowOrEqual => self.flag(Flag::Carry)?,
            Test::Less | Test::LessOrEqual => {
                let (sign, overflow) = (self.flag(Flag::Sign)?, self.flag(Flag::Overflow)?);
                self.emit.xor(sign, overflow)
            }
        };
        if matches!(test, Test::Less) {
            return Ok(strict);
        }
        let is_equal = self.flag(Flag::Zero)?;
        Ok(self.emit.or(strict, is_equal))
    }
}
