//! Tells which machine a build's command compiles for.
//!
//! Invariant: the build's compiler is never run. Its flags, its name and the object that it left
//! are the evidence.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use klee_support::programs::on_search_path;
use object::elf::{ELFMAG, EM_386, EM_X86_64};

/// The last part of the name of a compiler that may have a target in front.
const DRIVERS: [&str; 6] = ["gcc", "g++", "cc", "c++", "clang", "clang++"];
/// Targets that are one word, as in `avr-gcc`.
const SHORT_TARGETS: [&str; 8] = [
    "avr", "msp430", "xc8", "xc16", "xc32", "mingw32", "bpf", "psp",
];
/// Compilers whose names have no target, and that never compile for Linux on x86.
const CROSS_COMPILERS: [&str; 13] = [
    "emcc",
    "em++",
    "armcc",
    "armclang",
    "tiarmclang",
    "iccarm",
    "iccavr",
    "iccriscv",
    "sdcc",
    "cl",
    "cl.exe",
    "clang-cl",
    "cl6x",
];
/// Systems on x86 whose types or headers are not those of Linux.
const OTHER_SYSTEMS: [&str; 11] = [
    "mingw", "windows", "cygwin", "darwin", "apple", "bsd", "android", "x32", "solaris", "uefi",
    "fuchsia",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Machine {
    Host,
    I386,
    /// Another machine, with the evidence for that.
    Other(String),
}

impl Machine {
    pub fn of(words: &[OsString], target: Option<&str>, output: Option<&Path>) -> Self {
        // Launchers such as ccache stand before the compiler.
        let mut tools = (words.iter().map(Path::new))
            .take_while(|word| !word.as_os_str().as_encoded_bytes().starts_with(b"-"));
        let stated = match target {
            Some(target) => Some(Self::of_target(target)),
            None => tools.find_map(|tool| Self::of_name(tool).or_else(|| Self::of_link(tool))),
        };
        match stated {
            Some(Self::Host) | None => output.and_then(Self::of_object).unwrap_or(Self::Host),
            Some(other) => other,
        }
    }

    fn of_target(target: &str) -> Self {
        let is_other_system = OTHER_SYSTEMS.iter().any(|system| target.contains(system));
        match target.split('-').next() {
            Some("x86_64" | "amd64") if !is_other_system => Self::Host,
            Some("i386" | "i486" | "i586" | "i686" | "x86") if !is_other_system => Self::I386,
            _ => Self::Other(target.to_owned()),
        }
    }

    fn of_name(tool: &Path) -> Option<Self> {
        let name = tool.file_name()?.to_str()?;
        if CROSS_COMPILERS.contains(&name) {
            return Some(Self::Other(name.to_owned()));
        }
        let parts: Vec<_> = name.trim_end_matches(".exe").split('-').collect();
        match parts[..parts.iter().rposition(|part| DRIVERS.contains(part))?] {
            [] => None,
            // A wrapper, such as `musl-gcc` or `afl-clang-fast`.
            [word] if !SHORT_TARGETS.contains(&word) => None,
            ref target => Some(Self::of_target(&target.join("-"))),
        }
    }

    /// The machine of the tool that `tool` links to. `cc` is often a link to a compiler with a
    /// longer name.
    fn of_link(tool: &Path) -> Option<Self> {
        let path = match tool.is_absolute() {
            true => tool.to_owned(),
            false => on_search_path(tool.to_str()?)?,
        };
        Self::of_name(&path.canonicalize().ok()?)
    }

    fn of_object(path: &Path) -> Option<Self> {
        let mut header = [0; 20];
        let mut file = path.is_file().then(|| File::open(path).ok())??;
        file.read_exact(&mut header).ok()?;
        let machine = u16::from_le_bytes([header[18], header[19]]);
        header.starts_with(&ELFMAG).then(|| match machine {
            EM_X86_64 => Self::Host,
            EM_386 => Self::I386,
            _ => Self::Other(format!("as {} shows", path.display())),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_comes_from_the_flag_or_the_name() {
        let other = |name: &str| Machine::Other(name.into());
        let cases = [
            ("gcc-12 -c", None, Machine::Host),
            ("afl-clang-fast -c", None, Machine::Host),
            ("x86_64-conda-linux-gnu-cc -c", None, Machine::Host),
            ("i686-linux-gnu-g++-12 -c", None, Machine::I386),
            (
                "ccache /x/arm-none-eabi-gcc -c",
                None,
                other("arm-none-eabi"),
            ),
            (
                "x86_64-w64-mingw32-gcc-posix",
                None,
                other("x86_64-w64-mingw32"),
            ),
            ("avr-gcc -c", None, other("avr")),
            ("emcc -c", None, other("emcc")),
            (
                "clang -c",
                Some("aarch64-linux-gnu"),
                other("aarch64-linux-gnu"),
            ),
            (
                "clang -c",
                Some("x86_64-linux-gnux32"),
                other("x86_64-linux-gnux32"),
            ),
        ];
        for (line, target, expected) in cases {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(Machine::of(&words, target, None), expected, "{line}");
        }
    }
}
