//! Every intrinsic in `intrinsics.txt` lowers to code that the engine can run.

use klee_module::LoadConfig;

use crate::scratch::{MAIN, dump, load_text};

const PRELUDE: &str = "@local = thread_local global i32 0\n!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}\n";

/// A function that passes its parameters to `call` and returns the result.
fn wrap(name: &str, call: &str) -> String {
    let (head, arguments) = call.trim_end_matches(')').split_once('(').unwrap();
    let mut parameters = Vec::new();
    let arguments: Vec<_> = (arguments.split(", ").enumerate())
        .map(|(index, argument)| match argument {
            "ROUND" => r#"metadata !"round.dynamic""#.to_owned(),
            "EXCEPT" => r#"metadata !"fpexcept.strict""#.to_owned(),
            _ if argument.ends_with('%') => {
                parameters.push(format!("{argument}p{index}"));
                format!("{argument}p{index}")
            }
            _ => argument.to_owned(),
        })
        .collect();
    let (result, parameters, arguments) = (
        head.split_once(" @").unwrap().0,
        parameters.join(", "),
        arguments.join(", "),
    );
    let (assignment, value) = if result == "void" {
        ("", "")
    } else {
        ("%result = ", "%result")
    };
    format!("define {result} @{name}({parameters}, ...) {{ {assignment}call {head}({arguments}) ret {result} {value} }}\n")
        .replace("(, ...)", "(...)")
}

#[test]
fn every_intrinsic_that_clang_emits_is_supported() {
    let lines = include_str!("intrinsics.txt").lines();
    let calls: Vec<_> = lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let names: Vec<_> = (0..calls.len())
        .map(|number| format!("call{number}"))
        .collect();
    let functions: String = names
        .iter()
        .zip(&calls)
        .map(|(name, call)| wrap(name, call))
        .collect();
    let config = LoadConfig {
        keep: names.clone(),
        ..LoadConfig::default()
    };
    let program = load_text(&format!("{PRELUDE}{functions}{MAIN}"), config)
        .unwrap()
        .program;
    for (name, call) in names.iter().zip(calls) {
        let code = dump(&program, name);
        assert!(!code.contains("Unsupported"), "{call} lowers to\n{code}");
    }
}
