//! Lets bitcode that the user compiled take part in a native build.

use std::fs;
use std::path::{Path, PathBuf};

use klee_module::InputFile;

use crate::clang::Clang;
use crate::error::{DriverError, OrCannot, Result};
use crate::files;
use crate::sources::Unit;

/// A sanitizer checks only the functions that have its attribute, which clang adds to sources alone.
const ATTRIBUTES: [(&str, &str); 3] = [
    ("-fsanitize=address", "sanitize_address "),
    ("-fsanitize=memory", "sanitize_memory "),
    ("-fsanitize=thread", "sanitize_thread "),
];

/// The file of `unit`, or else the members of that archive, which are written beside `text`.
fn modules_of(unit: &Unit, text: &Path) -> Result<Vec<PathBuf>> {
    let file = InputFile::open(&unit.path())?;
    let mut modules = Vec::new();
    for (index, member) in file.members()?.into_iter().enumerate() {
        if member.name == file.name {
            return Ok(vec![unit.path()]);
        }
        let path = text.with_extension(format!("{index}.bc"));
        files::write(&path, member.bytes)?;
        modules.push(path);
    }
    Ok(modules)
}

/// Writes `unit` to `text` as IR that the sanitizers among `flags` will check, and gives that unit.
pub(super) fn prepare(clang: &Clang, unit: &Unit, flags: &[&str], text: &Path) -> Result<Unit> {
    let mut command = clang.command();
    command.args(["-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
    command.args(&unit.flags).args(["-x", "ir"]);
    for (index, module) in modules_of(unit, text)?.into_iter().enumerate() {
        if index > 0 {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]);
        }
        command.arg(module);
    }
    let outcome = clang.run(command.arg("-o").arg(text))?;
    if !outcome.succeeded {
        outcome.show();
        return Err(DriverError::NativeBuild("see the compiler's errors above"));
    }
    let is_wanted = |(flag, _): &&(&str, &str)| flags.iter().any(|it| it.starts_with(flag));
    let added = String::from_iter(ATTRIBUTES.iter().filter(is_wanted).map(|(_, name)| *name));
    let module = fs::read_to_string(text).or_cannot("read", text)?;
    let mut module = String::from_iter(module.split_inclusive('\n').map(|line| {
        match line.starts_with("attributes #") {
            true => line.replacen("{ ", &format!("{{ {added}"), 1),
            false => line.to_owned(),
        }
    }));
    // A macro renames the `main` of a source, and means nothing to bitcode.
    let mut macros = unit.flags.iter().filter_map(|flag| flag.to_str());
    if let Some(name) = macros.find_map(|flag| flag.strip_prefix("-Dmain=")) {
        module = module.replace("@main(", &format!("@{name}("));
    }
    files::write(text, module)?;
    Ok(Unit {
        file: text.to_owned(),
        ..unit.clone()
    })
}
