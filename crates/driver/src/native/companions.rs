//! What a native build needs to find the builds of `--program` and `--plugin`.
//!
//! Invariant: `companions.c` takes a path for a companion's exactly where the engine does.

use std::path::{Path, PathBuf};

use klee_module::{Companion, CompanionKind};

use crate::embedded::Embedded;

pub(crate) const SOURCE: Embedded = &[("native/companions.c", include_str!("companions.c"))];

/// Sends the calls that name a program or a library to `companions.c`.
pub(crate) const WRAPPING: &str = "-Wl,--wrap=dlopen,--wrap=execve,--wrap=execv,--wrap=execvp,\
    --wrap=execvpe,--wrap=execl,--wrap=execlp,--wrap=execle,--wrap=posix_spawn,--wrap=posix_spawnp";

/// The flag that gives `companions.c` its table.
pub(crate) fn table_flag(companions: &[Companion]) -> String {
    let rows = companions.iter().map(|companion| {
        let kind = match companion.kind {
            CompanionKind::Program => "PROGRAM",
            CompanionKind::Plugin => "PLUGIN",
        };
        let bytes = Vec::from_iter(companion.name.bytes().map(|byte| format!("\\{byte:03o}")));
        format!("{{{kind},\"{}\"}}", bytes.concat())
    });
    format!("-DKLEE_COMPANIONS={}", Vec::from_iter(rows).join(","))
}

/// Where `executable` looks for the build of the companion at `position`.
pub(crate) fn path(executable: &Path, position: usize) -> PathBuf {
    executable.with_extension(position.to_string())
}
