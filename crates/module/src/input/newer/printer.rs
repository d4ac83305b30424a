//! Finds an LLVM that can read newer bitcode, and has it print the module.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::error::{FileProblem, first_line};
use crate::llvm::{self, ResourceLimits};

/// `library` is the shared LLVM library of the compiler that wrote the bitcode, if that is known.
pub fn print(bitcode: &[u8], version: u32, library: Option<&Path>) -> Result<Vec<u8>, FileProblem> {
    let failed = |error: io::Error| FileProblem::Unreadable(error.to_string());
    if let Some(library) = library
        && let Some(text) = print_with_library(bitcode, library).map_err(failed)?
    {
        return Ok(text);
    }
    if let Some(tool) = disassembler(version) {
        return print_with_tool(bitcode, &tool).map_err(failed)?;
    }
    for library in libraries(version) {
        if let Some(text) = print_with_library(bitcode, &library).map_err(failed)? {
            return Ok(text);
        }
    }
    Err(FileProblem::NoPrinter(version))
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn disassembler(version: u32) -> Option<PathBuf> {
    let directories = search_path();
    let named = |name: String| {
        let paths = directories.iter().map(move |it| it.join(&name));
        paths.filter(|path| path.is_file())
    };
    let is_new_enough = |tool: &PathBuf| major_version(tool) >= Some(version);
    (named(format!("llvm-dis-{version}")).next())
        .or_else(|| named("llvm-dis".into()).find(is_new_enough))
        .or_else(|| (1..=8).find_map(|later| named(format!("llvm-dis-{}", version + later)).next()))
}

fn major_version(tool: &Path) -> Option<u32> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, version) = text.split_once("LLVM version ")?;
    version.split('.').next()?.parse().ok()
}

/// A distribution's clang comes with the library even where it comes without `llvm-dis`.
fn libraries(version: u32) -> impl Iterator<Item = PathBuf> {
    let name = PathBuf::from(format!("libLLVM.so.{version}.1"));
    let beside = search_path().into_iter().map(|it| it.join("../lib"));
    let beside = Vec::from_iter(beside.map(|it| it.join(&name)).filter(|it| it.is_file()));
    beside.into_iter().chain([name])
}

fn file_in_memory() -> io::Result<File> {
    Ok(File::from(memfd_create("module", MemfdFlags::CLOEXEC)?))
}

fn print_with_tool(bitcode: &[u8], tool: &Path) -> io::Result<Result<Vec<u8>, FileProblem>> {
    let mut input = file_in_memory()?;
    input.write_all(bitcode)?;
    input.rewind()?;
    let mut command = Command::new(tool);
    let output = command.stdin(input).stderr(Stdio::piped()).output()?;
    let complaint = first_line(&String::from_utf8_lossy(&output.stderr));
    Ok(match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(_) => Err(FileProblem::Corrupt(complaint)),
        None => Err(FileProblem::CrashesLlvm),
    })
}

/// Gives `None` if the library is absent or does not read the bitcode.
fn print_with_library(bitcode: &[u8], library: &Path) -> io::Result<Option<Vec<u8>>> {
    let size = bitcode.len() as u64;
    let limits = ResourceLimits {
        cpu_seconds: 10 + size / 50_000,
        bytes: (2 << 30) + 512 * size,
    };
    let mut output = file_in_memory()?;
    let print = || llvm::print_with(library, bitcode, &mut output).is_some();
    if llvm::succeeds_in_child(limits, print) != Some(true) {
        return Ok(None);
    }
    let mut text = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut text)?;
    Ok(Some(text))
}
