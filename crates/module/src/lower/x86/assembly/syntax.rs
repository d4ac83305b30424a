//! Reads AT&T syntax: statements, registers, numbers and addresses.

use std::fmt;

use klee_basic::Width;

use super::AsmResult;

/// The first eight registers, in the order of their encoding.
const LEGACY_REGISTERS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const SIZE_SUFFIXES: [(&str, Width); 4] = [("b", 8), ("w", 16), ("d", 32), ("", 64)];

/// Instructions that old code spells as bytes, for assemblers that did not know them.
const ENCODINGS: [(&[i64], &str); 5] = [
    (&[0x0F, 0x31], "rdtsc"),
    (&[0x0F, 0x01, 0xF9], "rdtscp"),
    (&[0x0F, 0xA2], "cpuid"),
    (&[0x0F, 0x0B], "ud2"),
    (&[0xF3, 0x90], "pause"),
];

pub enum Statement {
    Label(String),
    Instruction(Instruction),
}

pub struct Instruction {
    /// Whether it has a `rep` prefix.
    pub repeats: bool,
    pub mnemonic: String,
    /// Sources first.
    pub operands: Vec<String>,
}

impl Instruction {
    pub fn jump_target(&self) -> Option<&str> {
        match &self.operands[..] {
            [target] if self.mnemonic.starts_with('j') => Some(target),
            _ => None,
        }
    }
}

/// Some bits of one of the sixteen registers, or of one that was added for an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register {
    pub index: usize,
    pub offset: Width,
    pub width: Width,
}

impl Register {
    pub fn low(index: usize, width: Width) -> Self {
        Self {
            index,
            offset: 0,
            width,
        }
    }

    pub fn high_byte(index: usize) -> Self {
        Self {
            index,
            offset: 8,
            width: 8,
        }
    }

    /// `name` has no `%`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if let Some(fields) = name.strip_prefix('.') {
            let fields: Option<Vec<Width>> =
                fields.split('.').map(|field| field.parse().ok()).collect();
            return match fields?[..] {
                [index, 8, 8] => Some(Self::high_byte(index as usize)),
                [index, 0, width @ (8 | 16 | 32 | 64)] => Some(Self::low(index as usize, width)),
                _ => None,
            };
        }
        let legacy = LEGACY_REGISTERS
            .iter()
            .enumerate()
            .flat_map(|(index, word)| {
                let stem = word.trim_end_matches('x');
                [
                    (format!("r{word}"), Self::low(index, 64)),
                    (format!("e{word}"), Self::low(index, 32)),
                    (word.to_string(), Self::low(index, 16)),
                    (format!("{stem}l"), Self::low(index, 8)),
                    (format!("{stem}h"), Self::high_byte(index)),
                ]
            });
        let numbered = (8..16).flat_map(|index| {
            SIZE_SUFFIXES
                .map(|(suffix, width)| (format!("r{index}{suffix}"), Self::low(index, width)))
        });
        let mut registers = legacy.chain(numbered);
        registers.find_map(|(spelling, register)| (spelling == name).then_some(register))
    }
}

/// Writes a register in a spelling that [`Register::named`] reads and no real register has.
impl fmt::Display for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "%.{}.{}.{}", self.index, self.offset, self.width)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub displacement: i64,
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate(i64),
    Memory(Address),
}

impl Operand {
    pub fn parse(text: &str) -> AsmResult<Self> {
        let operand = match text.strip_prefix('$') {
            Some(expression) => evaluate(expression).map(Self::Immediate),
            None if text.ends_with(')') => address(text).map(Self::Memory),
            None => register(text).map(Self::Register),
        };
        operand.ok_or_else(|| format!("has an operand that is not modelled: {text}"))
    }

    pub fn register_width(self) -> Option<Width> {
        match self {
            Self::Register(register) => Some(register.width),
            _ => None,
        }
    }
}

fn register(text: &str) -> Option<Register> {
    Register::named(text.trim().strip_prefix('%')?)
}

fn address(text: &str) -> Option<Address> {
    let (displacement, registers) = text.strip_suffix(')')?.rsplit_once('(')?;
    let mut parts = registers.split(',').map(str::trim);
    let mut optional_register = || match parts.next() {
        None | Some("") => Some(None),
        Some(name) => register(name).map(Some),
    };
    Some(Address {
        displacement: match displacement.trim().trim_end_matches('+') {
            "" => 0,
            expression => evaluate(expression)?,
        },
        base: optional_register()?,
        index: optional_register()?,
        scale: parts.next().map_or(Some(1), evaluate)?,
    })
}

/// A sum of products of numbers, perhaps in parentheses as a whole.
fn evaluate(expression: &str) -> Option<i64> {
    let expression: String = expression.split_whitespace().collect();
    let bare = expression
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'));
    let sum = bare.unwrap_or(&expression).replace('-', "+-");
    let mut terms = sum.strip_prefix('+').unwrap_or(&sum).split('+');
    terms.try_fold(0i64, |total, term| {
        let mut factors = term.split('*').map(number);
        let product = factors.try_fold(1i64, |product, factor| Some(product.wrapping_mul(factor?)));
        Some(total.wrapping_add(product?))
    })
}

fn number(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

/// Leaves out comments, and `lock`, as no other thread runs within a statement.
pub fn statements(text: &str) -> Vec<Statement> {
    let mut uncommented = String::new();
    let mut rest = text;
    while let Some((before, comment)) = rest.split_once("/*") {
        uncommented += before;
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    uncommented += rest;

    let (mut statements, mut repeats) = (Vec::new(), false);
    let lines = uncommented
        .lines()
        .filter_map(|line| line.split('#').next()?.split("//").next());
    for mut rest in lines.flat_map(|line| line.split(';')) {
        loop {
            rest = rest.trim();
            let is_name = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
            let after = rest.trim_start_matches(is_name);
            let word = &rest[..rest.len() - after.len()];
            if let Some(after) = after.strip_prefix(':') {
                statements.push(Statement::Label(word.to_owned()));
                rest = after;
                continue;
            }
            match word.to_ascii_lowercase().as_str() {
                "" if after.is_empty() => break,
                "lock" => {}
                "rep" | "repe" | "repz" => repeats = true,
                mnemonic => {
                    let instruction = instruction(mnemonic, after, std::mem::take(&mut repeats));
                    statements.push(Statement::Instruction(instruction));
                    break;
                }
            }
            rest = after;
        }
    }
    statements
}

fn instruction(mnemonic: &str, operands: &str, repeats: bool) -> Instruction {
    let mut depth = 0;
    let ends_operand = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    };
    let operands = operands
        .split(ends_operand)
        .map(|operand| operand.trim().to_owned());
    let operands: Vec<_> = operands.filter(|operand| !operand.is_empty()).collect();
    let spells = |bytes: &[i64]| {
        let numbers = operands.iter().map(|operand| evaluate(operand));
        mnemonic == ".byte" && numbers.eq(bytes.iter().copied().map(Some))
    };
    let (mnemonic, operands) = match ENCODINGS.iter().find(|(bytes, _)| spells(bytes)) {
        Some(&(_, mnemonic)) => (mnemonic, Vec::new()),
        None => (mnemonic, operands),
    };
    Instruction {
        repeats,
        mnemonic: mnemonic.to_owned(),
        operands,
    }
}
