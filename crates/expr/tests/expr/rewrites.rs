//! One row per rewrite: a name, KQuery to simplify, and what must come of it.

use klee_expr::kquery::{Parser, Statement};
use klee_expr::{Term, Terms};

/// Terms for the rows to use: bytes, ints, longs and conditions.
const PRELUDE: &str = "
    array in[64] : w32 -> w8 = symbolic
    array table[] : w32 -> w8 = [7 0 7 0 7 0 9 0]
    (query [] false [
        a:(Read w8 0 in) b:(Read w8 1 in) x:(ReadLSB w32 4 in) y:(ReadLSB w32 8 in)
        p:(ReadLSB w64 16 in) q:(ReadLSB w64 24 in) c:(Eq 3 (Read w8 2 in)) d:(Eq 4 (Read w8 3 in))
        za:(ZExt w32 a) zb:(ZExt w32 b) sa:(SExt w32 a) sb:(SExt w32 b)";

#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("constants fold", "(Add w8 200 100)", "(w8 44)"),
    ("constant moves left", "(Mul w32 x 3)", "(Mul w32 3 x)"),
    ("add zero", "(Add w32 x 0)", "x"),
    ("one-bit sum", "(Add true c)", "(Not c)"),
    ("sums of constants meet", "(Add w32 (Add w32 1 x) 2)", "(Add w32 3 x)"),
    ("constant meets a difference", "(Add w32 2 (Sub w32 1 x))", "(Sub w32 3 x)"),
    ("constant leaves a sum", "(Add w32 (Add w32 1 x) (Sub w32 2 y))", "(Add w32 3 (Sub w32 x y))"),
    ("adding back", "(Add w32 (Sub w32 x y) y)", "x"),
    ("self difference", "(Sub w32 x x)", "(w32 0)"),
    ("subtracting a constant", "(Sub w32 x 1)", "(Add w32 -1 x)"),
    ("constant base cancels", "(Sub w64 (Add w64 4096 p) 4096)", "p"),
    ("symbolic base cancels", "(Sub w64 (Add w64 8 (Add w64 p q)) p)", "(Add w64 8 q)"),
    ("start minus end", "(Sub w64 p (Add w64 p q))", "(Sub w64 0 q)"),
    ("offsets of one base", "(Sub w64 (Add w64 9 p) (Add w64 4 p))", "(w64 5)"),
    ("double minus", "(Sub w32 0 (Sub w32 0 x))", "x"),
    ("times zero", "(Mul w32 0 x)", "(w32 0)"),
    ("times one", "(Mul w32 1 x)", "x"),
    ("times minus one", "(Mul w32 -1 x)", "(Sub w32 0 x)"),
    ("times a power of two", "(Mul w32 8 x)", "(Shl w32 x 3)"),
    ("factors meet", "(Mul w32 3 (Mul w32 5 x))", "(Mul w32 15 x)"),
    ("one-bit product", "(Mul c (Not c))", "false"),
    ("one-bit division", "(UDiv false c)", "(Not c)"),
    ("quotient by a power of two", "(UDiv w32 x 8)", "(LShr w32 x 3)"),
    ("remainder by a power of two", "(URem w32 x 8)", "(And w32 7 x)"),
    ("small dividend", "(URem w32 za 300)", "za"),
    ("narrow division", "(SDiv w32 za 10)", "(ZExt w32 (UDiv w8 a 10))"),
    ("signed division by one", "(SDiv w32 x 1)", "x"),
    ("shift by zero", "(Shl w32 x 0)", "x"),
    ("shift of zero", "(LShr w32 0 x)", "(w32 0)"),
    ("shift out", "(Shl w32 x 32)", "(w32 0)"),
    ("shifts meet", "(AShr w32 (AShr w32 x 20) 20)", "(AShr w32 x 31)"),
    ("no sign to copy", "(AShr w32 za 2)", "(LShr w32 za 2)"),
    ("constant leaves a scaled index", "(Shl w32 (Add w32 1 x) 2)", "(Add w32 4 (Shl w32 x 2))"),
    ("double negation", "(Eq false (Not c))", "c"),
    ("self and", "(And w32 x x)", "x"),
    ("self xor", "(Xor w32 x x)", "(w32 0)"),
    ("with its complement", "(Or c (Not c))", "true"),
    ("full mask", "(And w8 a 255)", "a"),
    ("empty mask", "(And w8 a 0)", "(w8 0)"),
    ("xor with ones", "(Xor w8 a 255)", "(Not w8 a)"),
    ("mask of known zeros", "(And w32 0xfffffffc (Shl w32 x 2))", "(Shl w32 x 2)"),
    ("masks meet", "(Or w32 1 (Or w32 2 x))", "(Or w32 3 x)"),
    ("xor undone", "(Xor w32 (Xor w32 x y) x)", "y"),
    ("absorption", "(And c (Or c d))", "c"),
    ("mask drops a sign", "(And w32 15 sa)", "(ZExt w32 (And w8 15 a))"),
    ("logic narrows", "(Xor w32 za 1)", "(ZExt w32 (Xor w8 1 a))"),
    ("greater", "(Sgt x y)", "(Slt y x)"),
    ("at most", "(Ule x y)", "(Not (Ult y x))"),
    ("negated at least", "(Not (Sge x y))", "(Slt x y)"),
    ("self comparison", "(Sle x x)", "true"),
    ("condition as an int", "(Ne (ZExt w32 c) 0)", "c"),
    ("equation with an offset", "(Eq (Add w32 3 x) 10)", "(Eq 7 x)"),
    ("equation with a mask", "(Eq (Xor w32 1 (Not w32 x)) 0)", "(Eq -2 x)"),
    ("equation with a difference", "(Eq (Sub w32 9 x) 2)", "(Eq 7 x)"),
    ("zero difference", "(Eq (Eq 0 (Sub w32 x y)) (Eq x y))", "true"),
    ("different offsets", "(Eq (Add w32 1 x) x)", "false"),
    ("equal offsets", "(Eq (Eq (Add w32 1 x) (Add w32 1 y)) (Eq y x))", "true"),
    ("below one", "(Ult x 1)", "(Eq 0 x)"),
    ("above zero", "(Ugt x 0)", "(Not (Eq 0 x))"),
    ("char equals a constant", "(Eq sa -1)", "(Eq 255 a)"),
    ("char cannot equal", "(Eq sa 200)", "false"),
    ("unsigned chars in order", "(Slt za zb)", "(Ult a b)"),
    ("signed chars in order", "(Slt sa sb)", "(Slt a b)"),
    ("unsigned view of a signed char", "(Ult sa 1000)", "(Not (Slt a 0))"),
    ("bounds decide", "(Ult (Add w32 (URem w32 x 10) za) 265)", "true"),
    ("stride decides", "(Eq 3 (Mul w32 6 x))", "false"),
    ("constant condition", "(Select w32 true x y)", "x"),
    ("equal arms", "(Select w32 c x x)", "x"),
    ("negated condition", "(Select w32 (Not c) x y)", "(Select w32 c y x)"),
    ("repeated condition", "(Select w32 c (Select w32 c x 1) (Select w32 c 2 y))", "(Select w32 c x y)"),
    ("equality with a constant arm", "(Eq 0 (Select w32 c 0 x))", "(Or c (Eq 0 x))"),
    ("zero replaced", "(Eq 0 (Select w32 (Eq 0 x) 7 x))", "false"),
    ("select as logic", "(Select c (Not c) false)", "false"),
    ("which constant was chosen", "(Eq 5 (Select w32 c 4 5))", "(Not c)"),
    ("bit of a choice of constants", "(Extract w1 4 (Select w32 c 8 16))", "(Not c)"),
    ("arithmetic on choices", "(Add w8 1 (Select w8 c 1 (Select w8 d 2 3)))", "(Select w8 c 2 (Select w8 d 3 4))"),
    ("extension of choices", "(SExt w16 (Select w8 c -1 1))", "(Select w16 c -1 1)"),
    ("extract of concat", "(Extract w16 8 x)", "(ReadLSB w16 5 in)"),
    ("extract of extract", "(Extract w2 1 (Extract w4 2 a))", "(Extract w2 3 a)"),
    ("extract of zero extension", "(Extract w8 8 za)", "(w8 0)"),
    ("extract of sign extension", "(Extract w16 0 sa)", "(SExt w16 a)"),
    ("truncated shift", "(Extract w8 0 (LShr w32 x 8))", "(Read w8 5 in)"),
    ("truncated promotion", "(Extract w8 0 (Sub w32 za sb))", "(Sub w8 a b)"),
    ("truncated offset", "(Extract w32 0 (Add w64 8 (Mul w64 4 (SExt w64 x))))", "(Add w32 8 (Shl w32 x 2))"),
    ("adjacent extracts", "(Concat w6 (Extract w3 4 a) (Extract w3 1 a))", "(Extract w6 1 a)"),
    ("zeros above", "(Concat w32 (w8 0) (w16 0) a)", "za"),
    ("bytes of an extension", "(Concat w24 (Concat w16 (w8 0) a) b)", "(ZExt w24 (ReadMSB w16 0 in))"),
    ("concat regroups", "(Concat w32 (ReadLSB w16 6 in) (ReadLSB w16 4 in))", "x"),
    ("extensions meet", "(SExt w64 sa)", "(SExt w64 a)"),
    ("no sign to extend", "(SExt w64 za)", "(ZExt w64 a)"),
    ("truncation that lost nothing", "(ZExt w32 (Extract w8 0 (URem w32 x 10)))", "(URem w32 x 10)"),
    ("read of a write", "(Read w8 1 [2=a, 1=b] @ in)", "b"),
    ("read past writes", "(Read w8 0 [2=b, (Add w32 1 za)=b] @ in)", "a"),
    ("read past a neighbour", "(Read w8 x [(Add w32 1 x)=b] @ in)", "(Read w8 x in)"),
    ("read of a symbolic write", "(Read w8 (And w32 7 x) [(And w32 7 x)=b] @ in)", "b"),
    ("write hides a write", "(Read w8 x [1=a, 1=b] @ table)", "(Read w8 x [1=a] @ table)"),
    ("read past the end", "(Read w8 64 [64=1] @ in)", "(w8 0)"),
    ("read of a constant", "(Read w8 6 table)", "(w8 9)"),
    ("uniform over a stride", "(Read w8 (Or w32 1 x) table)", "(w8 0)"),
    ("uniform over a range", "(Read w8 (Shl w32 (URem w32 x 3) 1) table)", "(w8 7)"),
    ("either addend cancels", "(Sub w32 (Sub w32 (Add w32 x y) x) (Sub w32 (Add w32 x y) y))", "(Sub w32 y x)"),
    ("one-bit order", "(Eq (Ult c d) (And (Not c) d))", "true"),
    ("signed one-bit order", "(Eq (Slt d c) (And (Not c) d))", "true"),
    ("wide value below zero", "(Ult (ReadLSB w128 0 in) 0)", "false"),
    ("repeated operand", "(Eq (And w32 x (And w32 x y)) (And w32 x y))", "true"),
    ("bits already set", "(Or w32 1 (Add w32 1 (Shl w32 x 2)))", "(Add w32 1 (Shl w32 x 2))"),
    ("wide mask", "(And w128 0xffffffffffffffff (ReadLSB w128 0 in))", "(And w128 0xffffffffffffffff (ReadLSB w128 0 in))"),
    ("mask of a long", "(And w64 -4 (Shl w64 p 2))", "(Shl w64 p 2)"),
    ("extract across an extension", "(Extract w8 4 za)", "(ZExt w8 (Extract w4 4 a))"),
    ("known bits of a sum", "(Extract w2 1 (Shl w32 x 3))", "(w2 0)"),
    ("known low byte", "(Extract w8 0 (Shl w32 x 8))", "(w8 0)"),
    ("known upper byte stays", "(Extract w8 8 (URem w32 x 10))", "(Extract w8 8 (URem w32 x 10))"),
    ("truncated complement", "(Extract w8 0 (Not w32 sa))", "(Not w8 a)"),
    ("truncated product of a complement", "(Extract w8 0 (Mul w32 3 (Not w32 sa)))", "(Mul w8 3 (Not w8 a))"),
    ("truncation of a whole operand stays", "(Extract w8 0 (Sub w32 za x))", "(Extract w8 0 (Sub w32 za x))"),
    ("truncated complement stays", "(Extract w8 0 (Not w32 x))", "(Extract w8 0 (Not w32 x))"),
    ("truncated shift to the top", "(Extract w8 0 (LShr w32 x 24))", "(Read w8 7 in)"),
    ("truncated shift past the top stays", "(Extract w8 0 (AShr w32 x 25))", "(Extract w8 0 (AShr w32 x 25))"),
    ("constants join", "(Concat w24 (w8 1) (Concat w16 (w8 2) a))", "(Concat w24 (w16 0x102) a)"),
    ("slices of two terms stay", "(Concat w6 (Extract w3 4 a) (Extract w3 1 b))", "(Concat w6 (Extract w3 4 a) (Extract w3 1 b))"),
    ("slice joins its rewritten neighbour", "(Concat w16 (Extract w8 8 (Add w32 1 x)) (Extract w8 0 (Add w32 1 x)))", "(Add w16 1 (ReadLSB w16 4 in))"),
    ("truncation that may lose a sign stays", "(SExt w32 (Extract w8 0 (URem w32 x 200)))", "(SExt w32 (Extract w8 0 (URem w32 x 200)))"),
    ("extension beyond the source", "(ZExt w64 (Extract w8 0 (URem w32 x 10)))", "(ZExt w64 (Extract w8 0 (URem w32 x 10)))"),
    ("unlike extensions stay", "(Slt za sb)", "(Slt za sb)"),
    ("wide positive constant", "(AShr w128 5 (ReadLSB w128 0 in))", "(Select w128 (Ult N:(ReadLSB w128 0 in) 128) (LShr w128 5 N) 0)"),
    ("read of an input past its end", "(Read w8 64 in)", "(w8 0)"),
];

pub fn parse(terms: &Terms, text: &str) -> Term {
    let source = format!("{PRELUDE} {text}])");
    match Parser::new(terms, source.as_bytes()).last() {
        Some(Ok(Statement::Query(mut query))) => query.wanted_terms.pop().unwrap(),
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn builder_simplifies() {
    let terms = Terms::new();
    for (name, input, expected) in ROWS {
        // The expectation is not simplified, so it cannot hide a rewrite that went too far.
        assert_eq!(
            parse(&terms, input),
            parse(&terms.verbatim(), expected),
            "{name}"
        );
    }
}

#[test]
fn operand_order_does_not_depend_on_history() {
    let texts = [
        "(Add w32 (Mul w32 x y) (Xor w32 za y))",
        "(Add w32 (Xor w32 y za) (Mul w32 y x))",
    ];
    let [first, second] = texts.map(|text| parse(&Terms::new(), text).to_string());
    assert_eq!(first, second);
}

#[test]
fn an_operator_is_pushed_through_only_a_few_choices() {
    let terms = Terms::new();
    for (choices, is_pushed) in [(8, true), (9, false)] {
        let choice = |rest, value| format!("(Select w8 (Eq {value} a) {value} {rest})");
        let chain = (1..=choices).fold("0".to_owned(), choice);
        let product = parse(&terms, &format!("(Mul w8 3 {chain})"));
        assert_eq!(product.as_select().is_some(), is_pushed);
    }
}

#[test]
fn equalities_are_applied_to_the_other_constraints() {
    let terms = Terms::new();
    let parse_all =
        |texts: &[&str]| -> Vec<_> { texts.iter().map(|it| parse(&terms, it)).collect() };
    let given = [
        "(Eq 5 x)",
        "(Ult x y)",
        "(Ult x 9)",
        "(Eq (Add w32 x y) za)",
    ];
    let expected = ["(Eq 5 x)", "(Ult 5 y)", "(Eq (Add w32 5 y) za)"];
    assert_eq!(
        terms.apply_equalities(&parse_all(&given)),
        parse_all(&expected)
    );
}
