//! The tool as its users run it.

use std::fs;
use std::process::Command;

use klee_support::ktest::{KTest, KTestObject};
use tempfile::TempDir;

/// A directory that holds one test, `t.ktest`.
struct Directory(TempDir);

impl Directory {
    fn with(args: &[&[u8]], objects: &[(&[u8], &[u8])]) -> Self {
        let object = |(name, bytes): &(&[u8], &[u8])| KTestObject {
            name: name.to_vec(),
            bytes: bytes.to_vec(),
        };
        let test = KTest {
            args: args.iter().map(|word| word.to_vec()).collect(),
            objects: objects.iter().map(object).collect(),
        };
        let directory = Self(tempfile::tempdir().unwrap());
        directory.write("t.ktest", test.to_bytes());
        directory
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs the tool, checks its status and returns all that it printed.
    fn run(&self, line: &str, status: i32) -> String {
        let output = Command::new(env!("CARGO_BIN_EXE_ktest-tool"))
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {printed}");
        printed
    }
}

#[test]
fn listing_is_exact() {
    let directory = Directory::with(
        &[b"p.bc", b"it's", "é\n".as_bytes()],
        &[(b"a", b"A\0\0\x80"), (b"b'\n", b"'\"\\\t\x7f")],
    );
    let expected = r#"ktest file : 't.ktest'
args       : ['p.bc', "it's", 'é\n']
num objects: 2
object 0: name: 'a'
object 0: size: 4
object 0: data: b'A\x00\x00\x80'
object 0: hex : 0x41000080
object 0: int : -2147483583
object 0: uint: 2147483713
object 0: text: A...
object 1: name: 'b'\n'
object 1: size: 5
object 1: data: b'\'"\\\t\x7f'
object 1: hex : 0x27225c097f
object 1: text: '"\..
"#;
    assert_eq!(directory.run("t.ktest", 0), expected);
}

#[test]
fn indices_are_aligned_and_trimming_keeps_the_size() {
    let directory = Directory::with(&[], &[(&b"a"[..], &b"A\0"[..]); 11]);
    let listing = directory.run("t.ktest --trim", 0);
    for row in ["object  9: size: 2\n", "object 10: hex : 0x41\n"] {
        assert!(listing.contains(row), "{listing}");
    }
}

#[test]
fn extraction_takes_the_last_namesake() {
    let directory = Directory::with(&[], &[(b"a", b"old"), (b"a", b"new\0")]);
    assert_eq!(directory.run("--extract a --trim-zeros t.ktest", 0), "");
    assert_eq!(directory.read("t.ktest.a"), b"new");
}

#[test]
fn json_round_trips_any_bytes() {
    let directory = Directory::with(
        &[b"", b"\xff\"", b"a"],
        &[(b"\xfe", b""), (b"x", b"\0\xff")],
    );
    directory.write("t.json", directory.run("--json t.ktest", 0));
    directory.run("--from-json t.json copy.ktest", 0);
    assert_eq!(directory.read("copy.ktest"), directory.read("t.ktest"));
}

#[test]
fn objects_can_be_written_as_text_or_integers() {
    let directory = Directory::with(&[], &[(b"a", b"hi"), (b"b", b"\xfe\xff")]);
    let objects = r#"{"name": "a", "text": "hi"}, {"name": "b", "int": -2, "size": 2}"#;
    let document = format!("\u{feff}{{\"args\": [],\r\n\"objects\": [{objects}]}}");
    directory.write("t.json", document);
    directory.run("--from-json t.json copy.ktest", 0);
    assert_eq!(directory.read("copy.ktest"), directory.read("t.ktest"));
}

#[test]
fn bad_input_gets_one_line() {
    let directory = Directory::with(&[], &[(b"a", b"1234")]);
    let whole = directory.read("t.ktest");
    directory.write("cut.ktest", &whole[..whole.len() - 1]);
    directory.write("empty.ktest", "");
    let object = |fields| format!(r#"{{"args": [], "objects": [{{"name": "a", {fields}}}]}}"#);
    directory.write("big.json", object(r#""int": 256, "size": 1"#));
    directory.write("both.json", object(r#""hex": "00", "text": "a""#));
    let cases = [
        ("absent", "ERROR: file absent not found"),
        ("cut.ktest", "cut.ktest: truncated .ktest file"),
        ("empty.ktest", "not a .ktest file"),
        (".", "Is a directory"),
        ("--extract x t.ktest", "Could not find object: x"),
        ("--extract x --extract y t.ktest", "objects: x, y"),
        ("--from-json big.json out", "objects[0]: 256 does not fit"),
        ("--from-json both.json out", "give either"),
        ("--from-json t.ktest out", "line 1 column 1"),
    ];
    for (line, expected) in cases {
        let printed = directory.run(line, 1);
        assert!(printed.contains(expected), "{line}: {printed}");
        assert_eq!(printed.lines().count(), 1, "{line}: {printed}");
    }
}

#[test]
fn misuse_exits_with_two() {
    let directory = Directory::with(&[], &[]);
    for line in ["", "--unknown t.ktest", "--from-json t.json one two"] {
        directory.run(line, 2);
    }
}
