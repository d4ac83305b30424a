//! Runs the example of using the engine as a library.

use std::path::Path;
use std::{fs, process};

#[path = "../examples/explore.rs"]
#[expect(dead_code, reason = "its main reads the command line")]
mod example;

const PROGRAM: &str = "\
void klee_make_symbolic(void *, unsigned long, const char *);
int main(void) {
  unsigned char divisor;
  klee_make_symbolic(&divisor, 1, \"divisor\");
  return 100 / (divisor - 42);
}";

#[test]
fn the_example_finds_a_division_by_zero_and_its_input() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("example-{}", process::id()));
    fs::create_dir_all(&scratch).unwrap();
    fs::write(scratch.join("a.c"), PROGRAM).unwrap();
    let compiled = process::Command::new("clang-19")
        .args(["-emit-llvm", "-c", "-g", "a.c"])
        .current_dir(&scratch)
        .status();
    assert!(compiled.unwrap().success());

    let mut printed = Vec::new();
    example::explore(&scratch.join("a.bc"), &scratch.join("out"), &mut printed).unwrap();
    fs::remove_dir_all(scratch).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.starts_with("complete: true\nfound at a.c:5: divide by zero\n"),
        "{printed}"
    );
    assert!(printed.contains("input divisor: [42]\n"), "{printed}");
    assert_eq!(printed.matches("input").count(), 2, "{printed}");
}
