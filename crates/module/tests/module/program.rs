//! The entry function, the data and the side tables of a loaded program.

use klee_ir::{Body, Callee, Inst, Program};
use klee_module::LoadConfig;

use crate::scratch::{Scratch, dump, load, load_text, lower};

fn body<'p>(program: &'p Program, name: &str) -> &'p Body {
    program.functions[program.function_named(name).expect(name)]
        .body
        .as_ref()
        .unwrap()
}

/// The functions that `name` calls directly, in order.
fn callees<'p>(program: &'p Program, name: &str) -> Vec<&'p str> {
    let callee = |inst: &Inst| match inst {
        Inst::Call(call) => match call.callee {
            Callee::Direct(function) => Some(program.functions[function].name.as_str()),
            Callee::Pointer(_) => None,
        },
        _ => None,
    };
    program.code[body(program, name).code.clone()]
        .iter()
        .filter_map(callee)
        .collect()
}

const START_AND_END: &str = r#"
    __attribute__((constructor)) void late(void) {}
    __attribute__((constructor(200))) void early(void) {}
    __attribute__((destructor(200))) void last(void) {}
    __attribute__((destructor)) void first(void) {}
    void listed(void) {}
    __attribute__((section(".init_array.300"), used)) static void (*entry)(void) = listed;
    void *resolve(void) { return late; }
    void chosen(void) __attribute__((ifunc("resolve")));
    void start(int count, char **words, char **environment, void *main, void *init, void *fini) {}
    int main(int count) { chosen(); }"#;

#[test]
fn the_entry_runs_everything_in_order() {
    let scratch = Scratch::new();
    let input = scratch.compile("clang-19 -g", START_AND_END);
    let program = load(input.clone(), LoadConfig::default()).unwrap().program;
    assert_eq!(
        callees(&program, "__klee_entry"),
        [
            "resolve", "early", "listed", "late", "main", "first", "last"
        ]
    );
    assert_eq!(program.functions[program.entry].params.len(), 1);
    assert!(
        program.sites[body(&program, "__klee_entry").sites.clone()]
            .iter()
            .all(|site| site.location.is_none())
    );

    let config = LoadConfig {
        start_up: Some("start".to_owned()),
        ..LoadConfig::default()
    };
    let program = load(input, config).unwrap().program;
    assert_eq!(callees(&program, "__klee_entry"), ["resolve", "start"]);
    assert_eq!(
        callees(&program, "__klee_init"),
        ["early", "listed", "late"]
    );
    assert_eq!(callees(&program, "__klee_main"), ["main"]);
    assert_eq!(callees(&program, "__klee_fini"), ["first", "last"]);
}

#[test]
fn sites_know_their_source_and_assembly_lines() {
    let scratch = Scratch::new();
    let source = "void abort(void);\nint main(int count) {\n  switch (count) { case 1: abort(); }\n  return count / 3;\n}";
    for compiler in ["clang-13 -g", "clang-19 -g"] {
        let program = load(scratch.compile(compiler, source), LoadConfig::default())
            .unwrap()
            .program;
        let lines: Vec<_> = program.assembly.lines().collect();
        let site = |text| {
            program
                .sites
                .iter()
                .find(|site| lines[site.assembly_line as usize - 1].contains(text))
                .unwrap()
        };
        let location = site(" sdiv ").location.unwrap();
        assert_eq!(
            (
                program.files[location.file].name.as_str(),
                location.line,
                location.column
            ),
            ("input.c", 4, 16)
        );
        assert_eq!(
            [
                site("unreachable").is_coverable,
                site("@abort").is_coverable
            ],
            [false, true]
        );
        assert_eq!(
            program.functions[program.function_named("main").unwrap()].params[0].name,
            "count"
        );
    }
}

