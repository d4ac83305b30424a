//! Input files for a test, made with LLVM's own tools.

use std::path::PathBuf;
use std::process::Command;

use klee_ir::Program;
use klee_module::{LoadConfig, LoadError, Loaded};

use crate::invariants;

pub const MAIN: &str = "define i32 @main() { ret i32 0 }\n";

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn run(&self, command: &str) {
        let mut words = command.split_whitespace();
        let mut process = Command::new(words.next().unwrap());
        let output = process.args(words).current_dir(&self.0).output().unwrap();
        assert!(
            output.status.success(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    pub fn assemble(&self, name: &str, text: &str) -> PathBuf {
        self.write("input.ll", text);
        self.run(&format!("llvm-as-19 input.ll -o {name}"));
        self.path(name)
    }

    pub fn compile(&self, compiler: &str, source: &str) -> PathBuf {
        self.write("input.c", source);
        self.run(&format!("{compiler} -emit-llvm -c input.c"));
        self.path("input.bc")
    }

    /// `flags` are those of `ar`.
    pub fn archive(&self, name: &str, flags: &str, members: &[&str]) -> PathBuf {
        let mut command = format!("llvm-ar-19 {flags} {name}");
        for (number, text) in members.iter().enumerate() {
            self.assemble(&format!("{number}.bc"), text);
            command += &format!(" {number}.bc");
        }
        self.run(&command);
        self.path(name)
    }
}

/// Loads `input`, and checks the invariants of the result.
pub fn load(input: PathBuf, config: LoadConfig) -> Result<Loaded, LoadError> {
    let loaded = klee_module::load(&LoadConfig { input, ..config })?;
    invariants::check(&loaded.program);
    Ok(loaded)
}

pub fn load_text(text: &str, config: LoadConfig) -> Result<Loaded, LoadError> {
    load(Scratch::new().write("input.ll", text), config)
}

pub fn lower(text: &str) -> Program {
    load_text(text, LoadConfig::default()).unwrap().program
}

pub fn dump(program: &Program, function: &str) -> String {
    program.dump(program.function_named(function).expect(function))
}

pub fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}
