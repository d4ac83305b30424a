//! Printing path conditions in the CVC language, as STP reads it.
//!
//! Invariant: the final `QUERY(FALSE)` is invalid exactly if the constraints can all hold.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};

use super::formula::{Item, Language, Printer, is_condition, is_equivalence};
use super::names::{Identifiers, Names, is_numbered};
use super::{QueryView, as_zeroing_shift};
use crate::{Kind, Term};

const IDENTIFIERS: Identifiers = Identifiers {
    extra_characters: "",
    // Keywords are in capitals.
    is_reserved: |word| {
        is_numbered(word, "let_") || !word.contains(|letter: char| letter.is_ascii_lowercase())
    },
};

pub fn path_condition(constraints: &[Term]) -> String {
    let query = QueryView::of_path(constraints);
    let language = Cvc {
        names: Names::new(query, &IDENTIFIERS),
    };
    let mut text = String::new();
    let arrays = language.names.sorted();
    for (name, _) in &arrays {
        text += &format!("{name} : ARRAY BITVECTOR(32) OF BITVECTOR(8);\n");
    }
    for (name, array) in arrays {
        for (index, byte) in array
            .constant_bytes()
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            text += &format!("ASSERT( {name}[{index:#010x}] = {byte:#04x} );\n");
        }
    }
    let conditions = Item::counterexample(query);
    if !conditions.is_empty() {
        let mut printer = Printer::new(&language, false);
        let repeated = printer.repeated_items(&conditions).into_iter().flatten();
        let definitions: Vec<String> = repeated
            .map(|item| printer.define(item))
            .map(|(label, term)| format!("{label} = {term}"))
            .collect();
        let conjuncts: Vec<String> = conditions.iter().map(|item| printer.text(*item)).collect();
        let mut formula = format!("({})", conjuncts.join("\n  AND "));
        if !definitions.is_empty() {
            formula = format!("(LET {}\n  IN {formula})", definitions.join(",\n  "));
        }
        text += &format!("ASSERT( {formula} );\n");
    }
    text + "QUERY( FALSE );\n"
}

struct Cvc<'a> {
    names: Names<'a>,
}

impl Language for Cvc<'_> {
    fn template(&self, item: Item<'_>) -> String {
        match item {
            Item::Term(term) => term_template(term),
            Item::Array(array) if array.newest_write().is_some() => "($0 WITH [$1] := $2)".into(),
            Item::Array(array) => self.names.of(array).into(),
            Item::BitAsCondition(_) => "($0 = 0b1)".into(),
            Item::ConditionAsBit(_) => "(IF $0 THEN 0b1 ELSE 0b0 ENDIF)".into(),
            Item::Negation(_) => "(NOT $0)".into(),
        }
    }

    fn label(&self, number: usize) -> String {
        format!("let_{number}")
    }
}

fn constant(value: &BitVec) -> String {
    let width = value.width() as usize;
    let (prefix, digits, length) = if width.is_multiple_of(4) {
        ("0x", format!("{value:x}"), width / 4)
    } else {
        ("0b", format!("{value:b}"), width)
    };
    format!("{prefix}{}{digits}", "0".repeat(length - digits.len()))
}

fn term_template(term: &Term) -> String {
    let (width, is_condition) = (term.width(), is_condition(term));
    match term.kind() {
        Kind::Constant(value) if is_condition => {
            if value.is_zero() { "FALSE" } else { "TRUE" }.into()
        }
        Kind::Constant(value) => constant(value),
        Kind::Input { index, .. } => format!("$0[{index:#010x}]"),
        Kind::Read { array, index } if index.is_always_below(array.size()) => "$0[$1]".into(),
        Kind::Read { array, .. } => format!(
            "(IF BVLT($1, {:#010x}) THEN $0[$1] ELSE 0x00 ENDIF)",
            array.size()
        ),
        Kind::Not(_) if is_condition => "(NOT $0)".into(),
        Kind::Not(_) => "(~$0)".into(),
        Kind::Binary(BinaryOp::And, ..) if is_condition => "($0 AND $1)".into(),
        Kind::Binary(BinaryOp::Or, ..) if is_condition => "($0 OR $1)".into(),
        Kind::Binary(BinaryOp::Xor, ..) if is_condition => "($0 XOR $1)".into(),
        Kind::Binary(op, ..) => binary_template(*op, width),
        Kind::Compare(..) if is_equivalence(term) => "($0 <=> $1)".into(),
        Kind::Compare(op, ..) => comparison_template(*op).into(),
        Kind::Select(..) if as_zeroing_shift(term).is_some() => {
            let [zero, limit] = [0, width.into()].map(|value| constant(&BitVec::new(width, value)));
            let shifted = binary_template(BinaryOp::AShr, width);
            format!("(IF BVLT($1, {limit}) THEN {shifted} ELSE {zero} ENDIF)")
        }
        Kind::Select(..) => "(IF $0 THEN $1 ELSE $2 ENDIF)".into(),
        Kind::Extract { offset, .. } => format!("($0)[{}:{offset}]", offset + width - 1),
        Kind::Concat(..) => "($0 @ $1)".into(),
        Kind::ZeroExtend(operand) => format!(
            "({} @ $0)",
            constant(&BitVec::zero(width - operand.width()))
        ),
        Kind::SignExtend(_) => format!("BVSX($0, {width})"),
    }
}

fn binary_template(op: BinaryOp, width: Width) -> String {
    let function = match op {
        BinaryOp::Add => "BVPLUS",
        BinaryOp::Sub => "BVSUB",
        BinaryOp::Mul => "BVMULT",
        BinaryOp::UDiv => "BVDIV",
        BinaryOp::SDiv => "SBVDIV",
        BinaryOp::URem => "BVMOD",
        BinaryOp::SRem => "SBVREM",
        BinaryOp::And => return "($0 & $1)".into(),
        BinaryOp::Or => return "($0 | $1)".into(),
        BinaryOp::Xor => return "BVXOR($0, $1)".into(),
        BinaryOp::Shl => return "($0 << $1)".into(),
        BinaryOp::LShr => return "($0 >> $1)".into(),
        BinaryOp::AShr => {
            let sign = width - 1;
            return format!(
                "(IF ($0)[{sign}:{sign}] = 0b1 THEN ~((~$0) >> $1) ELSE ($0 >> $1) ENDIF)"
            );
        }
    };
    format!("{function}({width}, $0, $1)")
}

fn comparison_template(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "($0 = $1)",
        CompareOp::Ne => "($0 /= $1)",
        CompareOp::Ult => "BVLT($0, $1)",
        CompareOp::Ule => "BVLE($0, $1)",
        CompareOp::Ugt => "BVGT($0, $1)",
        CompareOp::Uge => "BVGE($0, $1)",
        CompareOp::Slt => "SBVLT($0, $1)",
        CompareOp::Sle => "SBVLE($0, $1)",
        CompareOp::Sgt => "SBVGT($0, $1)",
        CompareOp::Sge => "SBVGE($0, $1)",
    }
}
