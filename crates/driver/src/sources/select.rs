//! Decides which compiled files make up the program.
//!
//! Invariant: a file that the user named is always part of it. Another is taken as from a static
//! library, when it defines something that is needed, and never if it is a program of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::Object;
use crate::error::{DriverError, Result};
use crate::harness::FUZZER_ENTRY;
use crate::warn;

/// `entries` are the functions at which a run could start.
pub(super) fn select(
    mut chosen: Vec<Object>,
    mut spare: Vec<Object>,
    entries: &[&str],
) -> Result<Vec<Object>> {
    let has_entry = |object: &Object| entries.iter().any(|name| object.symbols.defines(name));
    if !spare.is_empty() && !chosen.iter().any(has_entry) {
        let found: Vec<_> = spare.extract_if(.., |object| has_entry(object)).collect();
        match found.len() {
            0 => return Err(DriverError::NoEntry(entries.join(" or "))),
            1 => chosen.extend(found),
            _ => return Err(DriverError::SeveralEntries(names(&found))),
        }
    }
    let is_program = |object: &mut Object| {
        object.symbols.defines("main") || object.symbols.defines(FUZZER_ENTRY)
    };
    let programs: Vec<_> = spare.extract_if(.., is_program).collect();

    let mut next = 0;
    while let Some(object) = chosen.get(next) {
        for symbol in object.symbols.undefined.clone() {
            if chosen.iter().any(|object| object.symbols.defines(&symbol)) {
                continue;
            }
            let is_strong = |object: &&Object| object.symbols.strong.contains(&symbol);
            let rivals: Vec<_> = spare.iter().filter(is_strong).collect();
            if let [first, _, ..] = rivals[..] {
                warn(format_args!(
                    "{symbol} is defined in {}; taking {}",
                    names(rivals.iter().copied()),
                    first.name
                ));
            }
            let position = (spare.iter().position(|object| is_strong(&object))).or_else(|| {
                spare
                    .iter()
                    .position(|other| other.symbols.defines(&symbol))
            });
            chosen.extend(position.map(|position| spare.remove(position)));
        }
        next += 1;
    }
    refuse_clashes(&chosen)?;
    warn_of_withheld(&chosen, &programs);
    Ok(chosen)
}

/// Says why something that the build defines is missing.
fn warn_of_withheld(chosen: &[Object], programs: &[Object]) {
    for program in programs {
        let is_missed = |symbol: &&String| {
            (chosen.iter()).any(|object| object.symbols.undefined.contains(*symbol))
                && !chosen.iter().any(|object| object.symbols.defines(symbol))
        };
        if let Some(symbol) = program.symbols.strong.iter().find(is_missed) {
            warn(format_args!(
                "{symbol} is defined in {}, which is a program and so is linked only if you name it",
                program.name
            ));
        }
    }
}

fn names<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
    let names: BTreeSet<_> = objects.into_iter().map(|object| &*object.name).collect();
    Vec::from_iter(names).join(", ")
}

/// LLVM's linker would refuse them too, but without naming the files.
fn refuse_clashes(objects: &[Object]) -> Result {
    let mut homes = BTreeMap::new();
    for object in objects {
        for symbol in &object.symbols.strong {
            if let Some(first) = homes.insert(symbol, &object.name) {
                return Err(DriverError::DefinedTwice {
                    symbol: symbol.clone(),
                    first: first.clone(),
                    second: object.name.clone(),
                });
            }
        }
    }
    Ok(())
}
