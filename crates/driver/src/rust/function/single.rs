//! Checks one function, alone or against another version of it.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use syn::ext::IdentExt;

use super::builder::{Builder, check_pieces, generated_harnesses, is_called};
use super::call::Call;
use super::draft::{self, Draft};
use super::items::Function;
use crate::error::{DriverError, Result};
use crate::function::cannot_check;
use crate::function::fitting::{self, Trial};
use crate::rust::kit::Purpose;
use crate::rust::product::Harness;
use crate::rust::{RustRequest, explore};
use crate::{Verdict, files, note};

/// With less time than this, none is spent on trials of lengths.
const LEAST_TIME_FOR_TRIALS: Duration = Duration::from_secs(60);

/// A function whose [body](body_name) has been written.
pub(super) struct Subject<'a> {
    /// Its forms under different `cfg` attributes, each with its piece.
    pub forms: Vec<(&'a Function, usize)>,
    pub has_lengths: bool,
}

/// The function that each harness of `function` runs.
pub(super) fn body_name(function: &Function) -> String {
    format!("klee_call_{}", function.signature.ident.unraw())
}

fn harness_name(function: &Function, length: u32) -> String {
    format!(
        "klee_check_{}_up_to_{length}",
        function.signature.ident.unraw()
    )
}

/// Writes the body that makes the arguments and calls the function.
pub(super) fn write<'a>(
    draft: &mut Draft,
    forms: &[&'a Function],
    name: &str,
    assumptions: &[String],
) -> Result<Subject<'a>> {
    Subject::of(forms, |function| {
        let call = Call::of(draft.items, function).map_err(|it| cannot_check(name, &it))?;
        let needs = draft.add_makers(&call.names);
        let mut body = draft.opening(function, &call);
        body.extend(draft::assuming(&call, assumptions)?);
        body.push(format!("let _ = {};", call.expression()));
        let text = draft::define(
            &function.conditions,
            &format!("fn {}()", body_name(function)),
            &body,
        );
        Ok((draft.add(function.module, vec![text]), needs.has_lengths))
    })
}

impl<'a> Subject<'a> {
    /// `write` gives the piece of a form, and whether its arguments have lengths.
    pub fn of(
        forms: &[&'a Function],
        mut write: impl FnMut(&'a Function) -> Result<(usize, bool)>,
    ) -> Result<Self> {
        let mut subject = Self {
            forms: Vec::new(),
            has_lengths: false,
        };
        for function in forms {
            let (piece, has_lengths) = write(function)?;
            subject.forms.push((function, piece));
            subject.has_lengths |= has_lengths;
        }
        Ok(subject)
    }

    pub fn pieces(&self) -> Vec<usize> {
        self.forms.iter().map(|(_, piece)| *piece).collect()
    }

    /// Gives the body one harness for each length, in place of any that it had.
    fn set_harnesses(&self, draft: &mut Draft, lengths: &[u32], links: u32) {
        for (function, piece) in &self.forms {
            let (items, run) = (
                &mut draft.pieces[*piece].items,
                format!("{}();", body_name(function)),
            );
            items.truncate(1);
            let proof =
                |it: &u32| draft::proof(function, &harness_name(function, *it), (*it, links), &run);
            items.extend(lengths.iter().map(proof));
        }
    }
}

pub(super) fn run(
    mut builder: Builder,
    subject: &Subject,
    name: &str,
    interrupted: &AtomicBool,
) -> Result<Verdict> {
    let request = builder.request;
    let (wanted, limit) = (&request.native.functions, request.time_limit);
    let is_hurried = limit.is_some_and(|it| it < LEAST_TIME_FOR_TRIALS);
    let lengths = match request.native.lengths.max {
        Some(length) => vec![length],
        None if is_hurried || !subject.has_lengths => vec![fitting::LENGTHS[0]],
        None => fitting::LENGTHS.to_vec(),
    };
    subject.set_harnesses(&mut builder.draft, &lengths, wanted.max_links);
    if let Some(earlier) = &request.rebuild {
        return earlier.build(&|| builder.build_natively());
    }
    let (products, overlay) = builder.build(Purpose::Engine)?;
    check_pieces(&overlay, &subject.pieces())?;
    let mut all = generated_harnesses(&products)?;
    let take = |length: &u32| {
        let position = all
            .iter()
            .position(|it| is_called(it, &harness_name(subject.forms[0].0, *length)));
        let harness = position.map(|it| all.remove(it)).ok_or_else(|| {
            DriverError::Usage(format!(
                "{name} is not in this build; see its cfg attributes, the features and the targets"
            ))
        })?;
        let name = name.into();
        Ok((*length, Harness { name, ..harness }))
    };
    let candidates = lengths.iter().map(take).collect::<Result<_>>()?;
    let (length, harness) = fit(request, candidates, builder.scratch)?;
    subject.set_harnesses(&mut builder.draft, &[length], wanted.max_links);
    if let Some(file) = &wanted.harness_file {
        files::write(file, builder.draft.to_saved(&overlay))?;
    }
    explore::run_all(request, &[harness], interrupted, &|| {
        builder.build_natively()
    })
}

/// Chooses the longest length with which a trial ends or finds a bug, or else the shortest.
fn fit(
    request: &RustRequest,
    mut candidates: Vec<(u32, Harness)>,
    scratch: &std::path::Path,
) -> Result<(u32, Harness)> {
    let longest = candidates[0].0;
    while candidates.len() > 1 {
        let (harness, started) = (&mut candidates[0].1, std::time::Instant::now());
        match fitting::try_out(&explore::configuration(request, harness)?, scratch) {
            Trial::GoesOn => _ = candidates.remove(0),
            Trial::Ends => break,
            Trial::HasBug => {
                harness.time_limit = Some(fitting::time_after_trial(started.elapsed()));
                break;
            }
        }
    }
    let (length, harness) = candidates.remove(0);
    if length != longest {
        note(fitting::explanation(length));
    }
    Ok((length, harness))
}
