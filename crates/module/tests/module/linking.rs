//! Which definitions a program gets from its libraries, and from `--function-alias`.

use std::path::PathBuf;

use klee_ir::Program;
use klee_module::{Library, LoadConfig};

use crate::scratch::{Scratch, dump, load, load_text, strings};

fn returns(linkage: &str, name: &str, value: u32) -> String {
    format!("define {linkage} i32 @{name}() {{ ret i32 {value} }}\n")
}

/// Defines `name` to call each of `callees`, and declares those marked with `?`.
fn calls(name: &str, callees: &[&str]) -> String {
    let declared = callees.iter().filter_map(|callee| callee.strip_suffix('?'));
    let declarations: String = declared
        .map(|callee| format!("declare i32 @{callee}()\n"))
        .collect();
    let body: String = callees
        .iter()
        .map(|callee| format!("call i32 @{}()\n", callee.trim_end_matches('?')))
        .collect();
    format!("{declarations}define i32 @{name}() {{ {body} ret i32 0 }}\n")
}

fn runtime(paths: &[PathBuf]) -> LoadConfig {
    let libraries = paths.iter().map(|path| Library {
        path: path.clone(),
        is_runtime: true,
    });
    LoadConfig {
        libraries: libraries.collect(),
        ..LoadConfig::default()
    }
}

/// All but `main` and the loader's own, sorted, with `?` after a declaration.
fn functions(program: &Program) -> String {
    let mut names: Vec<_> = (program.functions.iter())
        .filter(|function| function.name != "main" && !function.name.starts_with("__klee_"))
        .map(|function| {
            format!(
                "{}{}",
                function.name,
                if function.body.is_some() { "" } else { "?" }
            )
        })
        .collect();
    names.sort();
    names.join(" ")
}

#[test]
fn only_reachable_code_is_linked_to_a_fixed_point() {
    let scratch = Scratch::new();
    let first = calls("first", &["second?"]) + &calls("unused", &["never?"]);
    let members = [
        &calls("second", &["third?", "nowhere?"]),
        &first,
        &returns("", "never", 0),
    ];
    let program = calls("main", &["first?"]) + &calls("dead", &["never?"]);
    for (name, flags, is_runtime) in [
        ("indexed.a", "rcs", true),
        ("plain.a", "rcS", true),
        ("user.a", "rcs", false),
    ] {
        let earlier = scratch.assemble("third.bc", &returns("linkonce_odr", "third", 3));
        let mut config = runtime(&[
            earlier,
            scratch.archive(name, flags, &members.map(String::as_str)),
        ]);
        config.libraries[1].is_runtime = is_runtime;
        let program = load_text(&program, config).unwrap().program;
        assert_eq!(functions(&program), "first nowhere? second third", "{name}");
        let is_library = |name| {
            program.functions[program.function_named(name).unwrap()]
                .body
                .as_ref()
                .unwrap()
                .is_library
        };
        assert_eq!(
            [is_library("main"), is_library("first")],
            [false, is_runtime],
            "{name}"
        );
    }
}

