//! Printing queries in SMT-LIB 2.
//!
//! Invariant: the script is satisfiable exactly if the query is invalid. It is laid out as KLEE
//! lays it out, down to the doubled spaces, so that the two can be compared with `diff`.

use klee_basic::{BinaryOp, BitVec, CompareOp};

use super::formula::{Item, Language, Printer, is_condition};
use super::names::{Identifiers, Names};
pub use super::smtlib_reply::byte_values;
use super::{Query, QueryView, as_zeroing_shift};
use crate::{Kind, Term};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub abbreviation: Abbreviation,
    pub constants: Constants,
    /// Indents and comments.
    pub human_readable: bool,
    /// Leaves a read past an array's end unspecified, as KQuery does, and does not make it zero.
    pub literal_reads: bool,
}

/// How a term that is used twice is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Abbreviation {
    /// The term is written in full each time, which can take exponential space.
    None,
    #[default]
    Let,
    Named,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constants {
    Binary,
    /// Binary if the width is not a multiple of four.
    Hexadecimal,
    #[default]
    Decimal,
}

const RESERVED_WORDS: &str = "_ as exists forall lambda let match par assert echo exit include pop push reset \
    simplify and distinct false iff implies ite not or true xor concat const eqrange extract repeat select \
    store rotate_left rotate_right sign_extend zero_extend BINARY DECIMAL HEXADECIMAL NUMERAL STRING";

const IDENTIFIERS: Identifiers = Identifiers {
    extra_characters: ".",
    is_reserved: |word| {
        word.starts_with("bv")
            || RESERVED_WORDS
                .split_whitespace()
                .any(|reserved| reserved == word)
    },
};

pub fn path_condition(constraints: &[Term], style: &Style) -> String {
    script(QueryView::of_path(constraints), style)
}

/// Asks for one value per wanted term, and then one per byte of each wanted array.
pub fn query(query: &Query, style: &Style) -> String {
    script(query.view(), style)
}

fn script(query: QueryView<'_>, style: &Style) -> String {
    let language = SmtLib {
        style,
        names: Names::new(query, &IDENTIFIERS),
    };
    let comment = |text| {
        if style.human_readable {
            format!("; {text}\n")
        } else {
            String::new()
        }
    };
    let select = |name, index: usize| format!("(select {name} {} )", language.index(index as u32));
    let arrays = language.names.sorted();

    let mut text = String::new();
    if !query.wanted_terms.is_empty() || !query.wanted_arrays.is_empty() {
        text += "(set-option :produce-models true)\n";
    }
    text += "(set-logic QF_AUFBV )\n";
    text += &comment("Arrays");
    for (name, _) in &arrays {
        text += &format!("(declare-fun {name} () (Array (_ BitVec 32) (_ BitVec 8) ) )\n");
    }
    for (name, array) in arrays {
        for (index, byte) in array
            .constant_bytes()
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            let value = language.constant(&BitVec::new(8, (*byte).into()));
            text += &format!("(assert (=  {} {value} ) )\n", select(name, index));
        }
    }
    text += &comment("The constraints, and the negation of what is asked");
    text += &format!(
        "(assert {} )\n",
        language.conjunction(&Item::counterexample(query), style.abbreviation)
    );
    text += "(check-sat)\n";
    for term in query.wanted_terms {
        // Names can be given only in assertions.
        let abbreviation = if style.abbreviation == Abbreviation::None {
            Abbreviation::None
        } else {
            Abbreviation::Let
        };
        text += &format!(
            "(get-value ( {} ) )\n",
            language.conjunction(&[Item::bits(term)], abbreviation)
        );
    }
    for array in query.wanted_arrays {
        for index in 0..array.size() as usize {
            text += &format!(
                "(get-value ( {} ) )\n",
                select(language.names.of(array), index)
            );
        }
    }
    text + "(exit)\n"
}

struct SmtLib<'a> {
    style: &'a Style,
    names: Names<'a>,
}

