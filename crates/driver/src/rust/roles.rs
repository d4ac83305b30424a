//! `klee` as the rustc wrapper, the linker and the C compiler of a build.
//!
//! Invariant: build scripts, procedural macros and what they depend on are built as usual, since
//! they have to run natively.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::kit::{C_COMPILER, Kit, LINKER, Purpose, RUSTC_WRAPPER, TARGET};
use super::linker;
use super::overlay::Overlay;
use crate::clang::Clang;
use crate::error::{DriverError, OrCannot, Result};
use crate::sources::sanitized_bitcode_flags;

/// Set for a build whose packages have fuzz targets.
pub(super) const FUZZING_VARIABLE: &str = "KLEE_BUILDS_FUZZ_TARGETS";
pub(super) const FUZZING_PACKAGE: &str = "libfuzzer-sys";

/// Does the job that this process was started for, if its name is that of one.
pub fn act_for_build(words: &[OsString]) -> Option<Result> {
    let (name, words) = words.split_first()?;
    let name = Path::new(name);
    let role: fn(&Kit, &[OsString]) -> Result = match name.file_name()?.to_str()? {
        RUSTC_WRAPPER => wrap_rustc,
        LINKER => linker::link,
        C_COMPILER => compile_c,
        _ => return None,
    };
    Some(Kit::read(name.parent()?).and_then(|kit| role(&kit, words)))
}

fn become_process(mut command: Command) -> Result {
    Err(command.exec()).or_cannot("run", command.get_program())
}

fn wrap_rustc(kit: &Kit, words: &[OsString]) -> Result {
    let Some((rustc, words)) = words.split_first() else {
        return Err(DriverError::Usage(format!(
            "{RUSTC_WRAPPER} is for cargo to run"
        )));
    };
    let has = |flag: &str| {
        words
            .iter()
            .any(|word| word.as_bytes().starts_with(flag.as_bytes()))
    };
    let variable = |name| env::var(name).unwrap_or_default();
    // A build script that tries the compiler out has no crate name in its environment.
    let (name, is_for_target) = (variable("CARGO_CRATE_NAME"), has("--target"));
    let mut command = Command::new(rustc);
    let stand_in = match name.as_str() {
        _ if variable("CARGO_PKG_NAME") != FUZZING_PACKAGE => None,
        "build_script_build" => Some(kit.source("nothing.rs")),
        "libfuzzer_sys" if is_for_target => Some(kit.source("libfuzzer_sys.rs")),
        _ => None,
    };
    let overlay = Overlay::of_this_build()?.filter(|_| is_for_target && !name.is_empty());
    let copied_root =
        (overlay.as_ref()).and_then(|it| words.iter().find_map(|word| it.root_for(word.as_ref())));
    command.args(
        words
            .iter()
            .map(|word| match stand_in.as_ref().or(copied_root.as_ref()) {
                Some(source) if word.as_bytes().ends_with(b".rs") => source.as_os_str(),
                _ => word,
            }),
    );
    if is_for_target && (!name.is_empty() || has("--print=cfg")) {
        let is_fuzzing = env::var_os(FUZZING_VARIABLE).is_some();
        command.arg(if is_fuzzing {
            "--cfg=fuzzing"
        } else {
            "--cfg=kani"
        });
    }
    if is_for_target && !name.is_empty() {
        if stand_in.is_some() {
            kit.add_library_flags(&mut command);
        }
        kit.add_flags(&mut command);
        // A static library holds all of std, and harnesses are looked for in a crate alone.
        let is_static = words
            .windows(2)
            .any(|it| it == ["--crate-type", "staticlib"]);
        command.args(is_static.then_some("--crate-type=rlib"));
        command.args(has("--check-cfg").then_some("--check-cfg=cfg(kani,fuzzing)"));
        let is_former = overlay.as_ref().is_some_and(|it| it.is_former);
        command.args(is_former.then_some("-Cmetadata=klee-old-version"));
        if let Some(overlay) = overlay.filter(|_| copied_root.is_some()) {
            let compiled = overlay.compile(&mut command)?;
            let printed = compiled.as_ref().unwrap_or_else(|it| &it.diagnostics);
            _ = io::stderr().write_all(printed.as_bytes());
            std::process::exit(compiled.is_err().into());
        }
        // Cargo caps the lints of all crates but the user's own.
        if !has("--cap-lints") {
            // A crate that denies warnings would fail over code that only this build sees.
            command.arg("--cap-lints=warn");
            let is_compiled = kit.compile_own_crate(&mut command)?;
            std::process::exit((!is_compiled).into());
        }
    }
    become_process(command)
}

fn compile_c(kit: &Kit, words: &[OsString]) -> Result {
    // Cargo keeps what it builds for the target below a directory of that name.
    let output = env::var_os("OUT_DIR").unwrap_or_default();
    let is_in_program = Path::new(&output).iter().any(|part| part == TARGET);
    let is_assembly = |word: &OsString| {
        let suffix = Path::new(word).extension().unwrap_or_default();
        suffix.eq_ignore_ascii_case("s") || suffix == "asm"
    };
    let compiles = words.iter().any(|word| word == "-c") && !words.iter().any(is_assembly);
    let mut command = Clang::find(kit.clang.as_deref())?.command();
    command.args(words);
    if compiles && is_in_program {
        add_c_flags(kit, &mut command);
    }
    become_process(command)
}

/// For a C or C++ file of the program. They come last, and so override the build's own.
pub(super) fn add_c_flags(kit: &Kit, clang: &mut Command) {
    let flags = sanitized_bitcode_flags(clang.get_args());
    match kit.purpose {
        Purpose::Engine => clang.args(flags),
        Purpose::Confirmation => clang.args(["-g", "-O0", "-fsanitize=address"]),
        Purpose::Playback => clang,
    };
}
