//! Float circuits against concrete floats, and those against compiled code.

use klee_basic::{BinaryOp, BitVec, FloatFormat, FloatOp, FloatOpKind, FloatPredicate, Rounding};
use klee_expr::testing::Generator;
use klee_expr::{Array, Model, Term, Terms, float_is_encodable};

fn all_kinds() -> Vec<FloatOpKind> {
    use FloatOpKind::{
        Add, Div, FusedMulAdd, MaxNum, Maximum, MinNum, Minimum, Mul, Rem, Sqrt, Sub,
    };
    use Rounding::{Down, NearestAway, NearestEven, TowardZero, Up};
    let mut kinds = vec![
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        Sqrt,
        FusedMulAdd,
        MinNum,
        MaxNum,
        Minimum,
        Maximum,
    ];
    kinds.extend([NearestEven, NearestAway, TowardZero, Down, Up].map(FloatOpKind::Round));
    kinds.extend(FloatFormat::ALL.map(FloatOpKind::Convert));
    kinds.extend((0..16).map(|code| {
        let [equal, greater, less, unordered] = [1, 2, 4, 8].map(|bit| code & bit != 0);
        FloatOpKind::Compare(FloatPredicate {
            less,
            equal,
            greater,
            unordered,
        })
    }));
    for width in [1, 8, 16, 32, 40, 64, 128, 200] {
        kinds.extend([true, false].map(|signed| FloatOpKind::ToInt { signed, width }));
        kinds.extend([true, false].map(|signed| FloatOpKind::FromInt { signed, width }));
    }
    kinds
}

fn draw_operands(generator: &mut Generator, op: FloatOp, round: usize) -> Vec<BitVec> {
    if let FloatOpKind::FromInt { width, .. } = op.kind {
        return vec![
            generator
                .value(width)
                .binary(BinaryOp::Add, &generator.value(width)),
        ];
    }
    let mut operands: Vec<BitVec> = (0..op.arity())
        .map(|_| generator.float(op.format))
        .collect();
    // Operands that nearly cancel are rare by chance.
    if round.is_multiple_of(5) && op.arity() > 1 {
        let near = match op.kind {
            FloatOpKind::FusedMulAdd => FloatOp {
                kind: FloatOpKind::Mul,
                ..op
            }
            .apply(&operands[..2]),
            _ => operands[0].clone(),
        };
        let change = BitVec::from_u128(
            near.width(),
            (op.format.sign_bit() * (round as u128 % 2)) | (round as u128 % 3),
        );
        operands[op.arity() - 1] = near.binary(BinaryOp::Xor, &change);
    }
    operands
}

fn load(terms: &Terms, input: &Array, width: u32) -> Term {
    let bytes = (0..width.div_ceil(8)).map(|index| terms.read_at(input, index));
    terms.resize(
        &bytes.reduce(|low, high| terms.concat(&high, &low)).unwrap(),
        width,
        false,
    )
}

#[test]
fn circuits_give_the_concrete_result() {
    let terms = Terms::new();
    let mut generator = Generator::new(&terms, 7, &[25, 16, 16]);
    let inputs = generator.inputs().to_vec();
    for op in FloatFormat::ALL.into_iter().flat_map(|format| {
        all_kinds()
            .into_iter()
            .map(move |kind| FloatOp { format, kind })
    }) {
        let unknowns: Vec<Term> = inputs[..op.arity()]
            .iter()
            .map(|input| load(&terms, input, op.operand_width()))
            .collect();
        let circuit = terms.float(op, &unknowns);
        let is_arithmetic = all_kinds()[..7].contains(&op.kind);
        for round in 0..if is_arithmetic { 1200 } else { 200 } {
            let operands = draw_operands(&mut generator, op, round);
            let mut model = Model::default();
            inputs
                .iter()
                .zip(&operands)
                .for_each(|(input, operand)| model.set_bytes(input, &operand.to_le_bytes()));
            let expected = op.apply(&operands);
            assert_eq!(model.evaluate(&circuit), expected, "{op:?} of {operands:?}");
            if round < 12 {
                let mut mixed = unknowns.clone();
                mixed[round % op.arity()] = terms.constant(operands[round % op.arity()].clone());
                assert_eq!(
                    model.evaluate(&terms.float(op, &mixed)),
                    expected,
                    "{op:?} of {mixed:?}, {operands:?}"
                );
            }
        }
    }
}

