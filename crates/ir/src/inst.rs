//! The instruction set.

use std::borrow::Cow;

use klee_basic::{BinaryOp, BitVec, CompareOp, FloatOp, UnaryOp, Width};
use serde::{Deserialize, Serialize};

use super::{ConstId, EdgeId, FunctionId, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Reg(Reg),
    Const(ConstId),
}

/// One instruction. All operands are read before any result is written, so `dst` may be one of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inst {
    Move {
        dst: Reg,
        src: Operand,
    },
    /// Division checks its divisor. A shift by `width` or more is an overshift: a fault in
    /// unoptimised code, poison elsewhere.
    Binary {
        op: BinaryOp,
        flags: WrapFlags,
        width: Width,
        dst: Reg,
        lhs: Operand,
        rhs: Operand,
    },
    Unary {
        op: UnaryOp,
        width: Width,
        dst: Reg,
        src: Operand,
    },
    /// Gives one bit; `width` is that of the operands.
    Compare {
        op: CompareOp,
        width: Width,
        dst: Reg,
        lhs: Operand,
        rhs: Operand,
    },
    /// Truncates, or extends by `signed`.
    Resize {
        signed: bool,
        from: Width,
        to: Width,
        dst: Reg,
        src: Operand,
    },
    /// Takes `to` bits of `src` from bit `offset` up.
    Extract {
        from: Width,
        offset: Width,
        to: Width,
        dst: Reg,
        src: Operand,
    },
    /// Joins the parts, least significant first.
    Concat {
        dst: Reg,
        parts: Box<[(Operand, Width)]>,
    },
    /// Chooses one of two values, and never forks. Poison in the side not chosen does not reach the
    /// result.
    Select {
        width: Width,
        dst: Reg,
        condition: Operand,
        on_true: Operand,
        on_false: Operand,
    },
    /// Copies `src` without its poison and its uninitialised marks.
    Freeze {
        dst: Reg,
        src: Operand,
    },
    /// Copies `src`, unless the one-bit `valid` is 0: that is a `hazard`, a fault in unoptimised
    /// code and poison elsewhere.
    Guard {
        hazard: Hazard,
        width: Width,
        dst: Reg,
        src: Operand,
        valid: Operand,
    },
    /// A `hazard` where the instruction stands, unless the one-bit `valid` is 1.
    Check {
        hazard: Hazard,
        valid: Operand,
    },
    Float {
        op: FloatOp,
        dst: Reg,
        args: Box<[Operand]>,
    },

    /// A stack object of `size` times `count` bytes. `count` is as wide as a pointer.
    Alloca {
        dst: Reg,
        size: u64,
        count: Operand,
        align: u32,
        /// Whether it takes native stack beyond the [frame](super::Body::frame_size).
        is_dynamic: bool,
    },
    /// Gives a mark; [`Inst::StackRestore`] releases the objects allocated after it.
    StackSave {
        dst: Reg,
    },
    StackRestore {
        mark: Operand,
    },
    /// `llvm.lifetime.start` or `end` on the stack object that `pointer` points to.
    Lifetime {
        starts: bool,
        pointer: Operand,
    },
    /// `base + index * scale + offset`, wrapping, with the origin of `base`.
    Address {
        dst: Reg,
        base: Operand,
        index: Option<ScaledIndex>,
        offset: i64,
    },
    /// Turns a pointer into a thread-local global into one into the running thread's copy.
    ThreadLocal {
        dst: Reg,
        pointer: Operand,
    },
    /// Reads `width` bits, rounded up to whole bytes, at `pointer + offset`.
    Load {
        width: Width,
        align: u32,
        dst: Reg,
        pointer: Operand,
        offset: i32,
    },
    /// Writes `width` bits, zero-extended to whole bytes, at `pointer + offset`.
    Store {
        width: Width,
        src: Operand,
        pointer: Operand,
        offset: i32,
    },
    /// `length` is as wide as a pointer.
    Copy {
        may_overlap: bool,
        to: Operand,
        from: Operand,
        length: Operand,
    },
    Fill {
        to: Operand,
        byte: Operand,
        length: Operand,
    },
    /// The loads and stores that follow for the same site are one atomic access.
    Atomic,
    /// What follows for the same site does not do quite what it does natively.
    Caveat(Box<Caveat>),
    /// Initialises the `va_list` at `list`. `va_arg`, `va_copy` and `va_end` lower to plain code.
    VaStart {
        list: Operand,
    },

    Jump {
        edge: EdgeId,
    },
    Branch {
        condition: Operand,
        on_true: EdgeId,
        on_false: EdgeId,
    },
    Switch(Box<Switch>),
    Call(Box<Call>),
    /// `noundef` says that returning poison is a fault.
    Return {
        values: Box<[(Operand, Width)]>,
        noundef: bool,
    },
    /// First instruction at the target of an unwind edge.
    LandingPad(Box<LandingPad>),
    Resume {
        exception: Operand,
        selector: Operand,
    },
    /// Ends the path.
    Trap(Trap),
}

