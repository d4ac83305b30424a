//! The builds with sanitizers, which are kept in the run's directory.
//!
//! Invariant: beside each build is the list of what it was made from, so an old one is noticed.

use std::fs;
use std::path::{Path, PathBuf};

use klee_checkpoint::Source;
use klee_module::CompanionKind;
use tempfile::NamedTempFile;

use super::symptom::USUAL;
use crate::error::{OrCannot, Result};
use crate::harness::Harness;
use crate::native::{Instruments, Natives, Replayer, companions};
use crate::{dependencies, embedded, files, say};

const DIRECTORY: &str = "native";
const RECOVERY: &str = "-fsanitize-recover=all";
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

/// Gives the [`path`] of the executable. The builds of its companions go beside it.
pub(super) fn build(natives: &Natives, sanitizers: &str, run: &Path) -> Result<PathBuf> {
    say(format_args!("building natively with {sanitizers}"));
    let (request, kept) = (natives.request, path(run, sanitizers));
    let mut sources = dependencies::of(natives.objects, natives.scratch);
    for (position, companion) in request.companions.iter().enumerate() {
        let (scratch, objects) = crate::companions::compile(request, &companion.path)?;
        sources.extend(dependencies::of(&objects, scratch.path()));
        let own = Natives {
            request,
            clang: Natives::clang_for(request, natives.objects)?,
            replayer: Replayer::find(request)?,
            objects: &objects,
            harness: None,
            entry: None,
            link_flags: natives.link_flags.clone(),
            scratch: scratch.path(),
        };
        let built = match companion.kind {
            CompanionKind::Program => build_program(&own, sanitizers)?,
            CompanionKind::Plugin => build_plugin(&own, sanitizers)?,
        };
        keep(&built, &companions::path(&kept, position))?;
    }
    keep(&build_program(natives, sanitizers)?, &kept)?;
    let list = serde_json::to_vec(&sources).expect("paths and numbers are valid JSON");
    files::write(&kept.with_extension("json"), list)?;
    Ok(kept)
}

fn build_program(natives: &Natives, sanitizers: &str) -> Result<PathBuf> {
    // A sanitizer allocates before any checked code can run, so the program's own allocator gets
    // other names and serves only the program.
    let is_own = |name: &&&str| natives.objects.iter().any(|it| it.symbols.defines(name));
    let renamed = ALLOCATOR.iter().filter(is_own);
    let renamed = Vec::from_iter(renamed.map(|name| format!("-D{name}=klee_own_{name}")));
    let mut program = Vec::from_iter(renamed.iter().map(String::as_str));
    program.extend((natives.harness == Some(Harness::Task)).then_some("-finstrument-functions"));
    let mut linking = vec![match sanitizers {
        USUAL => "-Wl,--wrap=main,--wrap=LLVMFuzzerTestOneInput",
        _ => "-Wl,--wrap=main",
    }];
    let (mut support, mut extra_files) = (vec!["-DKLEE_WATCH_CALLS"], vec![embedded::WITNESS]);
    let table = companions::table_flag(&natives.request.companions);
    if !natives.request.companions.is_empty() {
        support.push(&table);
        extra_files.push(companions::SOURCE);
        linking.extend([companions::WRAPPING, "-rdynamic"]);
    }
    natives.build(&Instruments {
        everywhere: &[sanitizers, RECOVERY],
        program: &program,
        support: &support,
        preprocessing: preprocessing(sanitizers),
        linking: &linking,
        extra_files: &extra_files,
        stubs_undefined: true,
        is_plugin: false,
    })
}

fn build_plugin(natives: &Natives, sanitizers: &str) -> Result<PathBuf> {
    // As in the engine, a plug-in uses its own definitions, but for C++'s type information.
    let binding = "-Wl,--dynamic-list-cpp-typeinfo";
    natives.build(&Instruments {
        everywhere: &[sanitizers, RECOVERY, "-fPIC"],
        preprocessing: preprocessing(sanitizers),
        linking: &["-shared", binding, companions::WRAPPING],
        is_plugin: true,
        ..Instruments::default()
    })
}

fn preprocessing(sanitizers: &str) -> &'static [&'static str] {
    match sanitizers {
        USUAL => &[],
        _ => &["-fsanitize=address"],
    }
}

/// The old build may be running in a debugger, so it is replaced and not written to.
fn keep(built: &Path, kept: &Path) -> Result {
    let directory = kept.parent().unwrap_or(kept);
    let replace = || {
        fs::create_dir_all(directory)?;
        let draft = NamedTempFile::new_in(directory)?.into_temp_path();
        fs::copy(built, &draft)?;
        Ok(draft.persist(kept)?)
    };
    replace().or_cannot("write", kept)
}
