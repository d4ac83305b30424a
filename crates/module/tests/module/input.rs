//! Which files load, and what is said about those that do not.

use klee_module::LoadConfig;

use crate::scratch::{MAIN, Scratch, dump, load, load_text, lower};

fn error(input: std::path::PathBuf) -> String {
    let message = load(input, LoadConfig::default()).unwrap_err().to_string();
    assert_eq!(message.lines().count(), 1, "{message}");
    message
}

/// Adds `step` to the first digit of the version, which is the fifth six-bit character.
fn with_newer_producer(mut bitcode: Vec<u8>, step: u32) -> Vec<u8> {
    let (first_character, digit) = (27 + 5 + 6, 4);
    let position = first_character + 6 * digit;
    let word = bitcode[12 + position / 8..].first_chunk_mut().unwrap();
    *word = (u32::from_le_bytes(*word) + (step << (position % 8))).to_le_bytes();
    bitcode
}

#[test]
fn bad_files_get_one_clear_line() {
    let scratch = Scratch::new();
    let bitcode = std::fs::read(scratch.assemble("good.bc", MAIN)).unwrap();
    let big_endian =
        format!("target datalayout = \"E\"\ntarget triple = \"s390x-ibm-linux\"\n{MAIN}");
    let cases: [(&str, &[u8], &str); 15] = [
        ("empty.bc", b"", "the file is empty"),
        ("magic.bc", &bitcode[..3], "truncated"),
        ("half.bc", &bitcode[..bitcode.len() / 2], "truncated"),
        (
            "new.bc",
            &with_newer_producer(bitcode.clone(), 1),
            "from LLVM 29,",
        ),
        (
            "new.bc",
            &with_newer_producer(bitcode.clone(), 1),
            "install the package llvm-29",
        ),
        ("a.c", b"int f(void);", "source code, not LLVM bitcode"),
        ("a.o", b"\x7FELF\x02\x01", "native code"),
        ("noise.bc", b"\x01\x00\x02", "Unrecognized file type"),
        ("words.bc", b"some words", "Unrecognized file type"),
        (
            "syntax.ll",
            b"define i32 @main() { ret }",
            "syntax.ll:1:26: error: expected type",
        ),
        (
            "invalid.ll",
            b"define i32 @main() { %a = add i32 %a, 1 ret i32 0 }",
            "not valid: Only PHI",
        ),
        ("empty.a", b"!<arch>\n", "no members"),
        ("cut.a", b"!<arch>\nname", "bad archive"),
        (
            "big.ll",
            big_endian.as_bytes(),
            "'s390x-ibm-linux' is big-endian",
        ),
        (
            "small.ll",
            b"target datalayout = \"e-p:16:16\"",
            "has 16-bit pointers",
        ),
    ];
    for (name, contents, expected) in cases {
        let path = scratch.write(name, contents);
        let message = error(path.clone());
        assert!(
            message.starts_with(&format!("Loading file {} failed: ", path.display())),
            "{message}"
        );
        assert!(message.contains(expected), "{name}: {message}");
    }
    assert!(error(scratch.path("absent.bc")).ends_with("failed: No such file or directory"));
    assert!(error(scratch.path("")).ends_with("failed: Is a directory"));
}

#[test]
fn corrupt_bitcode_never_takes_the_process_down() {
    let scratch = Scratch::new();
    let source =
        "struct s { int a; char *b; } g = {1, \"x\"}; int main(int c) { return c ? g.a : *g.b; }";
    let bitcode =
        std::fs::read(scratch.compile("clang-19 -g -fdebug-compilation-dir=.", source)).unwrap();
    let mut crashes = 0;
    for bit in (8 * bitcode.len() / 4..8 * bitcode.len()).step_by(53) {
        let mut corrupt = bitcode.clone();
        corrupt[bit / 8] ^= 1 << (bit % 8);
        if let Err(error) = load(scratch.write("corrupt.bc", corrupt), LoadConfig::default()) {
            crashes += usize::from(error.to_string().contains("LLVM crashed"));
        }
    }
    assert!(crashes > 0, "no flipped bit reached a crash in LLVM");
}

