//! Archives and the outer frame of bitcode: all that is read of a module before LLVM sees it.

use std::fs;
use std::process::Command;

use klee_module::{InputFile, Member};

use crate::{Target, in_bounded_memory, refused, scratch};

pub const TARGET: Target = Target {
    name: "archive",
    check,
    seeds,
};

fn seeds() -> Vec<Vec<u8>> {
    const MEMBER: &str = "a-name-too-long-for-the-header.bc";
    let directory = scratch::directory();
    let text = b"@variable = global i8 1\ndefine void @function() { ret void }";
    scratch::write(&directory.path().join("a.ll"), text);
    let make = |name: &str, line: String| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        let status = command.args(words).current_dir(&directory).status();
        assert!(status.unwrap().success(), "{line}");
        fs::read(directory.path().join(name)).unwrap()
    };
    let module = make(MEMBER, format!("llvm-as-19 a.ll -o {MEMBER}"));
    let archive = |kind| {
        make(
            kind,
            format!("llvm-ar-19 --format={kind} rc {kind} {MEMBER}"),
        )
    };
    vec![module, archive("gnu"), archive("bsd")]
}

fn check(input: &[u8]) -> bool {
    let directory = scratch::directory();
    let path = directory.path().join("input");
    scratch::write(&path, input);
    let file = InputFile::open(&path).unwrap();
    let is_module = |member: &Member| member.format().map_err(refused).is_ok();
    let index = in_bounded_memory(input, 32, || file.index()).map_err(refused);
    for (_, offset) in index.iter().flatten().flatten() {
        _ = (file.member_at(*offset)).map_or_else(refused, |member| is_module(&member));
    }
    match file.members() {
        Ok(members) => {
            let total: usize = members.iter().map(|member| member.bytes.len()).sum();
            assert!(total <= input.len(), "members overlap");
            members.iter().all(is_module) && index.is_ok()
        }
        Err(error) => refused(error),
    }
}