impl SmtLib<'_> {
    /// The conjunction of the items, or just the item if there is only one.
    fn conjunction(&self, items: &[Item<'_>], abbreviation: Abbreviation) -> String {
        let gap = if self.style.human_readable {
            "\n  "
        } else {
            " "
        };
        let mut printer = Printer::new(self, self.style.human_readable);
        let groups = if abbreviation == Abbreviation::None {
            Vec::new()
        } else {
            printer.repeated_items(items)
        };
        let mut text = String::new();
        let mut open_lets = 0;
        for group in &groups {
            if abbreviation == Abbreviation::Named {
                for item in group {
                    printer
                        .name_in_place(*item, |text, label| format!("(! {text} :named {label})"));
                }
                continue;
            }
            let bindings: String = (group.iter().map(|item| printer.define(*item)))
                .map(|(label, term)| format!("{gap}({label} {term} )"))
                .collect();
            text += &format!("(let ({bindings} ){gap}");
            open_lets += 1;
        }
        let Some((first, others)) = items.split_first() else {
            return "true".into();
        };
        text += &"(and  ".repeat(others.len());
        text += &printer.text(*first);
        for item in others {
            text += &format!("{gap}{} )", printer.text(*item));
        }
        text + &" )".repeat(open_lets)
    }

    fn constant(&self, value: &BitVec) -> String {
        let width = value.width() as usize;
        let padded = |digits: String, length: usize| "0".repeat(length - digits.len()) + &digits;
        match self.style.constants {
            Constants::Decimal => format!("(_ bv{value} {width})"),
            Constants::Hexadecimal if width.is_multiple_of(4) => {
                format!("#x{}", padded(format!("{value:x}"), width / 4))
            }
            Constants::Hexadecimal | Constants::Binary => {
                format!("#b{}", padded(format!("{value:b}"), width))
            }
        }
    }

    fn index(&self, index: u32) -> String {
        self.constant(&BitVec::new(32, index.into()))
    }

    fn term_template(&self, term: &Term) -> String {
        let is_condition = is_condition(term);
        match term.kind() {
            Kind::Constant(value) if is_condition => (!value.is_zero()).to_string(),
            Kind::Constant(value) => self.constant(value),
            Kind::Input { index, .. } => format!("(select  $0 {} )", self.index(*index)),
            Kind::Read { array, index }
                if self.style.literal_reads || index.is_always_below(array.size()) =>
            {
                "(select  $0 $1 )".into()
            }
            Kind::Read { array, .. } => {
                let (size, zero) = (self.index(array.size()), self.constant(&BitVec::zero(8)));
                format!("(ite (bvult $1 {size} ) (select $0 $1 ) {zero} )")
            }
            Kind::Not(_) if is_condition => "(=  false $0 )".into(),
            Kind::Not(_) => "(bvnot  $0 )".into(),
            Kind::Binary(op, ..) => format!(
                "({}{}  $0 $1 )",
                if is_condition { "" } else { "bv" },
                binary_name(*op)
            ),
            Kind::Compare(op, ..) => format!("({}  $0 $1 )", comparison_name(*op)),
            Kind::Select(..) if as_zeroing_shift(term).is_some() => {
                let [zero, limit] = [0, term.width().into()]
                    .map(|value| self.constant(&BitVec::new(term.width(), value)));
                format!("(ite (bvuge $1 {limit} ) {zero} (bvashr $0 $1 ) )")
            }
            Kind::Select(..) => "(ite  $0 $1 $2 )".into(),
            Kind::Extract { offset, .. } => {
                format!("((_ extract {}  {offset})  $0 )", offset + term.width() - 1)
            }
            Kind::Concat(..) => "(concat  $0 $1 )".into(),
            Kind::ZeroExtend(operand) => {
                format!("((_ zero_extend {})  $0 )", term.width() - operand.width())
            }
            Kind::SignExtend(operand) => {
                format!("((_ sign_extend {})  $0 )", term.width() - operand.width())
            }
        }
    }
}

impl Language for SmtLib<'_> {
    fn template(&self, item: Item<'_>) -> String {
        let bit = |value| self.constant(&BitVec::from_bool(value));
        match item {
            Item::Term(term) => self.term_template(term),
            Item::Array(array) if array.newest_write().is_some() => "(store  $0 $1 $2 )".into(),
            Item::Array(array) => self.names.of(array).into(),
            Item::BitAsCondition(_) => format!("(= {} $0 )", bit(true)),
            Item::ConditionAsBit(_) => format!("(ite $0 {} {} )", bit(true), bit(false)),
            Item::Negation(_) => "(=  false $0 )".into(),
        }
    }

    fn label(&self, number: usize) -> String {
        format!("?B{number}")
    }
}

fn binary_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Sub => "sub",
        BinaryOp::Mul => "mul",
        BinaryOp::UDiv => "udiv",
        BinaryOp::SDiv => "sdiv",
        BinaryOp::URem => "urem",
        BinaryOp::SRem => "srem",
        BinaryOp::And => "and",
        BinaryOp::Or => "or",
        BinaryOp::Xor => "xor",
        BinaryOp::Shl => "shl",
        BinaryOp::LShr => "lshr",
        BinaryOp::AShr => "ashr",
    }
}

fn comparison_name(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "=",
        CompareOp::Ne => "distinct",
        CompareOp::Ult => "bvult",
        CompareOp::Ule => "bvule",
        CompareOp::Ugt => "bvugt",
        CompareOp::Uge => "bvuge",
        CompareOp::Slt => "bvslt",
        CompareOp::Sle => "bvsle",
        CompareOp::Sgt => "bvsgt",
        CompareOp::Sge => "bvsge",
    }
}
