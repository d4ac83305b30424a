//! Arithmetic on words as x86-64 code, for this crate's compiler and for that of the engine's fast tier.
//!
//! Invariant: operands and results are zero-extended to 64 bits.

// dynasm converts the number of each register that is chosen at run time, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::Assembler;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use klee_basic::{BinaryOp, CompareOp, FloatFormat, FloatOp, FloatOpKind, Width};

/// The numbers of the host's registers.
pub const RAX: u8 = 0;
pub const RCX: u8 = 1;

macro_rules! asm {
    ($words:expr; $($code:tt)*) => {{
        let assembler = $words.assembler();
        dynasmrt::dynasm!(assembler; .arch x64; $($code)*)
    }};
}

/// Whether [`Words::float`] takes the operation.
pub fn has_float_code(op: FloatOp) -> bool {
    use FloatFormat::{Double, Single};
    use FloatOpKind::{Add, Compare, Convert, Div, FromInt, Mul, Sub, ToInt};
    matches!(op.format, Single | Double)
        && match op.kind {
            Add | Sub | Mul | Div | Compare(_) => true,
            Convert(to) => matches!((op.format, to), (Single, Double) | (Double, Single)),
            ToInt { signed, width } => signed && matches!(width, 32 | 64),
            FromInt { signed, width } => width < 64 || signed && width == 64,
            _ => false,
        }
}

pub trait Words {
    fn assembler(&mut self) -> &mut Assembler;

    /// Gives a label that leaves the running instruction to other code.
    fn exit(&mut self) -> DynamicLabel;

    fn load_word(&mut self, host: u8, word: u64) {
        match u32::try_from(word) {
            Ok(word) => asm!(self; mov Rd(host), word as i32),
            Err(_) => asm!(self; mov Rq(host), QWORD word as i64),
        }
    }

    /// Clears the bits of `rax` from `width` up.
    fn truncate(&mut self, width: Width) {
        match width {
            64.. => {}
            32 => asm!(self; mov eax, eax),
            ..32 => asm!(self; and eax, klee_basic::word::mask(width) as i32),
            _ => asm!(self; shl rax, 64 - width as i8; shr rax, 64 - width as i8),
        }
    }

    /// Extends the sign of a value of `width` bits through the host's register.
    fn extend_sign(&mut self, host: u8, width: Width) {
        match width {
            64.. => {}
            32 => asm!(self; movsxd Rq(host), Rd(host)),
            16 => asm!(self; movsx Rq(host), Rw(host)),
            _ => asm!(self; shl Rq(host), 64 - width as i8; sar Rq(host), 64 - width as i8),
        }
    }

    /// Combines `rax` with `rcx`, and may change `rcx` and `rdx`. It takes the exit where the result
    /// could be a fault, which with `is_checked` includes a signed overflow at 32 or 64 bits.
    fn binary(&mut self, op: BinaryOp, width: Width, is_checked: bool) {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        match (op, width) {
            (And, _) => return asm!(self; and rax, rcx),
            (Or, _) => return asm!(self; or rax, rcx),
            (Xor, _) => return asm!(self; xor rax, rcx),
            (Add, 32) => asm!(self; add eax, ecx),
            (Sub, 32) => asm!(self; sub eax, ecx),
            (Mul, 32) => asm!(self; imul eax, ecx),
            (Add, _) => asm!(self; add rax, rcx),
            (Sub, _) => asm!(self; sub rax, rcx),
            (Mul, _) => asm!(self; imul rax, rcx),
            (Shl | LShr | AShr, _) => {
                let exit = self.exit();
                asm!(self; cmp rcx, width as i32; jae =>exit);
                match op {
                    Shl => asm!(self; shl rax, cl),
                    LShr => return asm!(self; shr rax, cl),
                    _ => {
                        self.extend_sign(RAX, width);
                        asm!(self; sar rax, cl);
                    }
                }
            }
            (UDiv | URem, _) => {
                let exit = self.exit();
                asm!(self; test rcx, rcx; jz =>exit; xor edx, edx; div rcx);
            }
            (SDiv | SRem, _) => {
                let exit = self.exit();
                self.extend_sign(RAX, width);
                self.extend_sign(RCX, width);
                // Only the divisors 0 and -1 can make the host trap.
                asm!(self; lea rdx, [rcx + 1]; cmp rdx, 1; jbe =>exit; cqo; idiv rcx);
            }
        }
        match (op, width) {
            (Add | Sub | Mul, 32 | 64) if is_checked => {
                let exit = self.exit();
                asm!(self; jo =>exit);
            }
            (Add | Sub | Mul, 32) => {}
            (URem | SRem, _) => {
                asm!(self; mov rax, rdx);
                self.truncate(width);
            }
            _ => self.truncate(width),
        }
    }

