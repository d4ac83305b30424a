//! What a program does natively on every input, and whether a run's tests tell all of it.
//!
//! Invariant: a test counts for the outcome that its input has natively, and only if the engine
//! predicted just that.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

pub struct Outcomes {
    /// What `complete/native.c` prints: a line for each input.
    printed: String,
    lines: Vec<Range<usize>>,
    /// The first input with each outcome.
    first_inputs: BTreeMap<String, usize>,
}

pub struct Claim {
    /// The input's bytes as a little-endian number.
    pub input: usize,
    pub prediction: Prediction,
}

#[derive(Debug)]
pub enum Prediction {
    /// The program ends normally and prints this line.
    Exit(String),
    /// The program has an error of this kind.
    Fault(String),
}

impl Outcomes {
    pub fn parse(printed: String) -> Self {
        let (mut lines, mut first_inputs) = (Vec::new(), BTreeMap::new());
        let (mut start, mut previous) = (0, None);
        for (input, line) in printed.split_terminator('\n').enumerate() {
            lines.push(start..start + line.len());
            start += line.len() + 1;
            let outcome = outcome(line);
            if previous.replace(outcome) != Some(outcome) && !first_inputs.contains_key(outcome) {
                first_inputs.insert(outcome.to_owned(), input);
            }
        }
        Self {
            printed,
            lines,
            first_inputs,
        }
    }

    pub fn count(&self) -> usize {
        self.first_inputs.len()
    }

    /// Fails unless every claim is true, and each outcome is some claim's.
    pub fn check(&self, claims: &[Claim]) -> Result<()> {
        let mut missed = self.first_inputs.clone();
        let all = missed.len();
        for Claim { input, prediction } in claims {
            let line = self
                .lines
                .get(*input)
                .context("a test's input is too long")?;
            let actual = &self.printed[line.clone()];
            let is_true = match prediction {
                Prediction::Exit(line) => line == actual,
                Prediction::Fault(kind) => actual.split(' ').next() == Some(kind),
            };
            ensure!(
                is_true,
                "on input {input:#06x} the engine predicts {prediction:?}, but the native run gives '{actual}'"
            );
            missed.remove(outcome(actual));
        }
        if let Some((outcome, input)) = missed.first_key_value() {
            let count = missed.len();
            bail!(
                "no test reaches {count} of {all} outcomes, such as '{outcome}' of input {input:#06x}"
            );
        }
        Ok(())
    }
}

/// A line without the result, which differs between the inputs of one path.
fn outcome(line: &str) -> &str {
    line.rsplit_once(' ').map_or(line, |(outcome, _)| outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_lie_is_noticed() {
        let outcomes = Outcomes::parse("exit 5 10\nexit 5 11\ndiv 30 -\n".to_owned());
        let exit = |input, line: &str| Claim {
            input,
            prediction: Prediction::Exit(line.to_owned()),
        };
        let fault = |input, kind: &str| Claim {
            input,
            prediction: Prediction::Fault(kind.to_owned()),
        };
        let cases = [
            (
                "the truth",
                vec![exit(1, "exit 5 11"), fault(2, "div")],
                true,
            ),
            (
                "a missed fault",
                vec![exit(0, "exit 5 10"), exit(1, "exit 5 11")],
                false,
            ),
            ("a missed exit", vec![fault(2, "div")], false),
            (
                "a wrong result",
                vec![exit(1, "exit 5 10"), fault(2, "div")],
                false,
            ),
            (
                "a wrong kind",
                vec![exit(1, "exit 5 11"), fault(2, "ptr")],
                false,
            ),
            (
                "a false finding",
                vec![fault(0, "div"), fault(2, "div")],
                false,
            ),
        ];
        for (name, claims, is_accepted) in cases {
            assert_eq!(outcomes.check(&claims).is_ok(), is_accepted, "{name}");
        }
    }
}