/// The promises of an LLVM arithmetic instruction; breaking one gives poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrapFlags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Hazard {
    Overshift,
    VectorRead,
    VectorWrite,
    /// An index past an array that is a member or a row.
    ArrayIndex,
    /// A vector access at an address without the alignment that it states.
    VectorAlignment,
    /// A float that its integer type cannot hold.
    FloatCast,
    /// Counting the leading or trailing zeros of 0.
    ZeroCount,
}

/// An index of `width` bits, at most a pointer's, that is sign-extended and then scaled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScaledIndex {
    pub value: Operand,
    pub width: Width,
    pub scale: i64,
}

/// A `switch`, or an `indirectbr` over block addresses. Cases with one destination share an edge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Switch {
    pub value: Operand,
    pub width: Width,
    /// The cases, in ascending unsigned order.
    pub cases: Box<[(BitVec, EdgeId)]>,
    pub default: EdgeId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    /// One for each scalar of each argument.
    pub args: Box<[Argument]>,
    /// One for each scalar of the result.
    pub results: Box<[(Reg, Scalar)]>,
    /// False if no instruction reads the result.
    pub is_result_used: bool,
    /// How many of `args` the prototype at the call names, if it is variadic.
    pub fixed_args: Option<u32>,
    /// The edge that is taken on return, after `results` are written.
    pub next: EdgeId,
    /// The edge that is taken when an exception unwinds into an `invoke`.
    pub unwind: Option<EdgeId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Callee {
    Direct(FunctionId),
    Pointer(Operand),
}

/// What the calling convention needs to know of one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scalar {
    pub width: Width,
    pub class: ScalarClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScalarClass {
    Integer,
    Pointer,
    /// A float of any format; the width tells x87 from the others.
    Float,
    /// Lane `index` of a vector of `count` lanes, which are passed side by side.
    Lane {
        index: u16,
        count: u16,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub value: Operand,
    pub scalar: Scalar,
    /// Whether a narrow integer is widened with its sign.
    pub sign_extend: bool,
    /// Whether passing poison is a fault.
    pub noundef: bool,
    /// Set if `value` points to bytes that are passed by value. A defined callee copies its own
    /// named `byval` parameters, so only variadic and native calls need this.
    pub by_value: Option<Layout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LandingPad {
    pub exception: Reg,
    /// The register for the 32-bit number of the clause that matched.
    pub selector: Reg,
    pub is_cleanup: bool,
    pub clauses: Box<[Clause]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Clause {
    /// `type_info` is null for `catch (...)`. `selector` is what `llvm.eh.typeid.for` gives for it.
    Catch { type_info: ConstId, selector: i32 },
    /// An exception specification: the types that may pass.
    Filter(Box<[ConstId]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trap {
    Unreachable,
    /// `llvm.trap` and its kin.
    Abort,
    /// An `indirectbr` to none of its labels.
    IllegalLabel,
    /// `llvm.assume` of a condition that does not hold.
    FalseAssumption,
    /// What the engine cannot run, as a message that names it.
    Unsupported(Box<str>),
}

/// A way in which the lowered program differs from the native one, which the verdict must mention.
/// Each text names what is concerned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caveat {
    /// The code reads one of the values that it could read natively.
    Fixed(Cow<'static, str>),
    /// Some code is missing, but what does run is exact.
    LeftOut(String),
    /// The code may compute what the native program never does.
    Approximated(String),
}