#[test]
fn circuits_are_right_on_every_mix_of_zeros_infinities_and_nans() {
    let terms = Terms::new();
    let specials = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let inputs = ["a", "b", "c"].map(|name| terms.input(name, 4));
    for &kind in &all_kinds()[..11] {
        let op = FloatOp {
            format: FloatFormat::Single,
            kind,
        };
        let inputs = &inputs[..op.arity()];
        let unknowns: Vec<_> = inputs.iter().map(|input| load(&terms, input, 32)).collect();
        let circuit = terms.float(op, &unknowns);
        for mix in 0..specials.len().pow(op.arity() as u32) {
            let (mut model, mut rest) = (Model::default(), mix);
            for input in inputs {
                model.set_bytes(input, &specials[rest % specials.len()].to_le_bytes());
                rest /= specials.len();
            }
            let operands: Vec<_> = unknowns.iter().map(|it| model.evaluate(it)).collect();
            assert_eq!(
                model.evaluate(&circuit),
                op.apply(&operands),
                "{op:?} of {operands:?}"
            );
        }
    }
}

#[test]
fn only_the_remainder_of_wide_floats_is_too_large_to_encode() {
    use FloatFormat::{Double, X87};
    use FloatOpKind::{Div, Rem};
    let ops = [(Double, Rem), (X87, Div), (X87, Rem)];
    let encodable = ops.map(|(format, kind)| float_is_encodable(FloatOp { format, kind }));
    assert_eq!(encodable, [true, true, false]);
}

#[cfg(target_arch = "x86_64")]
mod native {
    use std::fmt::Write;
    use std::fs::{self, File};
    use std::process::Command;

    use super::*;

    /// The C expression for an operation on `a`, `b` and `c`, if compiled code pins every bit of it.
    fn c_expression(op: FloatOp) -> Option<String> {
        let suffix = match op.format {
            FloatFormat::Single => "f",
            FloatFormat::Double => "",
            FloatFormat::X87 => "l",
            FloatFormat::Quad => "f128",
            FloatFormat::Half | FloatFormat::BFloat => return None,
        };
        let call = |name: &str, operands: &str| format!("{name}{suffix}({operands})");
        Some(match op.kind {
            FloatOpKind::Add => "a + b".into(),
            FloatOpKind::Sub => "a - b".into(),
            FloatOpKind::Mul => "a * b".into(),
            FloatOpKind::Div => "a / b".into(),
            FloatOpKind::Rem => call("fmod", "a, b"),
            FloatOpKind::Sqrt => call("sqrt", "a"),
            FloatOpKind::FusedMulAdd => call("fma", "a, b, c"),
            FloatOpKind::Round(Rounding::NearestEven) => call("rint", "a"),
            FloatOpKind::Round(Rounding::NearestAway) => call("round", "a"),
            FloatOpKind::Round(Rounding::TowardZero) => call("trunc", "a"),
            FloatOpKind::Round(Rounding::Down) => call("floor", "a"),
            FloatOpKind::Round(Rounding::Up) => call("ceil", "a"),
            FloatOpKind::Compare(FloatPredicate {
                less,
                equal,
                greater,
                unordered,
            }) => {
                format!("a < b ? {less} : a == b ? {equal} : a > b ? {greater} : {unordered}")
            }
            FloatOpKind::Convert(to) if to == op.format => return None,
            FloatOpKind::Convert(_) | FloatOpKind::FromInt { .. } => "a".into(),
            FloatOpKind::ToInt { width, .. } if width <= 64 => "a".into(),
            _ => return None,
        })
    }

