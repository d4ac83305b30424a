//! Names what a version can do that the comparison would not see.
//!
//! Invariant: a function of a library counts as having such an effect unless it is known to have none.

use std::collections::BTreeSet;

use klee_module::interface::{ScalarKind, Type};

use crate::function::assembly::Assembly;
use crate::function::text::quoted;

/// The starts of the names of functions that only compute, or that belong to the compiler or the engine.
const HARMLESS_FAMILIES: &str = "str mem wcs wmem is to ato ctype assert errno stack_chk cxa_ gxx_ Unwind_ Z klee_ \
    asan_ ubsan_ sanitizer_ aeabi_ atomic_ sync_ dynamic_cast pthread_mutex pthread_rwlock mtx_ hton ntoh mb wc";
/// `klee/captured.h` has the output and the exit among these.
const HARMLESS: &str = "malloc calloc realloc reallocarray free aligned_alloc posix_memalign abort exit abs labs llabs \
    imaxabs div ldiv lldiv qsort qsort_r bsearch bcmp bcopy bzero explicit_bzero index rindex ffs ffsl ffsll stpcpy \
    stpncpy rawmemchr basename dirname fnmatch getenv sprintf snprintf vsprintf vsnprintf asprintf vasprintf swprintf \
    sscanf vsscanf printf vprintf fprintf vfprintf puts fputs putchar putc fputc fwrite fflush setjmp longjmp sigsetjmp \
    siglongjmp inet_pton inet_ntop inet_aton inet_addr gmtime_r timegm difftime localeconv btowc";
/// Each of these also has forms that end in `f` and `l`.
const MATHEMATICAL: &str = "acos asin atan atan2 cos sin tan sincos acosh asinh atanh cosh sinh tanh exp exp2 exp10 expm1 \
    frexp ldexp ilogb log log10 log1p log2 logb modf scalbn scalbln cbrt fabs hypot pow sqrt erf erfc lgamma tgamma ceil \
    floor nearbyint rint lrint llrint round lround llround trunc fmod remainder remquo copysign nan nextafter \
    nexttoward fdim fmax fmin fma fpclassify signbit finite cabs carg conj csqrt cexp clog cpow";
/// These change nothing that the other version could notice, so a difference beside them is still one.
const ONE_WAY: &str = "write writev pwrite dprintf vdprintf perror syslog putchar_unlocked putc_unlocked \
    fputc_unlocked fputs_unlocked fwrite_unlocked wprintf fputwc putwchar warn warnx err errx error _exit _Exit \
    quick_exit send sendto sleep usleep nanosleep fopen open fclose close klee_define_fixed_object";
const OUTPUT_STREAMS: &str =
    "_ZNSt3__14coutE _ZNSt3__14cerrE _ZNSt3__14clogE _ZNSt3__15wcoutE _ZNSt3__15wcerrE";
/// Parts of the symbols in C++'s library that read input, a clock or the file system.
const STATEFUL_IN_CXX: &str = "St3__13cinE St3__14wcinE clock3nowEv random_device 10filesystem";

fn has(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}

fn is_harmless(symbol: &str) -> bool {
    let name = (["__isoc99_", "__isoc23_"].iter())
        .find_map(|version| symbol.strip_prefix(version))
        .unwrap_or(symbol.trim_start_matches('_'));
    // Such as `__muldc3`.
    let is_arithmetic = symbol.starts_with("__") && symbol.ends_with(['2', '3']);
    is_arithmetic
        || (HARMLESS_FAMILIES.split_whitespace()).any(|start| name.starts_with(start))
        || has(HARMLESS, name)
        || has(MATHEMATICAL, name)
        || (name.strip_suffix(['f', 'l'])).is_some_and(|it| has(MATHEMATICAL, it))
}

/// The statements that leave the run incomplete for each such thing among the `reached` symbols. They
/// go before the call, which may not return.
pub(super) fn statements(assembly: &Assembly, reached: &BTreeSet<String>) -> Vec<String> {
    let loss = |what: &str| format!("klee_cannot_compare({});", quoted(what));
    let shared = |name: &str| {
        let what = format!("comparing versions that share the state of {name}");
        format!("klee_share_state({});", quoted(&what))
    };
    let mut found = Vec::new();
    for symbol in assembly.library_calls(reached) {
        if has(ONE_WAY, symbol) {
            found.push(loss(&format!("comparing what goes through {symbol}")));
        } else if !is_harmless(symbol) {
            found.push(shared(&format!("{symbol}()")));
        }
    }
    if reached.iter().any(|it| has(OUTPUT_STREAMS, it)) {
        found.push(loss("comparing what goes through C++'s streams"));
    }
    let mut parts = STATEFUL_IN_CXX.split_whitespace();
    if parts.any(|part| reached.iter().any(|it| it.contains(part))) {
        found.push(shared("C++'s library"));
    }
    let functions = assembly.survey.api.functions.iter();
    let mut own = functions.filter(|it| !it.is_system && reached.contains(&it.symbol));
    if let Some(function) = own.find(|it| it.touches_hardware) {
        found.push(loss(&format!(
            "comparing the volatile accesses or the assembly of {}",
            function.name
        )));
    }
    if reached.contains("__errno_location") {
        let what = quoted("errno, where the old version leaves it at zero");
        found.push(format!("klee_state_unchecked({what});"));
    }
    let is_float = |it: &Type| matches!(it, Type::Scalar(it) if it.kind == ScalarKind::Float);
    if assembly.survey.api.types.iter().any(is_float) {
        found.push("klee_state_unchecked(\"the bits of a NaN\");".into());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::is_harmless;

    #[test]
    fn only_known_functions_are_harmless() {
        let cases = [
            ("strlen", true),
            ("__isoc23_strtol", true),
            ("sqrtf", true),
            ("__muldc3", true),
            ("_Znwm", true),
            ("setenv", false),
            ("atexit", false),
            ("__isoc99_scanf", false),
        ];
        for (symbol, expected) in cases {
            assert_eq!(is_harmless(symbol), expected, "{symbol}");
        }
    }
}
