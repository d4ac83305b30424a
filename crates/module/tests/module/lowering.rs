//! Each file in `lowering/` is a module in which `;;` lines after a function give its code.

use std::path::Path;

use klee_module::{LoadConfig, SwitchType};

use crate::scratch::{MAIN, dump, load_text};

#[test]
fn functions_lower_as_their_files_say() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/module/lowering");
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let cases: Vec<(String, String)> = (text.split("\ndefine ").skip(1))
            .map(|case| {
                let name = case.split(['@', '(']).nth(1).unwrap();
                let code = case.lines().filter_map(|line| line.strip_prefix(";; "));
                (
                    name.to_owned(),
                    code.map(|line| format!("{line}\n")).collect(),
                )
            })
            .collect();
        let config = LoadConfig {
            keep: cases.iter().map(|(name, _)| name.clone()).collect(),
            switch_type: match path.file_name().unwrap().to_str() {
                Some("switch-simple.ll") => SwitchType::Simple,
                Some("switch-llvm.ll") => SwitchType::Llvm,
                _ => SwitchType::Internal,
            },
            ..LoadConfig::default()
        };
        let program = load_text(&(text + MAIN), config).unwrap().program;
        for (name, expected) in cases {
            let actual = dump(&program, &name);
            assert!(
                actual == expected,
                "{}: @{name} lowers to\n{actual}",
                path.display()
            );
        }
    }
}
