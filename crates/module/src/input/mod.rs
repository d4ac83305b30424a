//! Turns files into modules.
//!
//! Invariant: bytes from the user reach LLVM in this process only after a child has survived them.

mod archive;
mod bitcode;
mod newer;
mod target;

pub use archive::{InputFile, Member};
pub use target::{Architecture, I128_ALIGNMENT};

use std::path::Path;

use crate::error::{FileProblem, LoadError, first_line};
use crate::llvm::{self, Context, Module, ResourceLimits};
use crate::merge::merge;
use crate::{LoadConfig, Messages};

/// The context in which to load these files, which are named if that ends in a crash.
pub fn context_for(files: &[&Path]) -> Context {
    let names = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
    let error = FileProblem::CrashesLater.in_file(&names.join(" or "));
    Context::new(&error.to_string())
}

/// Reads the program under test. Every member of an archive is part of it.
pub fn read_program<'c>(
    context: &'c Context,
    config: &LoadConfig,
    messages: &mut Messages,
) -> Result<Module<'c>, LoadError> {
    let file = InputFile::open(&config.input)?;
    // A module that was made for this run consists of parts that have been checked.
    let read = |member| match config.made_for {
        Some(_) => read_compiled(context, member, None),
        None => read_untrusted(context, member, !config.disable_verify),
    };
    let members = file.members()?;
    let mut modules = (members.iter().map(read)).collect::<Result<Vec<_>, _>>()?;
    let module = match modules.len() {
        0 => return Err(FileProblem::Archive("it has no members".to_owned()).in_file(&file.name)),
        1 => modules.remove(0),
        _ => merge(context, modules)?,
    };
    target::check(&module, messages).map_err(|problem| problem.in_file(&file.name))?;
    Ok(module)
}

/// Reads a part of the engine's own runtime, leaving function bodies for later.
pub fn read_trusted<'c>(context: &'c Context, member: &Member) -> Result<Module<'c>, LoadError> {
    match member.format() {
        Ok(format @ Format::Bitcode { .. }) if format.newer_version().is_none() => (context
            .parse_bitcode_lazily(member.bytes, &member.name))
        .map_err(|reason| FileProblem::Corrupt(first_line(&reason)).in_file(&member.name)),
        _ => read_compiled(context, member, None),
    }
}

/// Reads all of what a compiler has made. `llvm_library` is that compiler's own LLVM, if it is known.
pub fn read_compiled<'c>(
    context: &'c Context,
    member: &Member,
    llvm_library: Option<&Path>,
) -> Result<Module<'c>, LoadError> {
    let read = || {
        let format = member.format()?;
        let printed = print_if_newer(member, format, llvm_library)?;
        parse(context, member, format, printed.as_deref())
    };
    read().map_err(|problem| problem.in_file(&member.name))
}

/// The text of bitcode that our own LLVM cannot read.
fn print_if_newer(
    member: &Member,
    format: Format,
    llvm_library: Option<&Path>,
) -> Result<Option<Vec<u8>>, FileProblem> {
    let print = |version| newer::print(member.bytes, version, llvm_library);
    format.newer_version().map(print).transpose()
}

pub fn read_untrusted<'c>(
    context: &'c Context,
    member: &Member,
    verify: bool,
) -> Result<Module<'c>, LoadError> {
    let read = || {
        let format = member.format()?;
        let printed = print_if_newer(member, format, None)?;
        let parse = || parse(context, member, format, printed.as_deref());
        // The limits are many times what a sound module of this size needs.
        let size = member.bytes.len() as u64;
        let limits = ResourceLimits {
            cpu_seconds: 5 + size / 100_000,
            bytes: (512 << 20) + 256 * size,
        };
        let is_valid = llvm::succeeds_in_child(limits, || {
            let module = std::mem::ManuallyDrop::new(parse());
            (module.as_ref()).is_ok_and(|module| !verify || module.verify().is_ok())
        });
        let is_valid = is_valid.ok_or(FileProblem::CrashesLlvm)?;
        let module = parse()?;
        if verify
            && !is_valid
            && let Err(flaw) = module.verify()
        {
            // As in LLVM's own tools, bad debug information alone does not stop the run.
            module.strip_debug_info();
            (module.verify()).map_err(|reason| FileProblem::Invalid(first_line(&reason)))?;
            context.warn(format!(
                "ignoring the invalid debug information of {}: {}",
                member.name,
                first_line(&flaw)
            ));
        }
        Ok(module)
    };
    read().map_err(|problem: FileProblem| problem.in_file(&member.name))
}

