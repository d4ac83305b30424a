//! Expands intrinsics into the primitive instructions. Each is declared once, in the table of its
//! family, under its name without `llvm.` and without type suffixes.

mod fixed_point;
mod float;
mod integer;
mod library;
mod memory;
mod misc;
mod vector;

use std::rc::Rc;

use klee_basic::{FloatFormat, FloatOpKind};

pub use library::library_function_for;

use super::emit::{Bits, Emitter, Scalars, lane_of};
use super::shape::Shape;
use super::{Lowered, unsupported, x86};
use crate::llvm::Value;

/// One call of an intrinsic or of inline assembly, with its arguments lowered.
pub struct Invocation<'a> {
    /// The intrinsic's full name, such as `llvm.smax.v4i32`.
    pub name: &'a str,
    pub call: Value,
    /// The scalars of each argument; none for metadata.
    pub args: Vec<Scalars>,
    pub result: Rc<Shape>,
}

impl Invocation<'_> {
    /// An argument that is not a vector.
    pub fn scalar(&self, index: usize) -> Bits {
        self.args[index][0]
    }

    /// An argument that LLVM requires to be a literal.
    pub fn immediate(&self, index: u32) -> u64 {
        self.call
            .operand(index)
            .literal()
            .map_or(0, |bits| bits.low_u64())
    }

    /// The format of the first argument that is a float, or else of the result.
    fn format(&self) -> Lowered<FloatFormat> {
        let mut values = self.call.arguments().chain([self.call]);
        let format = values.find_map(|value| value.ty().float_format());
        format.map_or_else(|| unsupported("intrinsic", self.name), Ok)
    }
}

#[derive(Clone, Copy)]
enum Expansion {
    /// Has no effect and no result that matters.
    Nothing,
    /// Gives its first argument.
    Identity,
    /// Gives this number.
    Number(u64),
    /// Maps one lane of each argument to one lane of the result.
    Lanewise(fn(&mut Emitter, &[Bits]) -> Bits),
    /// Like `Lanewise`, with two results, such as a sum and its overflow.
    LanewisePair(fn(&mut Emitter, &[Bits]) -> (Bits, Bits)),
    /// One float operation on each lane.
    Float(FloatOpKind),
    /// Like `Lanewise`, given the format of the floats.
    FloatLanewise(fn(&mut Emitter, FloatFormat, &[Bits]) -> Bits),
    /// Calls the C function of this name, with the suffix of the float format, for each lane.
    MathLibrary(&'static str),
    Custom(fn(&mut Emitter, &Invocation) -> Lowered<Scalars>),
}

type Table = &'static [(&'static str, Expansion)];

const TABLES: [Table; 7] = [
    memory::TABLE,
    integer::TABLE,
    float::TABLE,
    misc::TABLE,
    vector::TABLE,
    library::TABLE,
    fixed_point::TABLE,
];

/// `llvm.memcpy.p0.p0.i64` gives `memcpy`. The engine has one rounding mode and no float
/// exceptions, so a constrained operation goes by the name of the plain one.
fn base_name(name: &str) -> &str {
    let is_type = |suffix: &str| {
        let rest = suffix.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
        let prefix = &suffix[..suffix.len() - rest.len()];
        matches!(prefix, "i" | "f" | "bf" | "p" | "v" | "nxv" | "ppcf")
            && rest.starts_with(|digit: char| digit.is_ascii_digit())
    };
    let mut name = name.strip_prefix("llvm.").unwrap_or(name);
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, suffix)| is_type(suffix)) {
        name = rest;
    }
    name.strip_prefix("experimental.constrained.")
        .unwrap_or(name)
}

fn look_up(name: &str) -> Option<Expansion> {
    let base = base_name(name);
    let entry = TABLES.into_iter().flatten().find(|(name, _)| *name == base);
    entry.map(|&(_, expansion)| expansion)
}

pub fn expand(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    if call.name.starts_with("llvm.x86.") {
        return x86::intrinsic(emit, call);
    }
    // Only for the intrinsics that LLVM knows has the verifier checked the signature.
    let is_known = call.call.callee().is_some_and(Value::is_known_intrinsic);
    let Some(expansion) = look_up(call.name).filter(|_| is_known) else {
        return unsupported("intrinsic", call.name);
    };
    let count = call.result.scalars.len();
    Ok(match expansion {
        Expansion::Nothing => call.result.widths().map(|width| emit.zero(width)).collect(),
        Expansion::Identity => call.args[0].clone(),
        Expansion::Number(number) => call
            .result
            .widths()
            .map(|width| emit.word(width, number))
            .collect(),
        Expansion::Lanewise(operation) => emit.each_lane(count, &call.args, operation),
        Expansion::LanewisePair(operation) => {
            let (mut first, second): (Scalars, Scalars) = (0..count / 2)
                .map(|lane| operation(emit, &lane_of(&call.args, lane)))
                .unzip();
            first.extend(second);
            first
        }
        Expansion::Float(kind) => {
            let format = call.format()?;
            emit.each_lane(count, &call.args, |emit, lane| {
                emit.float(format, kind, lane)
            })
        }
        Expansion::FloatLanewise(operation) => {
            let format = call.format()?;
            emit.each_lane(count, &call.args, |emit, lane| {
                operation(emit, format, lane)
            })
        }
        Expansion::MathLibrary(name) => library::call_for_each_lane(emit, name, call)?,
        Expansion::Custom(expand) => expand(emit, call)?,
    })
}
