//! From `--sym-*` arguments to the objects of a test, and back.

use super::*;
use crate::ktest::{KTest, KTestObject};

fn words(line: &str) -> Vec<Vec<u8>> {
    line.split_whitespace().map(Vec::from).collect()
}

fn test_of(line: &str, objects: &[(&str, &[u8])]) -> KTest {
    let objects = objects.iter().map(|&(name, bytes)| KTestObject {
        name: name.into(),
        bytes: bytes.into(),
    });
    KTest {
        args: words(&format!("program {line}")),
        objects: objects.collect(),
    }
}

#[test]
fn objects_have_klees_names_sizes_and_order() {
    let line = "--sym-sockets 1 7 --sym-env HOME 5 --sym-stdout --fd-fail -sym-stdin 3 \
                --sym-files 2 8 --sym-arg 4 word --sym-args 1 2 6 --sym-args 1 1 0";
    let request = Request::parse(&words(line)).unwrap();
    let objects = request.objects(|_| vec![2]).unwrap();
    let found: Vec<_> = objects
        .iter()
        .map(|object| format!("{}:{}", object.name.escape_ascii(), object.bytes.len()))
        .collect();
    let expected = "arg00:5 n_args:4 arg01:7 arg02:7 arg03:1 A_data:8 A_data_stat:144 B_data:8 \
        B_data_stat:144 stdin:3 stdin_stat:144 read_fail:4 write_fail:4 close_fail:4 \
        ftruncate_fail:4 getcwd_fail:4 stdout:1024 stdout_stat:144 env00:6 socket00:7";
    assert_eq!(found.join(" "), expected);
}

#[test]
fn malformed_arguments_are_named() {
    for (line, start, end) in [
        ("--sym-arg", "--sym-arg expects", "<max-length>"),
        ("-sym-arg +3", "-sym-arg expects", "but got \"+3\""),
        ("--sym-arg 99999999999999999999", "--sym-arg", "9\""),
        ("--sym-args 2 1 4", "Invalid range", "--sym-args"),
        ("--sym-args 0 0 4", "Invalid range", "--sym-args"),
        ("--sym-files 27 1", "--sym-files", "but got \"27\""),
        ("--sym-files 1 0", "--sym-files", "but got \"0\""),
        ("--sym-files 1 1 --sym-files 1 1", "--sym-files", "once"),
        ("--sym-env A=B 1", "--sym-env", "but got \"A=B\""),
        ("--max-fail x", "--max-fail", "but got \"x\""),
    ] {
        let message = Request::parse(&words(line)).unwrap_err().to_string();
        assert!(message.starts_with(start), "{line}: {message}");
        assert!(message.ends_with(end), "{line}: {message}");
    }
}

#[test]
fn strings_end_at_a_nul_or_before_their_last_byte() {
    let objects: [(_, &[u8]); 4] = [
        ("arg00", b"abc"),
        ("n_args", &[1, 0, 0, 0]),
        ("arg1", b"a\0c"),
        ("own", b"1"),
    ];
    let test = test_of("--sym-arg 2 ---sym-arg --sym-args 1 1 2", &objects);
    let arguments = Inputs::of_test(&test).unwrap().arguments;
    assert_eq!(arguments, words("ab ---sym-arg a"));
}

#[test]
fn a_test_that_does_not_fit_names_the_object() {
    let cases: [(_, &[(_, &[u8])], _); 3] = [
        ("--sym-stdin 2", &[("stdin", b"ab")], "'stdin_stat' of 144"),
        (
            "--sym-arg 2",
            &[("x", b"a")],
            "'arg00' of 3 bytes, but the next is \"x\" of 1",
        ),
        (
            "--sym-args 0 2 1",
            &[("n_args", &[3, 0, 0, 0])],
            "'n_args' is 3",
        ),
    ];
    for (line, objects, expected) in cases {
        let message = Inputs::of_test(&test_of(line, objects))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{line}: {message}");
    }
}

#[test]
fn any_mode_stands_for_a_file_that_can_be_made() {
    use {FileKind::*, FileRole::*};
    for (mode, role, kind, permissions) in [
        (0u32, Named, Regular, 0o644),
        (0xffff_0000, Stdin, Regular, 0o644),
        (0o100_000, Named, Regular, 0),
        (0o064_755, Named, Regular, 0o4755),
        (0o040_700, Stdin, Directory, 0o700),
        (0o040_700, Stdout, Regular, 0o700),
        (0o120_400, Named, Link, 0o400),
        (0o120_400, Stdin, Regular, 0o400),
        (0o010_000, Stdout, Pipe, 0o600),
        (0o020_777, Named, Terminal, 0o620),
        (0o140_111, Named, Socket, 0o111),
    ] {
        let mut bytes = [0; 144];
        bytes[24..28].copy_from_slice(&mode.to_le_bytes());
        let status = FileStatus::decode(&bytes, role);
        assert_eq!(
            (status.kind, status.permissions),
            (kind, permissions),
            "{mode:o}"
        );
        assert_eq!(FileStatus::decode(&status.encode(1), role), status);
    }
}

#[test]
fn a_seed_reads_back_as_its_inputs() {
    let file = |bytes: &[u8]| SeedFile {
        bytes: bytes.into(),
        ..SeedFile::default()
    };
    let mut seed = Seed::default();
    seed.add_file_argument(file(b"x")).unwrap();
    seed.add_argument(b"--sym-arg");
    seed.add_file_argument(file(b"long")).unwrap();
    seed.stdin = Some(file(b"in"));
    let inputs = Inputs::of_test(&seed.to_test(b"program").unwrap()).unwrap();
    assert_eq!(inputs.arguments, words("A --sym-arg B"));
    assert_eq!(inputs.files[0].1.bytes, b"x\0\0\0");
    assert_eq!(inputs.files[1].1.bytes, b"long");
    assert_eq!(inputs.stdin.unwrap().bytes, b"in");
}
