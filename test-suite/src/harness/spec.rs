//! Reads what a test file asks for: its header, its `//~` marks and its `RUN:` lines.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::toolchain::chosen_clang;

const COMMENT_SIGNS: [&str; 3] = ["//", ";", "#"];
const ERROR_MARK: &str = "//~";
const DEFAULT_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Spec {
    pub cflags: Vec<String>,
    /// Present if the file expects anything of an exploration.
    pub exploration: Option<Exploration>,
    pub run_lines: Vec<String>,
    /// How many of the runs that the `RUN:` lines leave are complete, and how many they leave.
    pub complete_runs: Option<(usize, usize)>,
    /// The time that each command may take.
    pub limit: Duration,
    clang_versions: Vec<u32>,
    cflags_choices: Vec<String>,
    klee_choices: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Exploration {
    pub klee_flags: Vec<String>,
    pub arguments: Vec<String>,
    pub error_kinds: BTreeSet<String>,
    /// Lines and the kinds of error that are marked on them.
    pub error_marks: BTreeSet<(usize, String)>,
    /// Names in the summary and their values.
    pub counts: Vec<(&'static str, u64)>,
    pub complete: Option<bool>,
    /// The exit statuses that are right. With any, the engine is given the source.
    pub statuses: Vec<i32>,
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
    pub absent_from_stderr: Vec<String>,
    pub skip_replay: bool,
}

/// One cell of a file's matrix.
#[derive(Debug)]
pub struct Variant {
    /// What the test's name gets after the file's: nothing, or such as `[clang-13,-O2]`.
    pub label: String,
    pub clang: u32,
    pub cflags: Vec<String>,
    pub klee_flags: Vec<String>,
}

impl Spec {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&klee_support::text::read_to_string(path)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut spec = Self {
            limit: DEFAULT_LIMIT,
            run_lines: run_lines(text)?,
            ..Self::default()
        };
        for line in text.lines().map_while(comment) {
            let is_key_letter = |letter: char| letter.is_ascii_lowercase() || letter == '-';
            if let Some((key, value)) = line.split_once(':')
                && key.chars().all(is_key_letter)
            {
                spec.set(key, value.trim())
                    .with_context(|| format!("in the header line '{line}'"))?;
            }
        }
        for (index, line) in text.lines().enumerate() {
            let kinds = line.split_once(ERROR_MARK).map_or("", |(_, kinds)| kinds);
            for kind in kinds.split_whitespace() {
                let exploration = spec.exploration.get_or_insert_default();
                exploration.error_kinds.insert(kind.to_owned());
                exploration.error_marks.insert((index + 1, kind.to_owned()));
            }
        }
        ensure!(
            spec.exploration.is_some() || !spec.run_lines.is_empty(),
            "the file expects nothing: give it an 'errors:' header or a RUN line"
        );
        let is_pinned = |it: &Exploration| it.complete.is_some() || !it.statuses.is_empty();
        ensure!(
            spec.exploration.as_ref().is_none_or(is_pinned),
            "the header does not pin the verdict: add 'complete: yes' or 'complete: no'"
        );
        ensure!(
            !text.contains("CHECK:") || !spec.run_lines.is_empty(),
            "no RUN line reads the file's CHECK lines"
        );
        Ok(spec)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let choices = || value.split('|').map(|choice| choice.trim().to_owned());
        match key {
            "cflags" => self.cflags.extend(words(value)?),
            "timeout" => self.limit = Duration::from_secs(value.parse()?),
            "each-clang" => {
                let versions = choices().map(|version| version.parse());
                self.clang_versions = versions.collect::<Result<_, _>>()?;
            }
            "complete-runs" => {
                let (complete, all) = value.split_once(" of ").context("write 'N of M'")?;
                self.complete_runs = Some((complete.parse()?, all.parse()?));
            }
            "each-cflags" => self.cflags_choices = choices().collect(),
            "each-klee" => self.klee_choices = choices().collect(),
            _ => self.exploration.get_or_insert_default().set(key, value)?,
        }
        Ok(())
    }

    /// Every combination of the `each-` lines.
    pub fn variants(&self) -> Vec<Variant> {
        let split = |flags: &str| flags.split_whitespace().map(str::to_owned).collect();
        let mut variants = Vec::new();
        for clang in each_or_none(&self.clang_versions) {
            for cflags in each_or_none(&self.cflags_choices) {
                for klee_flags in each_or_none(&self.klee_choices) {
                    let clang_name = clang.map(|version| format!("clang-{version}"));
                    let parts = [clang_name.as_ref(), cflags, klee_flags];
                    let parts: Vec<_> = parts.into_iter().flatten().cloned().collect();
                    variants.push(Variant {
                        label: match parts.as_slice() {
                            [] => String::new(),
                            _ => format!("[{}]", parts.join(",").replace(' ', ",")),
                        },
                        clang: clang.copied().unwrap_or_else(chosen_clang),
                        cflags: cflags.map_or_else(Vec::new, |flags| split(flags)),
                        klee_flags: klee_flags.map_or_else(Vec::new, |flags| split(flags)),
                    });
                }
            }
        }
        variants
    }
}

impl Exploration {
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match (key, value) {
            ("klee", _) => self.klee_flags.extend(words(value)?),
            ("args", _) => self.arguments.extend(words(value)?),
            ("errors", "none") => {}
            ("errors", _) => self.error_kinds.extend(words(value)?),
            ("status", _) => {
                self.statuses = value.split(' ').map(str::parse).collect::<Result<_, _>>()?
            }
            ("paths", _) => self.counts.push(("completed paths", value.parse()?)),
            ("partial", _) => self
                .counts
                .push(("partially completed paths", value.parse()?)),
            ("tests", _) => self.counts.push(("generated tests", value.parse()?)),
            ("complete", "yes" | "no") => self.complete = Some(value == "yes"),
            ("complete", _) => bail!("write 'yes' or 'no'"),
            ("stdout" | "stderr" | "stderr-not", "") => bail!("the text is missing"),
            ("stdout", _) => self.stdout.push(value.to_owned()),
            ("stderr", _) => self.stderr.push(value.to_owned()),
            ("stderr-not", _) => self.absent_from_stderr.push(value.to_owned()),
            ("no-replay", "") => bail!("say why a native run cannot confirm the tests"),
            ("no-replay", _) => self.skip_replay = true,
            _ => bail!("unknown key; start prose with a capital letter"),
        }
        Ok(())
    }
}

