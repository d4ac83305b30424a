//! Adds to findings what depends on this invocation: which are accepted, and how to reproduce them.
//!
//! Invariant: none of it is saved in a checkpoint, so a resumed or merged run judges all its
//! findings by the list of known findings as it is then.

use klee_ir::Pc;
use klee_support::records::finding::{Commands, DOUBT_MARK, Finding};

use crate::engine::Engine;
use crate::executor::Executor;
use crate::stop::Fault;

impl Engine {
    pub(super) fn annotate(&self, mut finding: Finding) -> Finding {
        let output = &self.config.output;
        finding.accepted = output.known_findings.reason_for(&finding).map(String::from);
        let is_programs = finding.is_bug || finding.message.ends_with(DOUBT_MARK);
        let test = finding.test_file().filter(|_| output.ktests && is_programs);
        let tool_and_test = output.reproducer.as_ref().zip(test);
        finding.commands = tool_and_test
            .and_then(|(tool, test)| Commands::new(tool, &self.output.path().join(test)));
        finding
    }
}

impl Executor<'_> {
    /// The reason that the list of known findings gives for this fault, if it has one.
    pub(super) fn reason_to_accept(&self, fault: &Fault, blamed: Pc) -> Option<String> {
        let known = Some(&self.engine.config.output.known_findings).filter(|it| !it.is_empty())?;
        let (fingerprint, has_twin) = self.fingerprint(fault, blamed);
        let finding = Finding {
            fingerprint: Some(fingerprint),
            has_twin,
            ..Finding::default()
        };
        known.reason_for(&finding).map(String::from)
    }
}

/// The inputs that reach an accepted bug are followed no further, so nothing is proved of them.
pub(super) fn ends_paths(finding: &Finding) -> bool {
    finding.is_bug && finding.accepted.is_some() && !finding.is_survived
}
