//! Runs tests on a native build of Coreutils, confined.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use klee_test_suite::toolchain;

use super::build::Build;
use super::exploration::ENVIRONMENT;

const REPLAY_SECONDS: &str = "5";
/// More output than this is not compared.
pub const LONGEST_OUTPUT: u64 = 1 << 20;
const ENDING: &[u8] = b"KLEE-REPLAY: NOTE: EXIT STATUS: ";
const NOTE: &[u8] = b"KLEE-REPLAY: ";

#[derive(Debug, PartialEq, Eq)]
pub struct NativeRun {
    pub arguments: String,
    /// `NORMAL`, `ABNORMAL 3`, `CRASHED signal 11` or `TIMED OUT`.
    pub ending: String,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A klee-replay that lacks only its further options, the program and the tests.
pub fn replayer(build: &Build) -> Command {
    let mut command = Command::new(toolchain::tool_directory().join("klee-replay"));
    command
        .current_dir(build.native_directory())
        .env_clear()
        .envs(ENVIRONMENT)
        .env("KLEE_REPLAY_TIMEOUT", REPLAY_SECONDS)
        .stdin(Stdio::null())
        .arg("--require-sandbox");
    command
}

impl NativeRun {
    /// `error` is the kind that the engine reported, which the sanitizer is set up to see.
    pub fn of(build: &Build, name: &str, test: &Path, error: Option<&str>) -> Result<Self> {
        let printed = tempfile::NamedTempFile::new()?;
        let sanitizer_options = format!(
            "symbolize=0:allocator_may_return_null=1:detect_leaks={}",
            u8::from(error == Some("leak"))
        );
        let mut command = replayer(build);
        command.arg(format!("./{name}")).arg(test);
        command.env("ASAN_OPTIONS", sanitizer_options);
        command.env("MSAN_OPTIONS", "symbolize=0");
        if error == Some("ptr") {
            let library = build.native_directory().join("heap_arguments.so");
            command.env("LD_PRELOAD", library);
        }
        // The file is opened anew because `shred -` leaves O_DIRECT set, under which our read fails.
        let finished = command.stdout(printed.reopen()?).output();
        let finished = finished.context("cannot run klee-replay")?;
        let complaint = || String::from_utf8_lossy(&finished.stderr).into_owned();
        ensure!(finished.status.success(), complaint());

        let mut stdout = Vec::new();
        printed.take(LONGEST_OUTPUT).read_to_end(&mut stdout)?;
        Self::parse(stdout, &finished.stderr).with_context(complaint)
    }

    /// Separates the program's standard error from klee-replay's notes around it.
    fn parse(stdout: Vec<u8>, notes: &[u8]) -> Option<Self> {
        let (mut rest, mut arguments) = (notes, None);
        while rest.starts_with(NOTE) && !rest.starts_with(ENDING) {
            let (line, following) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let line = String::from_utf8_lossy(line);
            if let Some((_, words)) = line.split_once("Arguments: ") {
                arguments = Some(words.trim_end().to_owned());
            }
            rest = following;
        }
        let end = rest
            .windows(ENDING.len())
            .rposition(|text| text == ENDING)?;
        let ending = String::from_utf8_lossy(&rest[end + ENDING.len()..]);
        Some(Self {
            arguments: arguments?,
            ending: ending.split_once(" (")?.0.to_owned(),
            stdout,
            stderr: rest[..end].to_vec(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notes_are_told_from_the_program_s_text() {
        let notes = b"KLEE-REPLAY: NOTE: Test file: a.ktest\n\
            KLEE-REPLAY: NOTE: Arguments: \"./rm\" \"-i\" \n\
            rm: one\nremove? KLEE-REPLAY: NOTE: EXIT STATUS: ABNORMAL 1 (0 seconds)\n";
        let expected = NativeRun {
            arguments: "\"./rm\" \"-i\"".to_owned(),
            ending: "ABNORMAL 1".to_owned(),
            stdout: Vec::new(),
            stderr: b"rm: one\nremove? ".to_vec(),
        };
        assert_eq!(NativeRun::parse(Vec::new(), notes), Some(expected));
        assert_eq!(NativeRun::parse(Vec::new(), &notes[..80]), None);
    }
}