    fn c_types(op: FloatOp) -> Option<(String, String)> {
        let float = |format| match format {
            FloatFormat::Single => Some("float".to_owned()),
            FloatFormat::Double => Some("double".to_owned()),
            FloatFormat::X87 => Some("long double".to_owned()),
            FloatFormat::Quad => Some("__float128".to_owned()),
            FloatFormat::Half | FloatFormat::BFloat => None,
        };
        let integer = |signed, width| {
            [8, 16, 32, 64, 128].contains(&width).then(|| {
                format!(
                    "{} _BitInt({width})",
                    if signed { "signed" } else { "unsigned" }
                )
            })
        };
        let own = float(op.format);
        match op.kind {
            FloatOpKind::Compare(_) => own.zip(integer(false, 8)),
            FloatOpKind::Convert(to) => own.zip(float(to)),
            FloatOpKind::ToInt { signed, width } => own.zip(integer(signed, width)),
            FloatOpKind::FromInt { signed, width } => integer(signed, width).zip(own),
            _ => own.clone().zip(own),
        }
    }

    /// Library routines differ on which NaN they give, and on the odd patterns that x87 allows.
    fn is_pinned(op: FloatOp, operands: &[BitVec]) -> bool {
        let in_library = matches!(
            op.kind,
            FloatOpKind::Rem
                | FloatOpKind::FusedMulAdd
                | FloatOpKind::Round(_)
                | FloatOpKind::Convert(FloatFormat::Quad)
        );
        let unordered = FloatPredicate {
            less: false,
            equal: false,
            greater: false,
            unordered: true,
        };
        let is_nan = |value: &&BitVec| {
            FloatOp {
                kind: FloatOpKind::Compare(unordered),
                ..op
            }
            .apply(&[(*value).clone(), (*value).clone()])
            .bit(0)
        };
        let is_odd = |value: &BitVec| {
            op.format == FloatFormat::X87 && value.extract(64, 15).is_zero() == value.bit(63)
        };
        let allowed_nans = usize::from(op.kind != FloatOpKind::FusedMulAdd);
        !in_library
            || !operands.iter().any(is_odd)
                && operands.iter().filter(is_nan).count() <= allowed_nans
    }

    #[test]
    fn concrete_floats_match_compiled_code() {
        const ROUNDS: usize = 600;
        let mut generator = Generator::new(&Terms::new(), 11, &[1]);
        let (mut calls, mut input, mut cases) = (String::new(), Vec::new(), Vec::new());
        for op in FloatFormat::ALL.into_iter().flat_map(|format| {
            all_kinds()
                .into_iter()
                .map(move |kind| FloatOp { format, kind })
        }) {
            let Some((expression, (operand_type, result_type))) = c_expression(op).zip(c_types(op))
            else {
                continue;
            };
            writeln!(
                calls,
                "RUN({ROUNDS}, {operand_type}, {result_type}, {expression})"
            )
            .unwrap();
            for round in 0..ROUNDS {
                let operands = draw_operands(&mut generator, op, round);
                let slots =
                    (0..3).map(|index| operands.get(index).and_then(BitVec::to_u128).unwrap_or(0));
                input.extend(slots.flat_map(u128::to_le_bytes));
                cases.push((op, operands));
            }
        }
        let directory = tempfile::tempdir().unwrap();
        let path = |name| directory.path().join(name);
        fs::write(path("calls.h"), calls).unwrap();
        fs::write(path("input"), input).unwrap();
        let mut compiler = Command::new("clang-19");
        compiler.arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/expr/native_floats.c"
        ));
        compiler
            .args(["-Wall", "-Wextra", "-Werror", "-fno-builtin", "-lm", "-I"])
            .arg(directory.path());
        assert!(
            compiler
                .arg("-o")
                .arg(path("native"))
                .status()
                .expect("clang-19 is installed")
                .success()
        );
        let output = Command::new(path("native"))
            .stdin(File::open(path("input")).unwrap())
            .output()
            .unwrap()
            .stdout;

        assert_eq!(output.len(), 16 * cases.len());
        let mut wrong = Vec::new();
        for ((op, operands), result) in cases.iter().zip(output.chunks(16)) {
            let (ours, native) = (
                op.apply(operands),
                BitVec::from_le_bytes(op.result_width(), result),
            );
            if ours != native && is_pinned(*op, operands) {
                wrong.push(format!(
                    "{op:?} of {operands:?} is {native:?}, not {ours:?}"
                ));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
