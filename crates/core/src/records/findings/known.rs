//! Adds to findings what depends on this invocation: which are accepted, and how to reproduce them.
//!
//! Invariant: none of it is saved in a checkpoint, so a resumed or merged run judges all its
//! findings by the list of known findings as it is then.

use klee_ir::Pc;
use klee_support::records::finding::{Commands, DOUBT_MARK, Finding};

use super::fingerprint::fingerprint;
use crate::records::Records;
use crate::records::ended_path::EndedPath;
use crate::stop::Fault;

pub(crate) fn annotate(records: &Records, mut finding: Finding) -> Finding {
    let output = &records.image.config.output;
    finding.accepted = output.known_findings.reason_for(&finding).map(String::from);
    let is_programs = finding.is_bug || finding.message.ends_with(DOUBT_MARK);
    let test = finding.test_file().filter(|_| output.ktests && is_programs);
    let tool_and_test = output.reproducer.as_ref().zip(test);
    finding.commands = tool_and_test
        .and_then(|(tool, test)| Commands::new(tool, &records.output.path().join(test)));
    finding
}

/// The reason that the list of known findings gives for this fault, if it has one.
pub(crate) fn reason_to_accept(path: &EndedPath, fault: &Fault, blamed: Pc) -> Option<String> {
    let known = Some(&path.image.config.output.known_findings).filter(|it| !it.is_empty())?;
    let (fingerprint, has_twin) = fingerprint(path, fault, blamed);
    let finding = Finding {
        fingerprint: Some(fingerprint),
        has_twin,
        ..Finding::default()
    };
    known.reason_for(&finding).map(String::from)
}

/// The inputs that reach an accepted bug are followed no further, so nothing is proved of them.
pub(crate) fn ends_paths(finding: &Finding) -> bool {
    finding.is_bug && finding.accepted.is_some() && !finding.is_survived
}
