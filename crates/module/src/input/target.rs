//! Which targets can run, and under which data layout.

use crate::Messages;
use crate::error::FileProblem;
use crate::llvm::{self, Module};

pub const I128_ALIGNMENT: &str = "-i128:128";
pub const FIRST_TO_ALIGN_I128: u32 = 18;
const X86_64_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
const I386_LAYOUT: &str =
    "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128";

/// The targets that have a build of the runtime libraries, and a known layout of variadic arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Architecture {
    X86_64,
    I386,
    /// 32-bit ARM or RISC-V. This and the next two have the small C library of their width.
    Embedded32,
    /// AArch64 without an operating system.
    AArch64,
    /// 64-bit RISC-V without an operating system.
    RiscV64,
    Other,
}

impl Architecture {
    pub(crate) fn of(module: &Module) -> Self {
        Self::of_triple(&module.triple(), module.data_layout().pointer_width())
    }

    pub fn of_triple(triple: &str, pointer_width: u32) -> Self {
        let processor = triple.split('-').next().unwrap_or_default();
        let is_bare = triple
            .split('-')
            .skip(1)
            .all(|part| matches!(part, "none" | "unknown" | "elf") || part.starts_with("eabi"));
        let is_arm = processor.starts_with("arm") || processor.starts_with("thumb");
        match (processor, pointer_width) {
            (_, 32) if (is_arm || processor == "riscv32") && !triple.contains("apple") => {
                Self::Embedded32
            }
            ("aarch64", 64) if is_bare => Self::AArch64,
            ("riscv64", 64) if is_bare => Self::RiscV64,
            ("" | "x86_64" | "amd64", 64) => Self::X86_64,
            ("" | "i386" | "i486" | "i586" | "i686", 32) => Self::I386,
            _ => Self::Other,
        }
    }

    pub fn is_embedded(self) -> bool {
        matches!(self, Self::Embedded32 | Self::AArch64 | Self::RiscV64)
    }
}

/// Gives a module that states no layout that of Linux, and one from an older LLVM its own back: the
/// reader raises the alignment of `i128` on x86, which would move the fields of structs.
pub fn fix_layout(module: &Module, aligns_i128: bool) {
    let (layout, triple) = (module.layout_text(), module.triple());
    if layout.is_empty() && (triple.is_empty() || triple.starts_with("x86_64")) {
        module.set_layout_text(X86_64_LAYOUT);
    } else if layout.is_empty() && triple.contains("86-") {
        module.set_layout_text(I386_LAYOUT);
    } else if !aligns_i128 && (triple.starts_with("x86_64") || triple.contains("86-")) {
        module.set_layout_text(&layout.replace(I128_ALIGNMENT, ""));
    }
}

pub fn check(module: &Module, messages: &mut Messages) -> Result<(), FileProblem> {
    let (layout, triple, host) = (module.data_layout(), module.triple(), llvm::host_triple());
    let refusal = match layout.pointer_width() {
        _ if layout.is_big_endian() => Some("is big-endian".to_owned()),
        32 | 64 => None,
        width => Some(format!("has {width}-bit pointers")),
    };
    if let Some(reason) = refusal {
        return Err(FileProblem::Target { triple, reason });
    }
    // The host's processor runs i386 code too, so there only the system has to agree.
    let skipped = usize::from(Architecture::of(module) == Architecture::I386);
    let system = |triple| without_vendor(triple).skip(skipped);
    let is_known = triple.is_empty() || Architecture::of(module).is_embedded();
    if !is_known && !system(&triple).eq(system(&host)) {
        let warning =
            format!("Module and host target triples do not match: '{triple}' != '{host}'");
        messages.warnings.push(warning);
    }
    Ok(())
}

fn without_vendor(triple: &str) -> impl Iterator<Item = &str> {
    triple
        .split('-')
        .filter(|part| !matches!(*part, "pc" | "unknown"))
}