#[derive(Clone, Copy)]
pub enum Format {
    Bitcode { major_version: Option<u32> },
    Text,
}

impl Format {
    /// The release of LLVM that wrote the bitcode, if it is later than ours.
    fn newer_version(self) -> Option<u32> {
        match self {
            Self::Bitcode { major_version } => major_version.filter(|it| *it > llvm::VERSION),
            Self::Text => None,
        }
    }
}

impl Member<'_> {
    /// Tells the format from the member's first bytes and its outer frame, without LLVM.
    pub fn format(&self) -> Result<Format, FileProblem> {
        let bytes = self.bytes;
        if bytes.is_empty() {
            return Err(FileProblem::Empty);
        }
        if bytes.starts_with(b"\x7FELF") {
            return Err(FileProblem::NativeCode);
        }
        if !bitcode::is_bitcode(bytes) {
            return match bytes.contains(&0) {
                true => Err(FileProblem::Unrecognised),
                false => Ok(Format::Text),
            };
        }
        let version = bitcode::producer_version(bytes).unwrap_or_default();
        let major_version = bitcode::major_version(&version);
        if bitcode::is_truncated(bytes) {
            return Err(FileProblem::Truncated);
        }
        Ok(Format::Bitcode { major_version })
    }
}

fn parse<'c>(
    context: &'c Context,
    member: &Member,
    format: Format,
    printed: Option<&[u8]>,
) -> Result<Module<'c>, FileProblem> {
    if let Some((text, version)) = printed.zip(format.newer_version()) {
        let module = newer::parse(context, text, &member.name);
        return module.map_err(|reason| newer::refusal(version, &reason));
    }
    let (module, aligns_i128) = match format {
        Format::Bitcode { major_version } => {
            let module = (context.parse_bitcode(member.bytes, &member.name))
                .map_err(|reason| FileProblem::Corrupt(first_line(&reason)))?;
            (
                module,
                major_version.is_none_or(|major| major >= target::FIRST_TO_ALIGN_I128),
            )
        }
        Format::Text => {
            let text = String::from_utf8_lossy(member.bytes);
            let module = newer::parse(context, member.bytes, &member.name)
                .map_err(|reason| explain_bad_text(&member.name, &text, &reason))?;
            let layout = text
                .lines()
                .find(|line| line.starts_with("target datalayout"));
            (
                module,
                layout.is_none_or(|line| line.contains(I128_ALIGNMENT)),
            )
        }
    };
    target::fix_layout(&module, aligns_i128);
    Ok(module)
}

fn explain_bad_text(name: &str, text: &str, reason: &str) -> FileProblem {
    let starts_a_line = |starts: &[&str]| {
        (text.lines()).any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    if has_suffix(&[".ll"]) || starts_a_line(&["define ", "declare ", "target ", "; ModuleID"]) {
        let word = newer::word_at_error(reason).map(|word| format!(", at `{word}`"));
        FileProblem::Syntax(first_line(reason) + &word.unwrap_or_default())
    } else if has_suffix(&[".c", ".cc", ".cpp", ".cxx", ".h", ".i"])
        || starts_a_line(&["#include", "int main"])
    {
        FileProblem::SourceCode
    } else {
        FileProblem::Unrecognised
    }
}
