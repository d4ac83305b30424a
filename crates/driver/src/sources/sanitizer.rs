//! The flags with which the engine sees a source as a build with sanitizers does.
//!
//! Clang's front end then makes `__has_feature(address_sanitizer)` true, annotates containers, marks
//! scopes and the counts before `new[]` arrays, honours `no_sanitize`, and writes its checks of
//! undefined behaviour. LLVM's passes do not run, so nothing is instrumented or optimised: the
//! engine takes the place of the sanitizers' runtime.

use std::ffi::OsString;

use klee_module::SOURCE_ATTRIBUTE;

/// The parts of `-fsanitize=undefined` that the engine does not check by itself.
const CHECKS: &str = "array-bounds,builtin,float-cast-overflow,signed-integer-overflow";

/// Flags that go before the unit's own.
pub(super) fn flags(own: &[OsString]) -> Vec<OsString> {
    // Clang's driver has no AddressSanitizer for firmware, but its front end marks the functions for
    // one all the same. An unmarked function would count as excused from the checks of memory.
    let is_firmware = crate::firmware::target_in(own).is_some();
    let mut flags = Vec::from_iter(is_firmware.then(|| "-Xclang".to_owned()));
    flags.extend([
        "-fsanitize=address".to_owned(),
        format!("-fsanitize={CHECKS}"),
        format!("-fsanitize-trap={CHECKS}"),
    ]);
    if defines_overflow(own) {
        flags.push("-fno-sanitize=signed-integer-overflow".into());
    }
    let for_front_end = [
        "-disable-llvm-passes",
        "-default-function-attr",
        SOURCE_ATTRIBUTE,
    ];
    let for_front_end = for_front_end.into_iter().flat_map(|word| ["-Xclang", word]);
    let flags = flags.into_iter().map(OsString::from);
    flags.chain(for_front_end.map(OsString::from)).collect()
}

/// Whether the unit's flags make signed arithmetic wrap.
fn defines_overflow(flags: &[OsString]) -> bool {
    let says = |flag: &OsString| match flag.to_str()? {
        "-fwrapv" | "-fno-strict-overflow" => Some(true),
        "-fno-wrapv" | "-fstrict-overflow" => Some(false),
        _ => None,
    };
    flags.iter().rev().find_map(says).unwrap_or(false)
}