#[test]
fn bad_entry_functions_are_refused() {
    let functions = "declare i32 @declared()
        define i32 @four(i32, ptr, ptr, ptr) { ret i32 0 }
        define i32 @real(double) { ret i32 0 }";
    let cases = [
        ("", "entry-point cannot be empty"),
        ("main", "Entry function 'main' not found in module."),
        ("declared", "Entry function 'declared' not found in module."),
        ("four", "invalid main function (expect 0-3 arguments)"),
        (
            "real",
            "invalid entry function 'real': its arguments must be integers or pointers",
        ),
    ];
    for (entry_point, expected) in cases {
        let config = LoadConfig {
            entry_point: entry_point.to_owned(),
            ..LoadConfig::default()
        };
        assert_eq!(
            load_text(functions, config).unwrap_err().to_string(),
            expected
        );
    }
}

#[test]
fn what_may_not_run_as_it_would_natively_is_warned_of() {
    let cases = [
        ("target triple = \"x86_64-unknown-linux-gnu\"", None),
        (
            "target triple = \"aarch64-unknown-linux-gnu\"",
            Some("Module and host target triples do not match: 'aarch64-"),
        ),
        (
            "module asm \"nop\"",
            Some("executable has module level assembly (ignoring)"),
        ),
    ];
    for (line, expected) in cases {
        let warnings = load_text(&format!("{line}\n{MAIN}"), LoadConfig::default())
            .unwrap()
            .warnings;
        assert_eq!(warnings.len(), expected.iter().count(), "{line}");
        assert!(
            warnings
                .iter()
                .zip(expected)
                .all(|(warning, start)| warning.starts_with(start)),
            "{warnings:?}"
        );
    }
}

#[test]
fn pointers_are_as_wide_as_the_module_says() {
    let scratch = Scratch::new();
    let source = "char *text = \"a\"; int main(int count) { return text[count]; }";
    let program = load(
        scratch.compile("clang-19 -m32", source),
        LoadConfig::default(),
    )
    .unwrap()
    .program;
    assert_eq!(program.pointer_width, 32);
    assert!(program.address_space.stack.end <= 1 << 32);
}

#[test]
fn old_modules_keep_their_alignment_of_i128() {
    let scratch = Scratch::new();
    let text = |layout: &str| {
        format!(
            "target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64{layout}-f80:128-n8:16:32:64-S128\"
             target triple = \"x86_64-pc-linux-gnu\"
             @wide = global {{ i8, i128 }} zeroinitializer
             define ptr @main() {{ ret ptr @wide }}"
        )
    };
    assert_eq!(lower(&text("")).globals[0].size, 24);
    assert_eq!(lower(&text("-i128:128")).globals[0].size, 32);
    let source = "struct { char a; _BitInt(128) b; } wide; int main(void) { return wide.b; }";
    for compiler in ["clang-16", "clang-19"] {
        let program = load(scratch.compile(compiler, source), LoadConfig::default())
            .unwrap()
            .program;
        assert_eq!(program.globals[0].size, 24, "{compiler}");
        assert!(dump(&program, "main").contains("&wide+8"), "{compiler}");
    }
}

#[test]
fn what_llvm_ir_cannot_read_still_loads() {
    let program = lower(
        r#"source_filename = "\FF"
        target datalayout = "e-G0"
        @0 = global i32 7, section "\FE"
        @table = global ptr dso_local_equivalent @"caf\E9"
        define i32 @"caf\E9"(i32 %"\FF") { "\FD": ret i32 %"\FF" }
        define i32 @main() {
          %value = load i32, ptr @0
          store ptr no_cfi @main, ptr @table
          %"\FC" = call i32 dso_local_equivalent @"caf\E9"(i32 %value)
          ret i32 %"\FC"
        }"#,
    );
    assert!(dump(&program, "main").contains(r"Call.caf\xe9"));
}

#[test]
fn a_panic_in_llvm_ir_becomes_an_error() {
    let text = r#"define i32 @main() "\FF" { ret i32 0 }"#;
    let message = load_text(text, LoadConfig::default())
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("the linked module could not be read back"),
        "{message}"
    );
}
