//! Runs a batch of programs natively under the sanitizers, each piece on every input.
//!
//! They are AddressSanitizer, UBSan and LeakSanitizer, and MemorySanitizer for a piece with unset
//! variables. `complete/sanitized.c` adds libFuzzer's rules and a budget of steps for loops.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use klee_test_suite::process;
use klee_test_suite::toolchain::DEFAULT_CLANG;

use super::program::Program;
use crate::campaign::TOOL_LIMIT;
use crate::complete::compiler::Compiler;

const USUAL: &str = "-fsanitize=address,integer-divide-by-zero,shift-exponent,signed-integer-overflow,\
    array-bounds,float-cast-overflow,builtin";
const MEMORY: &str = "-fsanitize=memory";
/// No stack is unwound or named, which would take longer than the runs.
const OPTIONS: &str = "symbolize=0:malloc_context_size=2:report_error_type=1:log_path=stdout";

/// The sanitizer's name for the first fault of each piece on each input.
#[derive(Default)]
pub struct Faults(BTreeMap<(usize, u8), String>);

impl Faults {
    pub fn of(&self, piece: usize, input: u8) -> Option<&str> {
        self.0.get(&(piece, input)).map(String::as_str)
    }

    pub fn kinds(&self) -> BTreeSet<&str> {
        self.0.values().map(String::as_str).collect()
    }
}

/// The compilers for one set of sanitizers.
struct Build {
    sanitizers: &'static str,
    c: Compiler,
    cxx: Compiler,
    driver: PathBuf,
}

pub struct Oracle {
    directory: PathBuf,
    usual: Build,
    memory: Build,
}

impl Oracle {
    pub fn new(directory: PathBuf) -> Result<Self> {
        let build = |sanitizers, name: &str| {
            let home = directory.join(name);
            fs::create_dir_all(&home)?;
            let compiler = |language, flags: &[&str]| {
                let mut driver = clang(sanitizers);
                driver.args(["-c", "-DNATIVE"]).args(flags);
                Compiler::behind(driver, language)
            };
            let counting = ["-fsanitize-coverage=trace-pc,no-prune", "-stdlib=libc++"];
            anyhow::Ok(Build {
                sanitizers,
                c: compiler("c", &counting)?,
                cxx: compiler("c++", &counting)?,
                driver: compiler("c", &[])?
                    .compile_driver("sanitized.c", &home)?
                    .with_extension("o"),
            })
        };
        Ok(Self {
            usual: build(USUAL, "usual")?,
            memory: build(MEMORY, "memory")?,
            directory,
        })
    }

    /// Gives the faults of each program.
    pub fn run(&self, programs: &[Program]) -> Result<Vec<Faults>> {
        let batch = tempfile::tempdir_in(&self.directory)?;
        let path = |program: &Program| batch.path().join(program.file_name());
        let mut faults = BTreeMap::<PathBuf, Faults>::new();
        for program in programs {
            fs::write(path(program), &program.text)?;
        }
        let uninit = programs
            .iter()
            .filter(|program| program.needs_memory_sanitizer);
        for (build, chosen) in [
            (&self.usual, Vec::from_iter(programs)),
            (&self.memory, uninit.collect()),
        ] {
            let files = |is_cxx| {
                Vec::from_iter(
                    chosen
                        .iter()
                        .filter(|it| it.is_cxx == is_cxx)
                        .map(|it| path(it)),
                )
            };
            let printed = build.run(&files(false), &files(true), batch.path().join("all"));
            for line in printed.context("a generated program is at fault")?.lines() {
                let words = <[&str; 4]>::try_from(Vec::from_iter(line.rsplitn(4, ' '))).ok();
                let [kind, input, piece, source] =
                    words.with_context(|| format!("the driver printed '{line}'"))?;
                let known = &mut faults.entry(source.into()).or_default().0;
                known
                    .entry((piece.parse()?, input.parse()?))
                    .or_insert(kind.to_owned());
            }
        }
        let of = |program| faults.remove(&path(program)).unwrap_or_default();
        Ok(programs.iter().map(of).collect())
    }
}

impl Build {
    /// Gives what `complete/sanitized.c` prints.
    fn run(&self, c: &[PathBuf], cxx: &[PathBuf], executable: PathBuf) -> Result<String> {
        if c.is_empty() && cxx.is_empty() {
            return Ok(String::new());
        }
        self.c.compile(c)?;
        self.cxx.compile(cxx)?;
        let mut linker = clang(self.sanitizers);
        linker.args(["--driver-mode=g++", "-stdlib=libc++", "-Wl,--wrap=exit"]);
        linker.args(c.iter().chain(cxx).map(|source| source.with_extension("o")));
        process::succeed(
            linker.arg(&self.driver).arg("-o").arg(&executable),
            TOOL_LIMIT,
        )?;
        let mut command = Command::new(executable);
        for name in ["ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS"] {
            command.env(name, OPTIONS);
        }
        // No piece's frame is live at the check, but its stale pointers are still on the stack.
        command.env("LSAN_OPTIONS", "use_stacks=0:use_registers=0");
        Ok(process::succeed(&command, TOOL_LIMIT)?.stdout)
    }
}

fn clang(sanitizers: &str) -> Command {
    let mut clang = Command::new(format!("clang-{DEFAULT_CLANG}"));
    clang.args([sanitizers, "-fno-sanitize-recover=all"]);
    clang
}
