//! The facts that are read from the debug information.

use klee_ir::{Form, Member, Program, SourceType};
use klee_module::{LoadConfig, Loaded};

use crate::scratch::{Scratch, load, load_text};

const DECLARATIONS: &str = "void klee_make_symbolic(void *, unsigned long, const char *);
    int klee_int(const char *);\n";

fn compile(flags: &str, source: &str) -> Program {
    let scratch = Scratch::new();
    let source = format!("{DECLARATIONS}{source}");
    let bitcode = scratch.compile(&format!("clang-19 -g {flags}"), &source);
    let loaded = load(bitcode, LoadConfig::default()).unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.program
}

/// A short form of the type, such as `{a@0:i32}` or `[u8]16`.
fn shown(ty: &SourceType) -> String {
    let bits = ty.bits;
    match &ty.form {
        Form::Integer { is_signed: true } => format!("i{bits}"),
        Form::Integer { is_signed: false } => format!("u{bits}"),
        Form::Array(element) => format!("[{}]{bits}", shown(element)),
        Form::Record(members) => {
            let member = |it: &Member| format!("{}@{}:{}", it.name, it.bit_offset, shown(&it.ty));
            format!(
                "{{{}}}",
                Vec::from_iter(members.iter().map(member)).join(" ")
            )
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn an_input_has_the_type_of_its_variable() {
    let source = r#"
        typedef const volatile unsigned short word;
        struct packet { int tag : 3; word rows[2][3]; union { int i; float f; } u; _Bool on; };
        enum level { LOW = -1, HIGH = 7 };
        enum mask { ALL = 0xffffffffffffffff };
        double global;
        void fill(long *target, void *buffer, unsigned long size) {
          klee_make_symbolic(target, 16, "through a pointer");
          klee_make_symbolic(buffer, size, "buffer");
        }
        int main(void) {
          struct packet packet; enum level level; enum mask mask; long pair[2]; int a; unsigned b;
          klee_make_symbolic(&packet, sizeof packet, "packet");
          klee_make_symbolic(&level, sizeof level, "level");
          klee_make_symbolic(&mask, sizeof mask, "mask");
          klee_make_symbolic(&global, sizeof global, "a \"global\", ok");
          klee_make_symbolic(pair, sizeof pair, "pair");
          klee_make_symbolic(&a, 4, "twice");
          klee_make_symbolic(&b, 4, "twice");
          fill(pair, pair, 2);
          return klee_int("number");
        }"#;
    let program = compile("-O0", source);
    let packet = "{tag@0:i3 rows@16:[[u16]48]96 u@128:Opaque on@160:Boolean}";
    let cases = [
        ("packet", 24, Some(packet)),
        (
            "level",
            4,
            Some(r#"Enumeration([("LOW", -1), ("HIGH", 7)])"#),
        ),
        (
            "mask",
            8,
            Some(r#"Enumeration([("ALL", 18446744073709551615)])"#),
        ),
        ("a \"global\", ok", 8, Some("Float")),
        ("pair", 16, Some("[i64]128")),
        ("through a pointer", 16, Some("[i64]128")),
        ("buffer", 2, Some("[Character { is_signed: false }]16")),
        ("number", 4, Some("i32")),
        ("twice", 4, None),
        ("pair", 3, None),
    ];
    for (name, size, expected) in cases {
        let ty = program.input_type(name.as_bytes(), size);
        assert_eq!(ty.as_ref().map(shown).as_deref(), expected, "{name}");
    }
}

#[test]
fn variables_and_inlined_calls_have_their_places() {
    let source = "int counter;
        void use(int *, int *);
        static void inner(void) {
          int cell;
          use(&cell, &counter);
        }
        static void outer(void) { inner(); }
        int main(void) { outer(); }";
    let program = compile("-O2", source);
    let place =
        |variable: klee_ir::Variable| (variable.name.unwrap(), variable.position.unwrap().line);
    let locals = program
        .sites
        .indices()
        .filter_map(|site| program.local_variable(site));
    assert_eq!(Vec::from_iter(locals.map(place)), [("cell".to_owned(), 6)]);
    let globals = program
        .globals
        .indices()
        .filter_map(|id| program.global_variable(id));
    assert_eq!(
        Vec::from_iter(globals.map(place)),
        [("counter".to_owned(), 3)]
    );

    let chains = program.sites.indices().map(|site| {
        let frames = program.source_frames(site).into_iter();
        Vec::from_iter(frames.map(|it| format!("{}:{}", it.function, it.position.line))).join(" ")
    });
    let chains = Vec::from_iter(chains);
    assert!(
        chains.contains(&"inner:7 outer:9 main:10".to_owned()),
        "{chains:?}"
    );
}

/// Loads a `main` whose subprogram has these fields.
fn with_subprogram(fields: &str) -> Loaded {
    let text = format!(
        r#"define i32 @main() !dbg !3 {{ ret i32 0, !dbg !4 }}
        !llvm.module.flags = !{{!0}}
        !llvm.dbg.cu = !{{!1}}
        !0 = !{{i32 2, !"Debug Info Version", i32 3}}
        !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
        !2 = !DIFile(filename: "a.c", directory: "/")
        !3 = distinct !DISubprogram({fields}, spFlags: DISPFlagDefinition)
        !4 = !DILocation(line: 2, scope: !3)"#
    );
    load_text(&text, LoadConfig::default()).unwrap()
}

#[test]
fn what_cannot_be_read_gives_a_warning() {
    let cases = [
        (r#"name: "main", file: !2, unit: !1"#, None),
        (
            r#"name: "main", file: !2"#,
            Some("ignoring the invalid debug information of "),
        ),
        (
            "file: !2, unit: !1",
            Some("cannot read all debug information of main;"),
        ),
        (
            r#"name: "main", unit: !1"#,
            Some("cannot read all debug information of main;"),
        ),
    ];
    for (fields, expected) in cases {
        let warnings = with_subprogram(fields).warnings;
        assert_eq!(
            warnings.len(),
            expected.iter().len(),
            "{fields}: {warnings:?}"
        );
        assert!(
            expected.is_none_or(|start| warnings[0].starts_with(start)),
            "{warnings:?}"
        );
    }
}
