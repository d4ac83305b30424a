//! Expands the `llvm.x86.*` intrinsics. Each is declared once, without its instruction set and its
//! vector size, so that one row serves its MMX, SSE and AVX forms.

mod float;
mod integer;
mod rearrange;
mod scalar;
mod strings;

use klee_basic::Width;
use smallvec::SmallVec;

use crate::llvm::{TypeKind, Value};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::intrinsics::Invocation;
use crate::lower::{Lowered, unsupported};

/// AVX widens most instructions by repeating them on each block of this many bits.
const BLOCK_WIDTH: Width = 128;

const INSTRUCTION_SETS: [&str; 10] = [
    "mmx", "sse", "sse2", "sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "bmi",
];

/// The arguments of a call, or of one block of it, as lanes.
struct Operands<'a> {
    /// The name without its prefixes, such as `pmadd.wd`.
    name: &'a str,
    args: SmallVec<[&'a [Bits]; 5]>,
    /// The last argument, if it is a literal.
    immediate: u64,
    block: usize,
    /// The width of all the result's lanes together.
    result_width: Width,
}

#[derive(Clone, Copy)]
enum Expansion {
    Nothing,
    /// Maps one lane of each argument to one lane of the result.
    Lanewise(fn(&mut Emitter, &[Bits]) -> Bits),
    /// Maps one block of each vector to one block of the result.
    Blockwise(fn(&mut Emitter, &Operands) -> Scalars),
    /// Sees the vectors whole.
    Whole(fn(&mut Emitter, &Operands) -> Scalars),
    Fallible(fn(&mut Emitter, &Operands) -> Lowered<Scalars>),
}

/// The names in a row are separated by spaces. One without a suffix stands for every lane type.
type Table = &'static [(&'static str, Expansion)];

const TABLES: [Table; 5] = [
    integer::TABLE,
    rearrange::TABLE,
    strings::TABLE,
    float::TABLE,
    scalar::TABLE,
];

/// `llvm.x86.ssse3.phadd.w.128` gives `phadd.w`.
fn short_name(name: &str) -> &str {
    let name = name.trim_start_matches("llvm.x86.");
    let name = match name.split_once('.') {
        Some((set, rest)) if INSTRUCTION_SETS.contains(&set) => rest,
        _ => name,
    };
    name.trim_end_matches(".128").trim_end_matches(".256")
}

fn look_up(name: &str) -> Option<Expansion> {
    let stem = name.split('.').next()?;
    [name, stem].into_iter().find_map(|wanted| {
        let mut rows = TABLES.into_iter().flatten();
        let row = rows.find(|(names, _)| names.split(' ').any(|name| name == wanted));
        row.map(|&(_, expansion)| expansion)
    })
}

/// The MMX type has no lanes, so only the name tells how an instruction divides it.
fn mmx_lane_width(name: &str) -> Width {
    match name.split('.').nth(1).unwrap_or(name) {
        "b" | "bw" | "ub" | "punpcklbw" | "punpckhbw" | "pmovmskb" | "maskmovq" => 8,
        "w" | "sw" | "wd" | "hr" | "punpcklwd" | "punpckhwd" | "packsswb" | "packuswb" => 16,
        "d" | "dq" | "punpckldq" | "punpckhdq" | "packssdw" => 32,
        _ => 64,
    }
}

/// Expands a call of an intrinsic whose name starts with `llvm.x86.`.
pub fn intrinsic(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let name = short_name(call.name);
    // Only for the intrinsics that LLVM knows has the verifier checked the signature.
    let is_known = call.call.callee().is_some_and(Value::is_known_intrinsic);
    let Some(expansion) = look_up(name).filter(|_| is_known) else {
        return unsupported("intrinsic", call.name);
    };
    let args: Vec<_> = (call.call.arguments().zip(&call.args))
        .map(|(argument, scalars)| match argument.ty().kind() {
            TypeKind::Mmx => emit.regroup(scalars, mmx_lane_width(name)),
            _ => scalars.clone(),
        })
        .collect();
    let literal = call.call.arguments().last().and_then(Value::literal);
    let operands = Operands {
        name,
        args: args.iter().map(|lanes| &lanes[..]).collect(),
        immediate: literal.map_or(0, |bits| bits.low_u64()),
        block: 0,
        result_width: call.result.widths().sum(),
    };
    let mut result = match expansion {
        Expansion::Nothing => Scalars::new(),
        Expansion::Lanewise(operation) => emit.each_lane(args[0].len(), &args, operation),
        Expansion::Blockwise(operation) => {
            let count = total_width(&args[0]).div_ceil(BLOCK_WIDTH) as usize;
            let blocks = (0..count).map(|block| operands.block(block));
            blocks.flat_map(|block| operation(emit, &block)).collect()
        }
        Expansion::Whole(operation) => operation(emit, &operands),
        Expansion::Fallible(operation) => operation(emit, &operands)?,
    };
    if result.is_empty() || call.call.ty().kind() == TypeKind::Struct {
        return Ok(result);
    }
    // An instruction that gives less than its type holds clears the rest.
    let missing = operands.result_width - total_width(&result);
    let zero = emit.zero(result[0].width);
    if let [only] = &mut result[..] {
        *only = emit.resize(*only, only.width + missing, false);
    } else {
        result.resize(result.len() + (missing / zero.width) as usize, zero);
    }
    Ok(emit.regroup(&result, call.result.lane_width()))
}

fn total_width(lanes: &[Bits]) -> Width {
    lanes.iter().map(|lane| lane.width).sum()
}

impl Operands<'_> {
    /// An argument no wider than a block goes to every block.
    fn block(&self, block: usize) -> Self {
        let args = self.args.iter().map(|lanes| {
            let mut blocks = lanes.chunks((BLOCK_WIDTH / lanes[0].width) as usize);
            blocks.nth(block).unwrap_or(lanes)
        });
        Self {
            args: args.collect(),
            block,
            ..*self
        }
    }

    fn scalar(&self, index: usize) -> Bits {
        self.args[index][0]
    }

    /// `width` bits of the immediate, from bit `offset` up.
    fn field(&self, offset: usize, width: usize) -> usize {
        (self.immediate >> offset) as usize & ((1 << width) - 1)
    }

    /// The corresponding lanes of the first two arguments.
    fn pairs(&self) -> impl Iterator<Item = [Bits; 2]> {
        let lanes = self.args[0].iter().zip(self.args[1]);
        lanes.map(|(&lhs, &rhs)| [lhs, rhs])
    }

    /// The neighbouring lanes of the first argument, and then those of the second.
    fn neighbours(&self) -> impl Iterator<Item = [Bits; 2]> {
        let pairs = self.args[..2].iter().flat_map(|lanes| lanes.chunks(2));
        pairs.map(|pair| [pair[0], pair[1]])
    }
}