    /// Gives `rax` the outcome of comparing it with `rcx`.
    fn compare(&mut self, op: CompareOp, width: Width) {
        use CompareOp::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        if width == 32 {
            asm!(self; cmp eax, ecx);
        } else {
            if matches!(op, Slt | Sle | Sgt | Sge) {
                self.extend_sign(RAX, width);
                self.extend_sign(RCX, width);
            }
            asm!(self; cmp rax, rcx);
        }
        match op {
            Eq => asm!(self; sete al),
            Ne => asm!(self; setne al),
            Ult => asm!(self; setb al),
            Ule => asm!(self; setbe al),
            Ugt => asm!(self; seta al),
            Uge => asm!(self; setae al),
            Slt => asm!(self; setl al),
            Sle => asm!(self; setle al),
            Sgt => asm!(self; setg al),
            Sge => asm!(self; setge al),
        }
        asm!(self; movzx eax, al);
    }

    /// Applies the operation to `rax`, and to `rcx` if it has two operands. It takes the exit for a
    /// result that is a NaN, and may change `rcx`, `xmm0` and `xmm1`.
    fn float(&mut self, op: FloatOp) {
        use FloatOpKind::{Add, Compare, Convert, Div, FromInt, Mul, Sub, ToInt};
        match op.kind {
            FromInt { signed, width } => {
                self.extend_sign(RAX, if signed { width } else { 64 });
                asm!(self; pxor xmm0, xmm0);
            }
            _ => asm!(self; movq xmm0, rax; movq xmm1, rcx),
        }
        match (op.kind, op.format == FloatFormat::Double) {
            (Add, false) => asm!(self; addss xmm0, xmm1),
            (Add, true) => asm!(self; addsd xmm0, xmm1),
            (Sub, false) => asm!(self; subss xmm0, xmm1),
            (Sub, true) => asm!(self; subsd xmm0, xmm1),
            (Mul, false) => asm!(self; mulss xmm0, xmm1),
            (Mul, true) => asm!(self; mulsd xmm0, xmm1),
            (Div, false) => asm!(self; divss xmm0, xmm1),
            (Div, true) => asm!(self; divsd xmm0, xmm1),
            (Convert(_), false) => asm!(self; cvtss2sd xmm0, xmm0),
            (Convert(_), true) => asm!(self; cvtsd2ss xmm0, xmm0),
            (FromInt { .. }, false) => asm!(self; cvtsi2ss xmm0, rax),
            (FromInt { .. }, true) => asm!(self; cvtsi2sd xmm0, rax),
            (ToInt { width: 32, .. }, false) => return asm!(self; cvttss2si eax, xmm0),
            (ToInt { width: 32, .. }, true) => return asm!(self; cvttsd2si eax, xmm0),
            (ToInt { .. }, false) => return asm!(self; cvttss2si rax, xmm0),
            (ToInt { .. }, true) => return asm!(self; cvttsd2si rax, xmm0),
            (_, false) => asm!(self; ucomiss xmm0, xmm1),
            (_, true) => asm!(self; ucomisd xmm0, xmm1),
        }
        let Compare(holds) = op.kind else {
            let exit = self.exit();
            return match op.result_width() {
                32 => asm!(self; ucomiss xmm0, xmm0; jp =>exit; movd eax, xmm0),
                _ => asm!(self; ucomisd xmm0, xmm0; jp =>exit; movq rax, xmm0),
            };
        };
        // An unordered pair sets all three flags, so its move comes last.
        asm!(self
            ; mov eax, holds.greater.into()
            ; mov ecx, holds.less.into(); cmovb eax, ecx
            ; mov ecx, holds.equal.into(); cmove eax, ecx
            ; mov ecx, holds.unordered.into(); cmovp eax, ecx
        );
    }

    /// Jumps to the label of `rax` among the ascending cases, which it finds by halves. It may change
    /// `rcx`.
    fn search(&mut self, cases: &[(u64, DynamicLabel)], default: DynamicLabel) {
        let (lower, [(case, label), higher @ ..]) = cases.split_at(cases.len() / 2) else {
            return asm!(self; jmp =>default);
        };
        self.load_word(RCX, *case);
        asm!(self; cmp rax, rcx; je =>*label);
        if !higher.is_empty() {
            let not_higher = self.assembler().new_dynamic_label();
            asm!(self; jb =>not_higher);
            self.search(higher, default);
            asm!(self; =>not_higher);
        }
        self.search(lower, default);
    }
}