fn each_or_none<Choice>(choices: &[Choice]) -> Vec<Option<&Choice>> {
    match choices {
        [] => vec![None],
        _ => choices.iter().map(Some).collect(),
    }
}

fn words(value: &str) -> Result<Vec<String>> {
    shlex::split(value).context("a quote is not closed")
}

/// The text of a line that is all comment.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let text = COMMENT_SIGNS
        .iter()
        .find_map(|sign| line.strip_prefix(sign));
    text.map(str::trim)
}

fn run_lines(text: &str) -> Result<Vec<String>> {
    let mut commands = Vec::new();
    let mut unfinished = String::new();
    for line in text.lines() {
        let Some(part) = comment(line).unwrap_or(line).strip_prefix("RUN:") else {
            continue;
        };
        match part.trim().strip_suffix('\\') {
            Some(start) => unfinished += start,
            None => commands.push(std::mem::take(&mut unfinished) + part.trim()),
        }
    }
    ensure!(unfinished.is_empty(), "the last RUN line ends with '\\'");
    Ok(commands)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn header_marks_and_run_lines_combine() {
        let text = "// errors: div\n// complete: yes\n// Prose: ignored\n// RUN: a \\\n// RUN: b\nf(); //~ ptr\n";
        let spec = Spec::parse(text).unwrap();
        let exploration = spec.exploration.unwrap();
        assert_eq!(spec.run_lines, ["a b"]);
        assert_eq!(Vec::from_iter(exploration.error_kinds), ["div", "ptr"]);
        assert_eq!(exploration.error_marks, [(6, "ptr".to_owned())].into());
    }

    #[test]
    fn the_matrix_is_a_product() {
        let text = "; each-clang: 13 | 19\n; each-cflags: -O0 | -O2 -g0\n; complete: no\n";
        let variants = Spec::parse(text).unwrap().variants();
        assert_eq!(variants.len(), 4);
        assert_eq!(variants[1].label, "[clang-13,-O2,-g0]");
        assert_eq!(variants[1].cflags, ["-O2", "-g0"]);
    }

    #[test]
    fn a_file_that_could_check_less_than_it_says_is_refused() {
        let cases = [
            ("int main() {}", "expects nothing"),
            ("// cflags: -O2", "expects nothing"),
            ("// path: 3", "unknown key"),
            ("// paths: three", "invalid digit"),
            ("// no-replay:", "say why"),
            ("// errors: none", "does not pin the verdict"),
            ("// complete-runs: 2", "N of M"),
            ("// complete: yes\n// CHECK: text", "no RUN line"),
            ("RUN: a \\", "ends with"),
        ];
        for (text, expected) in cases {
            let message = format!("{:#}", Spec::parse(text).unwrap_err());
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