#[test]
fn a_long_chain_of_members_is_linked() {
    let scratch = Scratch::new();
    let members: Vec<_> = (0..20)
        .map(|number| calls(&format!("f{number}"), &[&format!("f{}?", number + 1)]))
        .collect();
    let archive = scratch.archive(
        "chain.a",
        "rcs",
        &members.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    let program = load_text(&calls("main", &["f0?"]), runtime(&[archive]))
        .unwrap()
        .program;
    let undefined = program
        .functions
        .iter()
        .filter(|function| function.body.is_none());
    assert_eq!(
        undefined.map(|function| &function.name).collect::<Vec<_>>(),
        ["f20"]
    );
}

#[test]
fn the_right_definition_wins() {
    let scratch = Scratch::new();
    let overrides = scratch.archive("overrides.a", "rcs", &[&returns("", "overridden", 1)]);
    let user = calls("user", &["own", "overridden", "hook", "owned"])
        + &returns("", "own", 2)
        + &returns("", "overridden", 2)
        + &returns("weak", "hook", 2)
        + &returns("", "owned", 2);
    let late = returns("", "late", 0) + &returns("", "hook", 1);
    let library = scratch.archive("library.a", "rcs", &[&user, &late]);
    let program = calls("main", &["user?", "late?", "also_owned"])
        + &returns("weak", "own", 1)
        + &returns("", "also_owned", 2);
    let config = LoadConfig {
        engine_functions: strings(&["owned", "also_owned"]),
        ..runtime(&[overrides, library])
    };
    let program = load_text(&program, config).unwrap().program;
    assert_eq!(
        functions(&program),
        "also_owned? hook late overridden own owned? user"
    );
    for name in ["own", "overridden", "hook"] {
        assert_eq!(dump(&program, name), "0: Return 1\n", "{name}");
    }
}

#[test]
fn an_alias_keeps_a_body_whose_name_is_overridden() {
    let scratch = Scratch::new();
    let member = returns("", "name", 2) + "@other = weak alias i32 (), ptr @name";
    let config = runtime(&[scratch.archive("library.a", "rcs", &[&member])]);
    let program = load_text(
        &(calls("main", &["other?", "name"]) + &returns("", "name", 1)),
        config,
    )
    .unwrap()
    .program;
    assert_eq!(dump(&program, "name"), "0: Return 1\n");
    assert_eq!(dump(&program, "name.replaced"), "0: Return 2\n");
}

#[test]
fn weak_references_pull_nothing_from_a_users_archive_but_intrinsics_and_kept_names_do() {
    let scratch = Scratch::new();
    let members = [
        &returns("", "optional", 1),
        &returns("", "kept", 1),
        "define float @sinf(float %x) { ret float %x }",
    ];
    let mut config = LoadConfig {
        keep: strings(&["kept"]),
        ..runtime(&[scratch.archive("library.a", "rcs", &members)])
    };
    config.libraries[0].is_runtime = false;
    let text = "declare extern_weak i32 @optional()
        define ptr @main() {
          call float @llvm.sin.f32(float 1.0)
          call double @llvm.cos.f64(double 1.0)
          ret ptr @optional
        }";
    let program = load_text(text, config).unwrap().program;
    assert_eq!(functions(&program), "cos? kept optional? sinf");
    assert_eq!(
        (
            program.functions[0].name.as_str(),
            program.functions[0].address
        ),
        ("optional", 0)
    );
}

#[test]
fn an_archive_as_the_program_has_all_its_members() {
    let scratch = Scratch::new();
    let constructor = returns("internal", "set_up", 0)
        + "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @set_up, ptr null }]";
    let members = [
        &returns("", "helper", 1),
        &calls("main", &["helper?"]),
        &constructor,
    ];
    let members = members.map(String::as_str);
    let program = load(
        scratch.archive("program.a", "rcs", &members),
        LoadConfig::default(),
    )
    .unwrap()
    .program;
    assert_eq!(functions(&program), "helper set_up");

    let twice = scratch.archive("twice.a", "rcs", &[members[0], members[0]]);
    let message = load(twice, LoadConfig::default()).unwrap_err().to_string();
    assert!(
        message.contains("'helper': symbol multiply defined"),
        "{message}"
    );
}

#[test]
fn function_aliases_redirect_calls() {
    let text = calls("main", &["read_one", "read_two?"])
        + &returns("", "read_one", 1)
        + &returns("", "stub", 2)
        + &returns("", "last", 3)
        + "declare void @read_void()";
    let alias = |aliases: &[&str]| {
        load_text(
            &text,
            LoadConfig {
                function_aliases: strings(aliases),
                ..LoadConfig::default()
            },
        )
    };

    let loaded = alias(&["read_one:stub"]).unwrap();
    assert_eq!(functions(&loaded.program), "read_two? stub");
    assert_eq!(
        loaded.notes,
        ["function-alias: replaced @read_one with @stub"]
    );

    let loaded = alias(&["read_.*:stub", "stub:last"]).unwrap();
    assert_eq!(functions(&loaded.program), "last");
    assert_eq!(
        loaded.notes[0],
        "function-alias: replaced @read_two (matching 'read_.*') with @stub"
    );
    assert_eq!(
        loaded.warnings,
        ["function-alias: @read_void could not be replaced with @stub: return type differs"]
    );

    let cases = [
        ("stub:stub", "@stub cannot replace itself"),
        (
            "stub:absent",
            "replacement function @absent could not be found",
        ),
        ("read:stub", "no (replacable) match for 'read' found"),
        (
            "read_void:stub",
            "no (replacable) match for 'read_void' found",
        ),
        ("(:stub", "'(' is not a valid regex"),
        ("stub", "replacement cannot be empty"),
    ];
    for (specification, expected) in cases {
        let message = alias(&[specification]).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("function-alias: {expected}")),
            "{message}"
        );
    }
    assert_eq!(alias(&["read_void:stub"]).unwrap_err().warnings().len(), 1);
}
