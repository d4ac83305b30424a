//! The `RUN:` form of a test: shell commands that must all succeed.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Case, SELF_CHECK_FLAG};
use crate::process::{self, shell_words};
use crate::toolchain::{self, Language};

pub fn run(case: &Case) -> Result<()> {
    let substitutions = substitutions(case);
    let inherited = env::var_os("PATH").unwrap_or_default();
    let ours = [toolchain::tool_directory(), toolchain::LLVM_TOOLS.into()];
    let search_path = env::join_paths(ours.into_iter().chain(env::split_paths(&inherited)))?;
    for line in &case.spec.run_lines {
        let mut shell = Command::new("bash");
        shell
            .args(["-e", "-o", "pipefail", "-c"])
            .arg(substitute(line, &substitutions))
            .env("PATH", &search_path)
            .current_dir(case.scratch);
        let finished = process::run(&shell, case.spec.limit)?;
        ensure!(finished.status.success(), "RUN: {line}\n{finished}");
    }
    Ok(())
}

fn substitutions(case: &Case) -> Vec<(&'static str, String)> {
    let path = |path: &Path| shell_words([path]);
    let compiler = |mut command: Command| {
        command.args(&case.spec.cflags).args(&case.variant.cflags);
        shell_words(
            [command.get_program()]
                .into_iter()
                .chain(command.get_args()),
        )
    };
    let bitcode = |language| compiler(toolchain::bitcode_compiler(language, case.variant.clang));
    let native = |language| compiler(toolchain::native_compiler(language));
    let klee_flags = shell_words(&case.variant.klee_flags);
    vec![
        ("s", path(case.source)),
        ("S", path(case.source.parent().unwrap_or(case.source))),
        ("t", path(&case.scratch.join("t"))),
        ("suite", path(toolchain::suite_directory())),
        ("include", path(&toolchain::include_directory())),
        ("clang", bitcode(Language::C)),
        ("clangxx", bitcode(Language::Cxx)),
        ("cc", native(Language::C)),
        ("cxx", native(Language::Cxx)),
        ("klee", format!("klee {SELF_CHECK_FLAG} {klee_flags}")),
        ("check", format!("FileCheck {}", path(case.source))),
        // `not` takes any failure, even a panic.
        ("status", r#"bash -c '"$@"; test $? = $0'"#.to_owned()),
    ]
}

/// Replaces each `%name` that is known, and `%%` by `%`.
fn substitute(line: &str, substitutions: &[(&str, String)]) -> String {
    let mut result = String::new();
    let mut rest = line;
    while let Some((before, after)) = rest.split_once('%') {
        result += before;
        let is_not_letter = |character: char| !character.is_ascii_alphabetic();
        let (name, after_name) = after.split_at(after.find(is_not_letter).unwrap_or(after.len()));
        let (replacement, unread) = match substitutions.iter().find(|(known, _)| *known == name) {
            Some((_, replacement)) => (replacement.as_str(), after_name),
            None => ("%", after.strip_prefix('%').unwrap_or(after)),
        };
        result += replacement;
        rest = unread;
    }
    result + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_known_names_are_replaced() {
        let substitutions = [("s", "a%s.c".to_owned()), ("t", "tmp".to_owned())];
        let replaced = substitute("%s %t.bc %t2 %status %%s %d %", &substitutions);
        assert_eq!(replaced, "a%s.c tmp.bc tmp2 %status %s %d %");
    }
}
