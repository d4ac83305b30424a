//! The undefined symbols that the host is not asked for.
//!
//! Native code can neither throw into the program nor call its virtual functions, so the host's
//! libstdc++ is used only where its C library was asked for too.

use klee_ir::Program;
use klee_memory::{Object, ObjectKind};

use super::Image;
use super::places::demangle;
use crate::config::{Config, Libc};
use crate::fault_kind::FaultKind;
use crate::libraries::{LIBCXX, LIBSTDCXX, build_command};
use crate::stop::Fault;
use crate::summary::Loss;

/// How the names of the language runtime start.
const RUNTIME_PREFIXES: [&str; 4] = ["__cxa_", "__dynamic_cast", "_Unwind_", "_ZTVN10__cxxabiv1"];
/// The C library has these.
const IN_LIBC: [&str; 3] = ["__cxa_atexit", "__cxa_finalize", "__cxa_thread_atexit_impl"];

fn is_in_library(name: &str) -> bool {
    // After the marks of tables, nesting and `const` comes the outermost namespace.
    let scope = name
        .strip_prefix("_Z")
        .map(|rest| rest.trim_start_matches(['T', 'V', 'I', 'N', 'K']));
    scope.is_some_and(|scope| {
        ["St", "Sa", "Ss", "Si", "So", "Sd", "9__gnu_cxx"]
            .iter()
            .any(|start| scope.starts_with(start))
    })
}

fn is_in_libcxx(name: &str) -> bool {
    name.contains("St3__1")
}

fn is_left_to_host(config: &Config, name: &str) -> bool {
    let libraries = &config.libraries;
    let uses_host_libc = matches!(libraries.libc, Libc::None | Libc::Klee)
        && !libraries.posix_runtime
        && !libraries.libcxx;
    uses_host_libc && is_in_library(name) && !is_in_libcxx(name)
}

pub(crate) fn needs_host_cxx_library(config: &Config, program: &Program) -> bool {
    let functions = program
        .functions
        .iter()
        .filter(|function| function.body.is_none());
    let variables = program
        .globals
        .iter()
        .filter(|global| global.initialiser.is_none());
    let mut names = functions
        .map(|function| &function.name)
        .chain(variables.map(|global| &global.name));
    names.any(|name| is_left_to_host(config, name))
}

/// Whether an undefined symbol is one of C++'s that the host is not asked for.
pub(super) fn is_missing(config: &Config, name: &str) -> bool {
    let is_in_runtime =
        RUNTIME_PREFIXES.iter().any(|start| name.starts_with(start)) && !IN_LIBC.contains(&name);
    is_in_runtime || is_in_library(name) && !is_left_to_host(config, name)
}

/// Says what to do about a standard symbol that nothing defines.
fn missing_from_cxx_library(image: &Image, name: &str) -> Fault {
    let libraries = &image.config.module.libraries;
    let is_linked = |archive| libraries.iter().any(|it| it.path.ends_with(archive));
    let build = build_command(LIBCXX);
    let advice = match (is_linked(LIBCXX), is_in_libcxx(name)) {
        (false, _) => &format!("needs the C++ library; build it with `{build}`"),
        (true, true) => "is not in libc++ 19; recompile against its headers",
        (true, false) if is_linked(LIBSTDCXX) => {
            "is in a part of libstdc++ that has no bitcode; recompile with -stdlib=libc++"
        }
        (true, false) => "is in libstdc++, which has no bitcode; recompile with -stdlib=libc++",
    };
    Fault::unsupported(format!("{} {advice}", demangle(name)))
}

/// The fault for using `object`, if it stands for a standard variable that nothing defines.
pub(crate) fn missing_variable(image: &Image, object: &Object) -> Option<Fault> {
    let ObjectKind::Global(id) = object.kind else {
        return None;
    };
    let global = &image.program.globals[id];
    (!object.is_live() && global.initialiser.is_none())
        .then(|| out_of_reach(image, &global.name))?
}

/// Why the host is not asked for an undefined symbol, if it is not.
pub(crate) fn out_of_reach(image: &Image, name: &str) -> Option<Fault> {
    if is_missing(&image.config, name) {
        return Some(missing_from_cxx_library(image, name));
    }
    (image.program.pointer_width != u64::BITS).then(|| {
        let name = demangle(name);
        let message = format!(
            "{name} is undefined, and a 32-bit module cannot use native code; link its bitcode"
        );
        Fault::new(FaultKind::External, message).losing(Loss::ExternalCallFailed)
    })
}
