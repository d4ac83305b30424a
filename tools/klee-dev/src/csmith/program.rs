//! Generates a program, and adds a main function that offers its global variables as inputs.
//!
//! Invariant: no input holds a pointer or is constant, so every value of the inputs is legal and
//! means the same to the engine and to a native build.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use klee_test_suite::process;

use crate::csmith::TOOL_LIMIT;

/// Programs of about 15 kB, which still use every feature that Csmith has by default.
const SIZE_OPTIONS: [&str; 5] = [
    "--max-funcs 4",
    "--max-block-depth 3",
    "--max-expr-complexity 6",
    "--max-array-dim 2",
    "--max-array-len-per-dim 4",
];

/// The C text for `seed`. Csmith leaves a file in `directory`.
pub fn generate(seed: u64, full_size: bool, directory: &Path) -> Result<String> {
    let mut csmith = Command::new("csmith");
    csmith.current_dir(directory);
    csmith.args(["--concise", "--no-argc", "--seed", &seed.to_string()]);
    if !full_size {
        csmith.args(SIZE_OPTIONS.iter().flat_map(|option| option.split(' ')));
    }
    let mut text = process::succeed(&csmith, TOOL_LIMIT)?.stdout;
    let mut main = String::from("#undef main\nint main(void) {\n  choose_mode();\n");
    for (name, unit) in inputs(&text) {
        writeln!(
            main,
            "  offer_input(&{name}, sizeof {name}, {unit}, \"{name}\");"
        )?;
    }
    text += &main;
    text += "  generated_main();\n  report_checksum();\n}\n";
    Ok(text)
}

/// The names of the variables that can be inputs, and the sizes of the integers in them.
fn inputs(text: &str) -> Vec<(&str, usize)> {
    let mut types_with_pointers = HashSet::new();
    let mut open_type = None;
    let mut inputs = Vec::new();
    for line in text.lines() {
        let declaration = line.split(" = ").next().unwrap_or_default();
        let words: Vec<_> = declaration.split([' ', '[']).collect();
        let has_pointer = declaration.contains('*')
            || words.iter().any(|word| types_with_pointers.contains(word));
        match (&words[..], open_type) {
            (["struct" | "union", tag, "{"], _) => open_type = Some(*tag),
            (["};"], _) => open_type = None,
            (_, Some(tag)) if has_pointer => _ = types_with_pointers.insert(tag),
            (["static", ..], None) if !has_pointer && !words.contains(&"const") => {
                let name = words.iter().find(|word| word.starts_with("g_"));
                let unit = words.iter().find_map(|word| integer_size(word));
                inputs.extend(name.map(|name| (*name, unit.unwrap_or(1))));
            }
            _ => {}
        }
    }
    inputs
}

fn integer_size(type_name: &str) -> Option<usize> {
    let bits = type_name.trim_start_matches('u').strip_prefix("int")?;
    Some(bits.strip_suffix("_t")?.parse::<usize>().ok()? / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_and_constants_are_not_inputs() {
        let text = "union U0 {\n   int8_t * f0;\n};\nstruct S1 {\n   const int16_t  f0;\n};\n\
            static int32_t g_1 = 1L;\nstatic volatile uint64_t g_2[2] = {1,2};\n\
            static const int8_t g_3 = 0;\nstatic int32_t *g_4 = &g_1;\n\
            static union U0 g_5 = {0};\nstatic struct S1 g_6 = {0};\n\
            static int32_t  func_1(void);\n";
        assert_eq!(inputs(text), [("g_1", 4), ("g_2", 8), ("g_6", 1)]);
    }
}
