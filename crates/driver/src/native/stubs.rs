//! Stands in for the functions that no file defines, so that paths which avoid them can be replayed.
//!
//! Invariant: a stub never returns, so a native run cannot go on with a made-up result.

use std::collections::BTreeSet;

use crate::sources::Object;

/// The C source of a stub for each function that the linker complains of, or `None` if there is
/// none. Linkers end such a line with the name, in quotes or not.
pub(super) fn source(objects: &[Object], complaints: &str) -> Option<String> {
    let is_in_name =
        |character: char| character.is_ascii_alphanumeric() || "_$.".contains(character);
    let complaints = complaints.lines().filter(|line| line.contains("undefined"));
    let words = BTreeSet::from_iter(complaints.filter_map(|line| {
        line.rsplit(|character| !is_in_name(character))
            .find(|word| !word.is_empty())
    }));
    let symbols = || objects.iter().map(|object| &object.symbols);
    let called = symbols().flat_map(|it| it.undefined.difference(&it.variables));
    let missing = BTreeSet::from_iter(
        called
            .filter(|name| words.contains(name.as_str()) && !symbols().any(|it| it.defines(name))),
    );
    let stubs = missing.iter().enumerate().map(|(number, name)| {
        format!(
            "void stub{number}(void) __asm__(\"{name}\");\n\
             void stub{number}(void) {{ __klee_call_undefined(\"{name}\"); }}\n"
        )
    });
    let stubs = String::from_iter(stubs);
    (!stubs.is_empty()).then(|| format!("void __klee_call_undefined(const char *name);\n{stubs}"))
}
