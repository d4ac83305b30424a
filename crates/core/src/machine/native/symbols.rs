//! What is known of undefined symbols by name.

use crate::image::{Binding, Image};

/// The runtime puts this before the name of a function of the host's that it defines itself.
pub(super) const NATIVE_PREFIX: &str = "__klee_native_";

/// Functions that act on the process that they run in, which is not the program's.
const UNSAFE: &[&str] = &["error", "exec", "fork", "kill", "raise"];
/// Functions that only ask, and whose answer is as true for the program as for the engine.
const HARMLESS: &[&str] = &[
    "__dso_handle",
    "clock_gettime",
    "fflush",
    "getcwd",
    "getegid",
    "geteuid",
    "getgid",
    "getgroups",
    "gethostname",
    "getpagesize",
    "getpgrp",
    "getpid",
    "getppid",
    "getpriority",
    "getrlimit",
    "gettimeofday",
    "getuid",
    "sysconf",
    "uname",
];

/// The functions of libc after which a later call may use an argument's memory.
const KEEP_POINTERS: &[&str] = &[
    "aio_read",
    "aio_write",
    "fmemopen",
    "getopt",
    "getopt_long",
    "getopt_long_only",
    "hsearch",
    "hsearch_r",
    "initstate",
    "open_memstream",
    "open_wmemstream",
    "openlog",
    "putenv",
    "setbuf",
    "setbuffer",
    "setstate",
    "setvbuf",
    "strtok",
];

/// Beside the harmless ones, these neither leave anything in their process nor depend on that.
const STATELESS: &[&str] = &[
    "__ctype_b_loc",
    "__ctype_tolower_loc",
    "__ctype_toupper_loc",
    "__isoc99_sscanf",
    "abs",
    "acos",
    "asin",
    "atan",
    "atan2",
    "atof",
    "atoi",
    "atol",
    "atoll",
    "cbrt",
    "ceil",
    "clock",
    "cos",
    "cosh",
    "div",
    "exp",
    "exp2",
    "fabs",
    "floor",
    "fmod",
    "fprintf",
    "fputc",
    "fputs",
    "frexp",
    "fwrite",
    "htonl",
    "htons",
    "hypot",
    "isalnum",
    "isalpha",
    "isblank",
    "iscntrl",
    "isdigit",
    "isgraph",
    "islower",
    "isprint",
    "ispunct",
    "isspace",
    "isupper",
    "isxdigit",
    "labs",
    "ldexp",
    "ldiv",
    "llabs",
    "log",
    "log10",
    "log2",
    "memchr",
    "memcmp",
    "memmem",
    "memrchr",
    "modf",
    "ntohl",
    "ntohs",
    "perror",
    "pow",
    "printf",
    "putc",
    "putchar",
    "puts",
    "round",
    "sin",
    "sinh",
    "sleep",
    "snprintf",
    "sprintf",
    "sqrt",
    "sscanf",
    "stpcpy",
    "strcasecmp",
    "strcat",
    "strchr",
    "strcmp",
    "strcpy",
    "strcspn",
    "strdup",
    "strlen",
    "strncasecmp",
    "strncat",
    "strncmp",
    "strncpy",
    "strndup",
    "strnlen",
    "strpbrk",
    "strrchr",
    "strsep",
    "strspn",
    "strstr",
    "strtod",
    "strtof",
    "strtok_r",
    "strtol",
    "strtoll",
    "strtoul",
    "strtoull",
    "tan",
    "tanh",
    "time",
    "tolower",
    "toupper",
    "trunc",
    "usleep",
    "vfprintf",
    "vprintf",
    "vsnprintf",
    "vsprintf",
    "write",
];

/// Functions that change what the stateless functions do.
const CHANGE_SETTINGS: &[&str] = &["chdir", "fchdir", "setlocale", "setrlimit", "uselocale"];
/// Functions that affect the program only through their result.
const ONLY_PRINT: &[&str] = &[
    "fprintf", "fputc", "fputs", "perror", "printf", "putc", "putchar", "puts",
];

/// Functions that look at or change the code, the stack or the arithmetic of the process that they run
/// in.
const CONCERN_THEIR_PROCESS: &[&str] = &[
    "backtrace",
    "dl_iterate_phdr",
    "dladdr",
    "dlsym",
    "dlvsym",
    "feenableexcept",
    "fegetexceptflag",
    "fesetenv",
    "fesetmode",
    "fesetround",
    "fetestexcept",
    "fetestexceptflag",
    "mallinfo",
    "mallinfo2",
];

/// Parts of the names of libstdc++'s functions that only relink the program's containers, or print.
const STATELESS_IN_CXX: &[&str] = &[
    "_List_node_base",
    "_Prime_rehash_policy",
    "_Rb_tree_",
    "_ZNSolsE",
    "_ZSt11_Hash_bytes",
    "_ZSt16__ostream_insert",
    "_ZSt4endl",
    "_ZStlsISt11char_traits",
];

pub(super) fn is_stateless_in_cxx(function: &str) -> bool {
    function.starts_with("_Z") && STATELESS_IN_CXX.iter().any(|part| function.contains(part))
}

/// What such a function leaves undone would only have come after the rest of the path.
pub(super) fn registers_exit_handler(function: &str) -> bool {
    matches!(
        function,
        "__cxa_atexit" | "at_quick_exit" | "atexit" | "on_exit"
    )
}

pub(super) fn changes_settings(function: &str) -> bool {
    CHANGE_SETTINGS.contains(&function)
}

pub(super) fn only_prints(function: &str) -> bool {
    ONLY_PRINT.contains(&function)
}

pub(super) fn concerns_its_process(function: &str) -> bool {
    CONCERN_THEIR_PROCESS.contains(&function)
}

pub(super) fn is_stateless(function: &str) -> bool {
    STATELESS.contains(&function) || HARMLESS.contains(&function)
}

pub(super) fn keeps_pointers(function: &str) -> bool {
    KEEP_POINTERS.contains(&function)
}

/// Gives a warning for each symbol that the module leaves to the host.
pub(crate) fn undefined_symbols(image: &Image) -> impl Iterator<Item = String> {
    let functions = image.program.functions.iter().zip(&image.bindings);
    let functions = functions
        .filter(|(function, binding)| matches!(binding, Binding::External) && function.address != 0)
        .map(|(function, _)| (function.name.as_str(), "function"));
    let variables = image
        .program
        .globals
        .iter()
        .filter(|global| global.initialiser.is_none());
    let mut undefined: Vec<_> = functions
        .chain(variables.map(|global| (global.name.as_str(), "variable")))
        .collect();
    undefined
        .retain(|(name, _)| image.config.external.warn_all_symbols || !HARMLESS.contains(name));
    undefined.retain(|(name, _)| !name.starts_with(NATIVE_PREFIX));
    undefined.sort_by_key(|(name, _)| (UNSAFE.contains(name), *name));
    undefined.into_iter().map(|(name, kind)| {
        let mark = if UNSAFE.contains(&name) {
            " (UNSAFE)!"
        } else {
            ""
        };
        format!("undefined reference to {kind}: {name}{mark}")
    })
}
