//! Finds the handler of an instruction and the size of its operands. Each instruction is declared
//! once, in the table of its family, without a size suffix.

use klee_basic::Width;

use super::flags::Condition;
use super::machine::Machine;
use super::syntax::{Instruction, Operand};
use super::{AsmResult, arithmetic, bits, system, transfer};

/// The names in a row are separated by spaces.
pub type Table = &'static [(&'static str, Handler)];
pub type Handler = fn(&mut Machine, &Decoded) -> AsmResult;

const TABLES: [Table; 4] = [
    transfer::TABLE,
    arithmetic::TABLE,
    bits::TABLE,
    system::TABLE,
];

/// The instructions that change nothing that a program can see, whatever their operands.
const HINTS: &str = "nop nopw nopl nopq pause lfence sfence mfence cld endbr64 emms vzeroupper \
    prefetch prefetchw prefetcht0 prefetcht1 prefetcht2 prefetchnta clflush clflushopt clwb \
    .align .balign .p2align";

pub struct Decoded<'a> {
    /// The mnemonic, without its size suffix.
    pub name: &'a str,
    pub suffix: Option<Width>,
    pub repeats: bool,
    /// Sources first.
    pub operands: Vec<Operand>,
}

impl Decoded<'_> {
    /// The suffix's size, or else that of the last register.
    pub fn width(&self) -> AsmResult<Width> {
        let mut operands = self.operands.iter().rev();
        let width = self
            .suffix
            .or_else(|| operands.find_map(|operand| operand.register_width()));
        width.ok_or_else(|| "has no operand size".into())
    }

    pub fn operands<const COUNT: usize>(&self) -> AsmResult<[Operand; COUNT]> {
        let operands = self.operands[..].try_into();
        operands.map_err(|_| format!("is not modelled with {} operands", self.operands.len()))
    }

    /// The condition in a name such as `cmovne`.
    pub fn condition(&self) -> Option<Condition> {
        condition_in(self.name)
    }
}

fn condition_in(name: &str) -> Option<Condition> {
    Condition::named(name.strip_prefix("set").or(name.strip_prefix("cmov"))?)
}

pub fn suffix_width(letter: char) -> Option<Width> {
    Some(8 << "bwlq".find(letter)?)
}

fn lists(names: &str, wanted: &str) -> bool {
    names.split(' ').any(|name| name == wanted)
}

fn look_up(name: &str) -> Option<Handler> {
    if condition_in(name).is_some() {
        return Some(transfer::conditional);
    }
    let mut rows = TABLES.into_iter().flatten();
    rows.find_map(|&(names, handler)| lists(names, name).then_some(handler))
}

pub fn execute(machine: &mut Machine, instruction: &Instruction) -> AsmResult {
    let mnemonic = instruction.mnemonic.as_str();
    if lists(HINTS, mnemonic) {
        return Ok(());
    }
    let with_suffix = || {
        let suffix = suffix_width(mnemonic.chars().last()?)?;
        let name = &mnemonic[..mnemonic.len() - 1];
        Some((look_up(name)?, name, Some(suffix)))
    };
    let plain = look_up(mnemonic).map(|handler| (handler, mnemonic, None));
    let (handler, name, suffix) = plain.or_else(with_suffix).ok_or("is not modelled")?;
    let operands = instruction.operands.iter().map(|text| Operand::parse(text));
    let decoded = Decoded {
        name,
        suffix,
        repeats: instruction.repeats,
        operands: operands.collect::<AsmResult<_>>()?,
    };
    handler(machine, &decoded)
}
