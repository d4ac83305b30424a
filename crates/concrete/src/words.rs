//! Arithmetic on words as x86-64 code, for this crate's compiler and for that of the engine's fast tier.
//!
//! Invariant: operands and results are zero-extended to 64 bits.

// dynasm converts the number of each register that is chosen at run time, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::Assembler;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use klee_basic::{BinaryOp, CompareOp, Width};

/// The numbers of the host's registers.
pub const RAX: u8 = 0;
pub const RCX: u8 = 1;

macro_rules! asm {
    ($words:expr; $($code:tt)*) => {{
        let assembler = $words.assembler();
        dynasmrt::dynasm!(assembler; .arch x64; $($code)*)
    }};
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
}
