//! Checks Rust functions that have no harness: one, two versions of one, or all of a crate.
//!
//! Invariant: the harness is an ordinary `#[kani::proof]`, written as text into a copy of the
//! function's module. So everything that works for a harness of the user's works for it too.

mod items;
mod syntax;

mod call;
mod layout;
mod lookup;
mod values;

mod builder;
mod draft;

mod against;
mod library;
mod pairing;
mod port;
mod single;

use std::path::Path;
use std::sync::atomic::AtomicBool;

use klee_core::Halt;

use self::builder::{Builder, OldVersion};
use self::draft::Draft;
use self::items::Items;
use self::port::Original;
use super::{RustAction, RustRequest};
use crate::Verdict;
use crate::error::{DriverError, OrCannot, Result};

fn check(request: &RustRequest) -> Result {
    let (native, wanted) = (&request.native, &request.native.functions);
    let problem = if request.action != RustAction::Explore || !request.filters.is_empty() {
        "--list, --playback and filters are for harnesses, and not for functions"
    } else if native.fuzzing.has_inputs() || native.fuzzing.option_for_a_harness().is_some() {
        "the options for fuzzing need a fuzz target, and not a function"
    } else if wanted.against.is_some() && wanted.harness_file.is_some() {
        "--save-harness cannot save a comparison with Rust, which spans two crates"
    } else {
        return Ok(());
    };
    Err(DriverError::Usage(problem.into()))
}

pub(super) fn run(request: &RustRequest, halt: &Halt, interrupted: &AtomicBool) -> Result<Verdict> {
    check(request)?;
    let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
    let scratch = scratch.or_cannot("create a directory in", std::env::temp_dir())?;
    let (scratch, wanted) = (scratch.path(), &request.native.functions);
    let items = Items::read(request.source.crates(wanted.are_all_wanted)?)?;
    let Some(name) = &wanted.name else {
        return library::run(request, &items, scratch, halt);
    };
    let (forms, assumptions) = (lookup::find(&items, name)?, &wanted.assumptions);
    let mut builder = Builder {
        request,
        scratch,
        source: &request.source,
        draft: Draft::new(&items, false),
        old: OldVersion::None,
    };
    let (other_source, other_items);
    let subject = match &wanted.against {
        None => single::write(&mut builder.draft, &forms, name, assumptions)?,
        Some(_) if !request.native.sources.is_empty() => {
            let original = Original::find(&request.native, name, scratch)?;
            builder.old = OldVersion::C(original.files(assumptions, scratch)?);
            original.write(&mut builder.draft, &forms, name, assumptions)?
        }
        Some(other) => {
            let in_other = |error| match error {
                DriverError::Usage(problem) => {
                    DriverError::Usage(format!("in {}: {problem}", other.display()))
                }
                error => error,
            };
            other_source = against::other_source(&request.source, other, scratch)?;
            other_items = Items::read(other_source.crates(false)?).map_err(in_other)?;
            let other_forms = lookup::find(&other_items, name).map_err(in_other)?;
            let mut old = (&other_source, &other_items, other_forms);
            let mut new = (&request.source, &items, forms);
            // A file is the new version, and a revision the old one.
            if Path::new(other).extension() == Some("rs".as_ref()) {
                std::mem::swap(&mut old, &mut new);
            }
            let mut old_draft = Draft::new(old.1, false);
            let pieces = against::write_old(&mut old_draft, &old.2, name, assumptions)?;
            builder.old = OldVersion::Rust(old.0, old_draft, pieces);
            (builder.source, builder.draft) = (new.0, Draft::new(new.1, false));
            against::write_new(&mut builder.draft, &new.2, name)?
        }
    };
    single::run(builder, &subject, name, interrupted)
}
