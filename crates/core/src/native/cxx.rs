//! Symbols of a C++ standard library. None is taken from the host: native code could neither
//! throw into the program nor call its virtual functions.

use crate::engine::Engine;
use crate::memory::{Object, ObjectKind};
use crate::stop::Fault;

/// How the names of the language runtime start.
const RUNTIME_PREFIXES: [&str; 4] = ["__cxa_", "__dynamic_cast", "_Unwind_", "_ZTVN10__cxxabiv1"];
/// The C library has these.
const IN_LIBC: [&str; 3] = ["__cxa_atexit", "__cxa_finalize", "__cxa_thread_atexit_impl"];

/// A mangled symbol or type as it is written in C++; anything else as it is.
pub(crate) fn demangle(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name).ok();
    symbol
        .and_then(|symbol| symbol.demangle().ok())
        .unwrap_or_else(|| name.to_owned())
}

pub(super) fn is_standard(name: &str) -> bool {
    // After the marks of tables, nesting and `const` comes the outermost namespace.
    let scope = name
        .strip_prefix("_Z")
        .map(|rest| rest.trim_start_matches(['T', 'V', 'I', 'N', 'K']));
    let is_in_library = scope.is_some_and(|scope| {
        ["St", "Sa", "Ss", "Si", "So", "Sd", "9__gnu_cxx"]
            .iter()
            .any(|start| scope.starts_with(start))
    });
    is_in_library
        || RUNTIME_PREFIXES.iter().any(|start| name.starts_with(start)) && !IN_LIBC.contains(&name)
}

impl Engine {
    /// Says what to do about a standard symbol that nothing defines.
    pub(super) fn missing_from_cxx_library(&self, name: &str) -> Fault {
        let is_linked = self
            .config
            .module
            .libraries
            .iter()
            .any(|library| library.path.ends_with("libcxx.bca"));
        let advice = match (is_linked, name.contains("St3__1")) {
            (false, _) => "needs the C++ library; build it with `./bootstrap libraries`",
            (true, true) => "is not in libc++ 19; recompile against its headers",
            (true, false) => "is in libstdc++, which has no bitcode; recompile with -stdlib=libc++",
        };
        Fault::unsupported(format!("{} {advice}", demangle(name)))
    }

    /// The fault for using `object`, if it stands for a standard variable that nothing defines.
    pub fn missing_variable(&self, object: &Object) -> Option<Fault> {
        let ObjectKind::Global(id) = object.kind else {
            return None;
        };
        let global = &self.program.globals[id];
        (!object.is_live() && global.initialiser.is_none())
            .then(|| self.missing_from_cxx_library(&global.name))
    }
}
