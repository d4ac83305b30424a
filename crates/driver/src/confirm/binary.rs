//! The builds with sanitizers, which are kept in the run's directory.
//!
//! Invariant: beside each build is the list of what it was made from, so an old one is noticed.

use std::fs;
use std::path::{Path, PathBuf};

use klee_checkpoint::Source;
use tempfile::NamedTempFile;

use super::symptom::USUAL;
use crate::error::{OrCannot, Result};
use crate::harness::Harness;
use crate::native::{Instruments, Natives};
use crate::{dependencies, embedded, files, say};

const DIRECTORY: &str = "native";
const ALLOCATOR: [&str; 7] = [
    "malloc",
    "calloc",
    "realloc",
    "free",
    "memalign",
    "aligned_alloc",
    "posix_memalign",
];

/// Such as `native/address`, after the first of the `sanitizers`.
pub(super) fn path(run: &Path, sanitizers: &str) -> PathBuf {
    let name = sanitizers.split(['=', ',']).nth(1).unwrap_or_default();
    run.join(DIRECTORY).join(name)
}

/// Whether `executable` exists, and none of its sources has changed.
pub(super) fn is_current(executable: &Path) -> bool {
    let list = fs::read(executable.with_extension("json")).unwrap_or_default();
    let sources = serde_json::from_slice::<Vec<Source>>(&list);
    // An archive may have lost the permission to run it.
    let can_run = rustix::fs::access(executable, rustix::fs::Access::EXEC_OK).is_ok();
    can_run && sources.is_ok_and(|sources| !sources.iter().any(Source::has_changed))
}

/// Gives the [`path`] of the executable.
pub(super) fn build(natives: &Natives, sanitizers: &str, run: &Path) -> Result<PathBuf> {
    say(format_args!("building natively with {sanitizers}"));
    let sources = dependencies::of(natives.objects, natives.scratch);
    // A sanitizer allocates before any checked code can run, so the program's own allocator gets
    // other names and serves only the program.
    let is_own = |name: &&&str| natives.objects.iter().any(|it| it.symbols.defines(name));
    let renamed = ALLOCATOR.iter().filter(is_own);
    let renamed = Vec::from_iter(renamed.map(|name| format!("-D{name}=klee_own_{name}")));
    let mut program = Vec::from_iter(renamed.iter().map(String::as_str));
    program.extend((natives.harness == Some(Harness::Task)).then_some("-finstrument-functions"));
    let built = natives.build(&Instruments {
        everywhere: &[sanitizers, "-fsanitize-recover=all"],
        program: &program,
        support: &["-DKLEE_WATCH_CALLS"],
        preprocessing: if sanitizers == USUAL {
            &[]
        } else {
            &["-fsanitize=address"]
        },
        linking: match sanitizers {
            USUAL => &["-Wl,--wrap=main,--wrap=LLVMFuzzerTestOneInput"],
            _ => &["-Wl,--wrap=main"],
        },
        extra_file: Some(embedded::WITNESS),
        stubs_undefined: true,
    })?;

    // The old build may be running in a debugger, so it is replaced and not written to.
    let (kept, directory) = (path(run, sanitizers), run.join(DIRECTORY));
    let keep = || {
        fs::create_dir_all(&directory)?;
        let draft = NamedTempFile::new_in(&directory)?.into_temp_path();
        fs::copy(&built, &draft)?;
        Ok(draft.persist(&kept)?)
    };
    keep().or_cannot("write", &kept)?;
    let list = serde_json::to_vec(&sources).expect("paths and numbers are valid JSON");
    files::write(&kept.with_extension("json"), list)?;
    Ok(kept)
}
