//! What a run's verdict holds for: the sizes of its inputs, what it held fixed, and what it did not
//! check.
//!
//! Invariant: bounds are a set, so the order in which workers and parts of a run add them does not
//! show. They name variables and files, and never hold their contents.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::printable;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bounds(BTreeSet<Bound>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bound {
    pub kind: BoundKind,
    /// A phrase, or the name of a variable, a file or a function.
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BoundKind {
    /// How many symbolic inputs there are, and how long.
    Input,
    /// Something that the program read, and that had one value on every path.
    Fixed,
    /// An environment variable that it asked for.
    Variable,
    /// A file or directory of the host's that it read.
    File,
    /// A function that ran natively, with whatever the host answered.
    NativeCall,
    /// A check that was off, by the name that the options give it.
    CheckOff,
    /// Another kind of fault or behaviour that was not looked for.
    Unchecked,
}

/// The bounds under one heading.
pub struct BoundGroup {
    pub heading: &'static str,
    /// The bounds in words, each of which is safe to print.
    pub phrases: Vec<String>,
}

const HEADINGS: [(&str, &[BoundKind]); 3] = {
    use BoundKind::*;
    [
        ("inputs", &[Input]),
        ("held fixed", &[Fixed, Variable, File, NativeCall]),
        ("not checked", &[CheckOff, Unchecked]),
    ]
};

impl Bounds {
    pub fn add(&mut self, kind: BoundKind, description: impl Into<String>) {
        let description = description.into();
        self.0.insert(Bound { kind, description });
    }

    pub fn remove(&mut self, kind: BoundKind, description: impl Into<String>) {
        let description = description.into();
        self.0.remove(&Bound { kind, description });
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn of_kind(&self, kind: BoundKind) -> impl Iterator<Item = &str> {
        let bounds = self.0.iter().filter(move |bound| bound.kind == kind);
        bounds.map(|bound| bound.description.as_str())
    }

    /// The headings that have bounds. Only `most_names` names of each kind are spelt out.
    pub fn groups(&self, most_names: usize) -> Vec<BoundGroup> {
        let groups = HEADINGS.iter().map(|(heading, kinds)| {
            let phrases = kinds
                .iter()
                .flat_map(|kind| self.phrases(*kind, most_names));
            BoundGroup {
                heading,
                phrases: phrases.collect(),
            }
        });
        groups.filter(|group| !group.phrases.is_empty()).collect()
    }

    fn phrases(&self, kind: BoundKind, most_names: usize) -> Vec<String> {
        let items: Vec<_> = self.of_kind(kind).map(printable).collect();
        let (shown, rest) = items.split_at(items.len().min(most_names));
        let names = match rest.len() {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        };
        let plural = if items.len() == 1 { "" } else { "s" };
        vec![match kind {
            _ if items.is_empty() => return items,
            BoundKind::Input | BoundKind::Fixed | BoundKind::Unchecked => return items,
            BoundKind::Variable => format!("the variable{plural} {names}"),
            BoundKind::File => format!("the file{plural} {names}"),
            BoundKind::NativeCall => format!("the native call{plural} {names}"),
            BoundKind::CheckOff => format!("{names} (--check)"),
        }]
    }

    /// One line for each of the [groups](Self::groups).
    pub fn lines(&self, most_names: usize) -> Vec<String> {
        let groups = self.groups(most_names).into_iter();
        groups
            .map(|group| format!("{}: {}", group.heading, group.phrases.join("; ")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_short_printable_and_in_one_order() {
        let mut bounds = Bounds::default();
        for name in ["TZ", "HOME", "A\nB", "HOME"] {
            bounds.add(BoundKind::Variable, name);
        }
        bounds.add(BoundKind::Unchecked, "failing calls");
        bounds.add(BoundKind::File, "/etc/passwd");
        bounds.add(BoundKind::Fixed, "the clock");
        assert_eq!(
            bounds.lines(2),
            [
                "held fixed: the clock; the variables A\\nB, HOME and 1 more; the file /etc/passwd",
                "not checked: failing calls"
            ]
        );
    }
}
