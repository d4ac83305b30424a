//! Intrinsics that become calls. The loader declares the functions, and links them if it can.

use klee_basic::{FloatFormat, FloatOpKind};

use super::Expansion::{Custom, MathLibrary};
use super::{Invocation, Table, base_name, look_up};
use crate::llvm::{Context, Type, TypeKind, Value};
use crate::lower::Lowered;
use crate::lower::emit::{Emitter, Scalars, lane_of};
use klee_ir::{Inst, Scalar, ScalarClass};

pub const TABLE: Table = &[
    ("sin", MathLibrary("sin")),
    ("cos", MathLibrary("cos")),
    ("tan", MathLibrary("tan")),
    ("asin", MathLibrary("asin")),
    ("acos", MathLibrary("acos")),
    ("atan", MathLibrary("atan")),
    ("sinh", MathLibrary("sinh")),
    ("cosh", MathLibrary("cosh")),
    ("tanh", MathLibrary("tanh")),
    ("pow", MathLibrary("pow")),
    ("exp", MathLibrary("exp")),
    ("exp2", MathLibrary("exp2")),
    ("exp10", MathLibrary("exp10")),
    ("log", MathLibrary("log")),
    ("log2", MathLibrary("log2")),
    ("log10", MathLibrary("log10")),
    ("ldexp", MathLibrary("ldexp")),
    ("frexp", MathLibrary(FREXP)),
    ("eh.sjlj.setjmp", Custom(set_jump)),
    ("eh.sjlj.longjmp", Custom(long_jump)),
];

/// The one function with a second result, which it writes through a pointer.
const FREXP: &str = "frexp";
const SETJMP: &str = "_setjmp";
const LONGJMP: &str = "_longjmp";

/// The name of the variant of `function` for `format`, and the format in which it computes.
fn variant(function: &str, format: FloatFormat) -> (String, FloatFormat) {
    let (suffix, format) = match format {
        FloatFormat::Half | FloatFormat::BFloat | FloatFormat::Single => ("f", FloatFormat::Single),
        FloatFormat::Double => ("", format),
        FloatFormat::X87 => ("l", format),
        FloatFormat::Quad => ("f128", format),
    };
    (format!("{function}{suffix}"), format)
}

/// The name and type of the function that a call of `intrinsic` lowers to, if there is one.
pub fn library_function_for(intrinsic: Value, context: &Context) -> Option<(String, Type)> {
    if !intrinsic.is_known_intrinsic() {
        return None;
    }
    let (int, pointer) = (context.integer(32), context.pointer());
    let name = intrinsic.name();
    let function = match (base_name(&name), look_up(&name)?) {
        ("eh.sjlj.setjmp", _) => return Some((SETJMP.to_owned(), int.function(&[pointer]))),
        ("eh.sjlj.longjmp", _) => {
            return Some((LONGJMP.to_owned(), context.void().function(&[pointer, int])));
        }
        (_, MathLibrary(function)) => function,
        _ => return None,
    };
    let parameters = intrinsic.value_type().parameters();
    let (name, format) = variant(function, parameters[0].float_format()?);
    let float = if format == FloatFormat::Single {
        context.single()
    } else {
        parameters[0].lane()
    };
    let parameters = parameters
        .iter()
        .filter_map(|parameter| match parameter.lane().kind() {
            TypeKind::Float(_) => Some(float),
            TypeKind::Integer(_) => Some(int),
            _ => None,
        });
    let parameters: Vec<_> = parameters
        .chain((function == FREXP).then_some(pointer))
        .collect();
    Some((name, float.function(&parameters)))
}

pub fn call_for_each_lane(
    emit: &mut Emitter,
    function: &str,
    call: &Invocation,
) -> Lowered<Scalars> {
    let format = call.format()?;
    let (name, computed_in) = variant(function, format);
    let convert = |emit: &mut Emitter, value, from, to| match from == to {
        true => value,
        false => emit.float(from, FloatOpKind::Convert(to), &[value]),
    };
    let result = [Scalar {
        width: computed_in.width(),
        class: ScalarClass::Float,
    }];
    let (mut results, mut exponents) = (Scalars::new(), Scalars::new());
    for lane in 0..call.args[0].len() {
        let mut args = Vec::new();
        for (value, argument) in lane_of(&call.args, lane)
            .into_iter()
            .zip(call.call.arguments())
        {
            args.push(match argument.ty().float_format() {
                Some(_) => (
                    convert(emit, value, format, computed_in),
                    ScalarClass::Float,
                ),
                None => (emit.resize(value, 32, true), ScalarClass::Integer),
            });
        }
        let cell = (function == FREXP).then(|| {
            let one = emit.size(1);
            (emit.save_stack(), emit.allocate(4, one, 4, false))
        });
        args.extend(cell.map(|(_, pointer)| (pointer, ScalarClass::Pointer)));
        let value = emit.call_by_name(&name, &args, &result)?[0];
        results.push(convert(emit, value, computed_in, format));
        if let Some((mark, pointer)) = cell {
            let exponent = emit.load(32, pointer, 0, 4);
            exponents.push(emit.resize(exponent, call.result.widths().last().unwrap_or(32), true));
            emit.push(Inst::StackRestore { mark: mark.operand });
        }
    }
    results.extend(exponents);
    Ok(results)
}

fn set_jump(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    emit.call_by_name(
        SETJMP,
        &[(call.scalar(0), ScalarClass::Pointer)],
        &call.result.scalars,
    )
}

fn long_jump(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let args = [
        (call.scalar(0), ScalarClass::Pointer),
        (emit.word(32, 1), ScalarClass::Integer),
    ];
    emit.call_by_name(LONGJMP, &args, &[])
}
