//! Findings as a SARIF 2.1.0 log. What went unexplored, and the verdict's bounds, become the run's
//! notifications.
//!
//! Invariant: a finding's fingerprint survives edits elsewhere in its file.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use klee_support::records::coverage::checksum;
use klee_support::records::finding::{Excerpt, Finding, Frame, Place};
use klee_support::records::summary::Status;
use klee_support::text::printable;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::Results;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const SOURCE_ROOT: &str = "SRCROOT";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const INPUTS_IN_MESSAGE: usize = 20;
const NAMES_IN_MESSAGE: usize = 50;

const RULES: &[(&str, &str)] = &[
    ("abort", "The program aborts"),
    ("assert", "An assertion fails"),
    ("bad_vector_access", "An index past the lanes of a vector"),
    ("deadlock", "Threads wait for each other for ever"),
    ("div", "A division by zero, or one that overflows"),
    ("exec", "An operation that the engine cannot run"),
    ("external", "A native call failed"),
    (
        "free",
        "Memory is released in a way that it was not allocated for",
    ),
    ("hang", "The program waits for itself for ever"),
    ("internal", "The engine failed on a path"),
    ("leak", "A heap block is unreachable at exit"),
    ("model", "A size had to be fixed"),
    ("overflow", "Integer arithmetic overflows"),
    ("overshift", "A shift by the width of its operand or more"),
    (
        "ptr",
        "An access outside a live object, or an invalid pointer",
    ),
    ("race", "Threads access memory without synchronising"),
    ("read_only", "A write to read-only memory"),
    ("signal", "The program raises a signal that means a crash"),
    ("solver", "The solver gave no answer"),
    ("uninit", "An uninitialised value is used"),
    ("user", "The harness misuses klee.h"),
];