#[test]
fn initialisers_are_sparse_and_know_their_pointers() {
    let program = lower(
        r#"@text = constant [3 x i8] c"a\00b"
        @huge = global { i8, [1000000000000 x i8], ptr, <4 x i1> }
          { i8 1, [1000000000000 x i8] zeroinitializer, ptr getelementptr (i8, ptr @text, i64 2), <4 x i1> <i1 1, i1 0, i1 1, i1 1> }
        define ptr @main() { ret ptr @huge }"#,
    );
    let [text, huge] = [0, 1].map(|index| &program.globals[index]);
    assert_eq!(
        text.initialiser.as_ref().unwrap().runs,
        [(0, b"a\0b".to_vec())]
    );
    let (initialiser, offset) = (huge.initialiser.as_ref().unwrap(), 1_000_000_000_008);
    let tail = [&(text.address + 2).to_le_bytes()[..], &[0b1101]].concat();
    assert_eq!(initialiser.runs, [(0, vec![1]), (offset, tail)]);
    assert_eq!(initialiser.pointers, [(offset, 0.into())]);
}

#[test]
fn only_optimised_code_counts_as_optimised() {
    let scratch = Scratch::new();
    let source = "int main(int count) { return count < 32 ? 1 << count : 0; }";
    let cases = [
        ("-O0", false, false),
        ("-O0", true, false),
        ("-O0 -Xclang -disable-O0-optnone", false, false),
        ("-O0 -Xclang -disable-O0-optnone", true, true),
        ("-O1 -Xclang -disable-llvm-passes", false, false),
        ("-O1 -Xclang -disable-llvm-passes -g", false, false),
        ("-O1", false, true),
        ("-O2 -g", false, true),
    ];
    for (flags, optimize, expected) in cases {
        for compiler in ["clang-13", "clang-19"] {
            let input = scratch.compile(&format!("{compiler} {flags}"), source);
            let program = load(
                input,
                LoadConfig {
                    optimize,
                    ..LoadConfig::default()
                },
            )
            .unwrap()
            .program;
            assert_eq!(
                body(&program, "main").is_optimised,
                expected,
                "{compiler} {flags} {optimize}"
            );
        }
    }
}

#[test]
fn optimisation_follows_its_options() {
    let scratch = Scratch::new();
    let source = "void klee_warning(char *);
        static int unused(int value) { int shifted = 1 << value, quotient = 1 / value; return value << 1; }
        int talks(void) { klee_warning(0); return 0; }
        int main(int count) { return unused(count) + talks(); }";
    let input = scratch.compile("clang-19 -g -O1 -Xclang -disable-llvm-passes", source);
    let optimise = |change: fn(&mut LoadConfig)| {
        let mut config = LoadConfig {
            optimize: true,
            verify_each: true,
            ..LoadConfig::default()
        };
        change(&mut config);
        load(input.clone(), config).unwrap().program
    };
    let (shift, division) = ("klee_overshift_check", "klee_div_zero_check");
    let program = optimise(|_| {});
    assert_eq!(callees(&program, "main"), [shift, division, "klee_warning"]);
    assert_eq!(
        program
            .site_at(body(&program, "main").code.start + 1)
            .location
            .unwrap()
            .line,
        2
    );
    assert_eq!(
        callees(&optimise(|config| config.check_overshift = false), "main"),
        [division, "klee_warning"]
    );
    assert_eq!(
        callees(&optimise(|config| config.check_div_zero = false), "main"),
        [shift, "klee_warning"]
    );
    assert_eq!(
        callees(&optimise(|config| config.disable_inlining = true), "main"),
        ["unused", "talks"]
    );
    assert_eq!(
        callees(
            &optimise(|config| config.klee_call_optimisation = false),
            "main"
        ),
        [shift, division, "talks"]
    );
    assert!(
        optimise(|config| config.strip_debug = true)
            .files
            .is_empty()
    );
    let stripped = optimise(|config| (config.strip_all, config.disable_inlining) = (true, true));
    assert!(stripped.function_named("unused").is_none());
}

#[test]
fn the_final_bitcode_loads_again() {
    let text =
        "@value = global i32 7 define i32 @main() { %value = load i32, ptr @value ret i32 %value }";
    let loaded = load_text(
        text,
        LoadConfig {
            keep_bitcode: true,
            ..LoadConfig::default()
        },
    )
    .unwrap();
    let scratch = Scratch::new();
    let again = load(
        scratch.write("final.bc", loaded.bitcode.unwrap()),
        LoadConfig::default(),
    )
    .unwrap()
    .program;
    assert_eq!(dump(&again, "main"), dump(&loaded.program, "main"));
    assert_eq!(
        again.globals[0].initialiser.as_ref().unwrap().runs,
        [(0, vec![7, 0, 0, 0])]
    );
}
