//! Tests, in their own format and as JSON.

use klee_support::ktest::{KTest, json};
use klee_support::posix::{Inputs, Request};

use crate::{Target, in_bounded_memory, refused};

pub const BINARY: Target = Target {
    name: "ktest",
    check: check_binary,
    seeds: || Vec::from_iter(tests().map(|test| test.to_bytes())),
};

pub const JSON: Target = Target {
    name: "ktest_json",
    check: check_json,
    seeds: || {
        let edited = r#"{"args": [], "objects": [{"name": "a", "int": -2, "size": 4},
            {"name": {"hex": "ff"}, "text": "b"}]}"#;
        let written = tests().map(|test| json::render(&test));
        Vec::from_iter(written.chain([edited.into()]).map(String::into_bytes))
    },
};

fn tests() -> impl Iterator<Item = KTest> {
    let command_lines = [
        "a.bc word --sym-arg 2 --sym-args 1 2 3 --sym-env A 2",
        "a.bc --sym-files 1 2 --sym-stdin 3 --max-fail 1 --sym-sockets 1 2",
    ];
    command_lines.into_iter().map(|line| {
        let args = Vec::from_iter(line.split(' ').map(Vec::from));
        let objects = Request::parse(&args[1..]).unwrap().objects(|_| vec![1]);
        let objects = objects.unwrap();
        KTest { args, objects }
    })
}

fn check_binary(input: &[u8]) -> bool {
    match in_bounded_memory(input, 32, || KTest::parse(input)) {
        Ok(test) => check_test(&test),
        Err(error) => refused(error),
    }
}

fn check_json(input: &[u8]) -> bool {
    match in_bounded_memory(input, 300, || json::parse(input)) {
        Ok(test) => check_test(&test),
        Err(error) => refused(error),
    }
}

fn check_test(test: &KTest) -> bool {
    let bytes = test.to_bytes();
    assert_eq!(KTest::parse(&bytes).unwrap(), *test);
    assert_eq!(json::parse(json::render(test).as_bytes()).unwrap(), *test);
    // A test's arguments may ask for gigabytes that it does not hold.
    _ = in_bounded_memory(&bytes, 64, || Inputs::of_test(test)).map_err(refused);
    true
}