impl Results {
    pub fn to_sarif(&self) -> String {
        let summary = &self.summary;
        let mut kinds: Vec<_> = summary
            .findings
            .iter()
            .map(|finding| finding.kind.as_str())
            .collect();
        kinds.sort_unstable();
        kinds.dedup();
        let (mut occurrences, mut line_hashes) = (HashMap::new(), HashMap::new());
        let results = summary.findings.iter().map(|finding| {
            let mut result = self.result(finding);
            let hash = fingerprint(finding);
            let hash = format!("{hash:08x}");
            let line_hash = match finding.fingerprint {
                Some(fingerprint) if finding.has_twin => fingerprint.to_string(),
                Some(fingerprint) => fingerprint.without_context(),
                None => hash.clone(),
            };
            result["partialFingerprints"] = json!({
                "kleeFinding/v1": numbered(hash, &mut occurrences),
                "primaryLocationLineHash": numbered(line_hash, &mut line_hashes),
            });
            result["ruleIndex"] = json!(kinds.partition_point(|kind| **kind < *finding.kind));
            result
        });
        let root = format!(
            "file://{}/",
            uri_path(&self.source_root).trim_end_matches('/')
        );
        let mut log = json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "klee",
                    "version": summary.release,
                    "rules": kinds.iter().map(|kind| rule(kind)).collect::<Vec<_>>(),
                }},
                "originalUriBaseIds": {SOURCE_ROOT: {"uri": root}},
                "columnKind": "unicodeCodePoints",
                "invocations": [{
                    "commandLine": summary.command_line,
                    "executionSuccessful": summary.status <= Status::Halted,
                    "toolExecutionNotifications": self.notifications(),
                }],
                "results": results.collect::<Vec<_>>(),
                "properties": {
                    "complete": summary.complete,
                    "bounds": summary.bounds,
                    "counts": summary.counts,
                    "coverage": summary.coverage,
                },
            }],
        });
        // An empty list would say that the program was analysed, and close its earlier findings.
        let has_not_begun = summary.status == Status::Failed && summary.counts.instructions == 0;
        if let Some(run) = log["runs"][0].as_object_mut().filter(|_| has_not_begun) {
            run.remove("results");
        }
        format!("{log:#}\n")
    }

    fn notifications(&self) -> Vec<Value> {
        let summary = &self.summary;
        let unsettled =
            (summary.status == Status::Running).then_some("The run has not ended, or was killed.");
        let failures = summary.error.as_deref().into_iter().chain(unsettled);
        let failures = failures.map(|text| json!({"level": "error", "message": message(text)}));
        let losses = summary.losses.iter().map(|lost| {
            let text = format!(
                "Exploration incomplete at {}: {} (x{})",
                lost.position, lost.description, lost.count
            );
            json!({"level": "warning", "message": message(&text)})
        });
        let bounds =
            summary.bounds.lines(NAMES_IN_MESSAGE).into_iter().map(
                |line| json!({"level": "note", "message": message(&format!("Bounds, {line}"))}),
            );
        let unmatched = summary.unmatched_known_findings.iter().map(|entry| {
            let text = format!(
                "Known finding not met: {} {}",
                entry.fingerprint, entry.description
            );
            json!({"level": "note", "message": message(&text)})
        });
        failures
            .chain(losses)
            .chain(bounds)
            .chain(unmatched)
            .collect()
    }

    fn result(&self, finding: &Finding) -> Value {
        let remarks = finding.remarks();
        let mut text = finding.message.clone();
        if let Some(label) = finding.label() {
            text += &format!(": {label}");
        }
        for note in remarks.iter().filter(|note| note.source.is_none()) {
            text += &format!("\n{}", note.text);
        }
        for input in finding.inputs.iter().take(INPUTS_IN_MESSAGE) {
            text += &format!("\nInput: {} = {}", printable(&input.name), input.value);
        }
        if let Some(confirmation) = &finding.confirmation {
            text += &format!("\nReplay: {}", confirmation.verdict);
        }
        let mut location = match &finding.source {
            Some(source) => self.excerpt_location(source),
            None => {
                json!({"physicalLocation": {"artifactLocation": self.artifact("", &self.summary.program)}})
            }
        };
        if let Some(frame) = own_frame(finding) {
            location["logicalLocations"] = function(frame);
        }
        let related = (1..).zip(&remarks).filter_map(|(id, note)| {
            let mut location = self.excerpt_location(note.source.as_ref()?);
            (location["id"], location["message"]) = (json!(id), message(&note.text));
            Some(location)
        });
        let frames = finding.stack.iter().map(|frame| {
            let place = frame.place.as_ref().filter(|_| !frame.is_library);
            let mut location = place.map_or(json!({}), |place| self.location(place));
            (location["logicalLocations"], location["message"]) =
                (function(frame), message(&frame.function));
            json!({"location": location})
        });
        let suppression = finding.accepted.as_ref().map(|reason| {
            json!({"kind": "external", "status": "accepted", "justification": printable(reason)})
        });
        json!({
            "ruleId": finding.kind,
            "level": if finding.is_bug { "error" } else { "warning" },
            "message": message(&text),
            "locations": [location],
            "relatedLocations": related.collect::<Vec<_>>(),
            "stacks": [{"frames": frames.collect::<Vec<_>>()}],
            "codeFlows": Vec::from_iter(self.code_flow(finding)),
            "suppressions": Vec::from_iter(suppression),
            "properties": {
                "fingerprint": finding.fingerprint,
                "commands": finding.commands,
                "output": finding.output,
                "test": self.test_of(finding),
                "inputs": finding.inputs,
                "confirmation": finding.confirmation,
            },
        })
    }

    /// The user's frames from the outermost in, which is the form of a stack that GitHub shows.
    fn code_flow(&self, finding: &Finding) -> Option<Value> {
        let (mut steps, mut callee) = (Vec::new(), None);
        for frame in &finding.stack {
            if let Some(place) = frame.place.as_ref().filter(|_| !frame.is_library) {
                let text = match callee.filter(|_| !steps.is_empty()) {
                    Some(callee) => format!("{} calls {callee}", frame.function),
                    None => format!("{}: {}", frame.function, finding.message),
                };
                let mut location = self.location(place);
                (location["logicalLocations"], location["message"]) =
                    (function(frame), message(&text));
                steps.push(location);
            }
            callee = Some(&frame.function);
        }
        let steps = steps.into_iter().rev().enumerate();
        let steps =
            Vec::from_iter(steps.map(|(depth, at)| json!({"location": at, "nestingLevel": depth})));
        (!steps.is_empty()).then(|| json!({"threadFlows": [{"locations": steps}]}))
    }

    fn artifact(&self, directory: &str, name: &str) -> Value {
        let path = self.locate(directory, name);
        match path.strip_prefix(&self.source_root) {
            Ok(relative) => json!({"uri": uri_path(relative), "uriBaseId": SOURCE_ROOT}),
            Err(_) => json!({"uri": format!("file://{}", uri_path(&path))}),
        }
    }

    fn location(&self, place: &Place) -> Value {
        let mut physical =
            json!({"artifactLocation": self.artifact(&place.directory, &place.file)});
        // Line 0 is how a compiler says that it does not know.
        if place.line > 0 {
            physical["region"] = json!({"startLine": place.line});
        }
        json!({"physicalLocation": physical})
    }

    fn excerpt_location(&self, source: &Excerpt) -> Value {
        let mut location = self.location(&source.place);
        if let Some(line) = source.own_line() {
            let (before, token, _) = source.split(line);
            let (physical, start) = (
                &mut location["physicalLocation"],
                before.chars().count() + 1,
            );
            physical["region"]["startColumn"] = json!(start);
            physical["region"]["endColumn"] = json!(start + token.chars().count());
            physical["contextRegion"] = json!({
                "startLine": source.first_line.max(1),
                "endLine": (source.first_line as usize + source.lines.len() - 1).max(1),
                "snippet": {"text": source.lines.join("\n")},
            });
        }
        location
    }
}

fn own_frame(finding: &Finding) -> Option<&Frame> {
    finding.stack.iter().find(|frame| !frame.is_library)
}

fn function(frame: &Frame) -> Value {
    json!([{"fullyQualifiedName": frame.function, "kind": "function"}])
}

/// `HASH:N` for the Nth time that `hash` is asked for.
fn numbered(hash: String, counts: &mut HashMap<String, u32>) -> String {
    let count = counts.entry(hash.clone()).or_default();
    *count += 1;
    format!("{hash}:{count}")
}

fn fingerprint(finding: &Finding) -> u32 {
    let source = finding.source.as_ref();
    let parts = [
        Some(finding.message.as_str()),
        source.map(|source| source.place.file.as_str()),
        source.and_then(Excerpt::own_line).map(str::trim),
        own_frame(finding).map(|frame| frame.function.as_str()),
    ];
    checksum(parts.map(Option::unwrap_or_default).join("\0").as_bytes())
}

fn rule(kind: &str) -> Value {
    let known = RULES.iter().find(|(name, _)| *name == kind);
    let description = known.map_or_else(
        || format!("A fault of the kind {kind}"),
        |(_, text)| (*text).to_owned(),
    );
    json!({"id": kind, "shortDescription": message(&description)})
}

/// In SARIF braces make a placeholder, and `[text](target)` a link.
fn message(text: &str) -> Value {
    let lines: Vec<_> = text
        .lines()
        .map(|line| printable(&line.replace('\t', " ")))
        .collect();
    let literal = lines.join("\n").replace('{', "{{").replace('}', "}}");
    json!({"text": literal.replace("](", "]\\(")})
}

fn uri_path(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATHS).to_string()
}
