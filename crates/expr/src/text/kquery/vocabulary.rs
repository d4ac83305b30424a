//! The words of KQuery, shared by the printer and the parser.

use klee_basic::{BinaryOp, CompareOp};

use crate::text::names::is_numbered;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Binary(BinaryOp),
    Compare(CompareOp),
    Not,
    ZExt,
    SExt,
    Extract,
    Concat,
    Select,
    Read,
    ReadLsb,
    ReadMsb,
}

const OPERATORS: [(&str, Operator); 32] = [
    ("Eq", Operator::Compare(CompareOp::Eq)),
    ("Read", Operator::Read),
    ("ReadLSB", Operator::ReadLsb),
    ("ReadMSB", Operator::ReadMsb),
    ("ZExt", Operator::ZExt),
    ("SExt", Operator::SExt),
    ("Extract", Operator::Extract),
    ("Concat", Operator::Concat),
    ("Select", Operator::Select),
    ("Not", Operator::Not),
    ("Add", Operator::Binary(BinaryOp::Add)),
    ("Sub", Operator::Binary(BinaryOp::Sub)),
    ("Mul", Operator::Binary(BinaryOp::Mul)),
    ("UDiv", Operator::Binary(BinaryOp::UDiv)),
    ("SDiv", Operator::Binary(BinaryOp::SDiv)),
    ("URem", Operator::Binary(BinaryOp::URem)),
    ("SRem", Operator::Binary(BinaryOp::SRem)),
    ("And", Operator::Binary(BinaryOp::And)),
    ("Or", Operator::Binary(BinaryOp::Or)),
    ("Xor", Operator::Binary(BinaryOp::Xor)),
    ("Shl", Operator::Binary(BinaryOp::Shl)),
    ("LShr", Operator::Binary(BinaryOp::LShr)),
    ("AShr", Operator::Binary(BinaryOp::AShr)),
    ("Ne", Operator::Compare(CompareOp::Ne)),
    ("Ult", Operator::Compare(CompareOp::Ult)),
    ("Ule", Operator::Compare(CompareOp::Ule)),
    ("Ugt", Operator::Compare(CompareOp::Ugt)),
    ("Uge", Operator::Compare(CompareOp::Uge)),
    ("Slt", Operator::Compare(CompareOp::Slt)),
    ("Sle", Operator::Compare(CompareOp::Sle)),
    ("Sgt", Operator::Compare(CompareOp::Sgt)),
    ("Sge", Operator::Compare(CompareOp::Sge)),
];

impl Operator {
    pub fn named(name: &[u8]) -> Option<Self> {
        OPERATORS
            .iter()
            .find(|(known, _)| known.as_bytes() == name)
            .map(|(_, operator)| *operator)
    }

    pub fn name(self) -> &'static str {
        OPERATORS
            .iter()
            .find(|(_, operator)| *operator == self)
            .expect("every operator is listed")
            .0
    }
}

/// Words that the language sets aside without using them.
pub(super) fn is_reserved(word: &str) -> bool {
    matches!(word, "def" | "var" | "define" | "declare")
        || is_numbered(word, "i")
        || word.starts_with("fp") && is_numbered(word.split('.').next().unwrap_or(word), "fp")
}

/// Whether a word cannot be an array's name: a keyword, a width, or one of the printer's labels.
pub(super) fn is_taken(word: &str) -> bool {
    matches!(word, "array" | "query" | "symbolic" | "true" | "false")
        || is_reserved(word)
        || is_numbered(word, "w")
        || is_numbered(word, "U")
}
