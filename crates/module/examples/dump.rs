//! Prints the register IR of a program: `dump [--optimize] PROGRAM [RUNTIME-LIBRARY...]`.

use std::process::ExitCode;

use klee_module::{Library, LoadConfig};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let config = LoadConfig {
        optimize: arguments.next_if(|word| word == "--optimize").is_some(),
        input: arguments.next().unwrap_or_else(|| "-".into()).into(),
        libraries: arguments
            .map(|path| Library {
                path: path.into(),
                is_runtime: true,
            })
            .collect(),
        ..LoadConfig::default()
    };
    let loaded = match klee_module::load(&config) {
        Ok(loaded) => loaded,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    loaded
        .warnings
        .iter()
        .for_each(|warning| eprintln!("warning: {warning}"));
    for (id, function) in loaded.program.functions.iter_enumerated() {
        match &function.body {
            Some(body) => print!(
                "{} ({} registers)\n{}",
                function.name,
                body.registers,
                loaded.program.dump(id)
            ),
            None => println!("{} (declared)", function.name),
        }
    }
    ExitCode::SUCCESS
}
