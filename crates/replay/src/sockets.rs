//! Gives the program the library that plays a test's symbolic peers (`peers.c`).

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/peers.so"));
const I386_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/peers-i386.so"));
const START_OF_32_BIT_PROGRAM: [u8; 5] = *b"\x7fELF\x01";
/// Above the numbers that a program is likely to get, which are the same as in the model.
const FIRST_SPARE_DESCRIPTOR: i32 = 500;

/// The descriptors returned must stay open until the program has started.
pub fn preload(command: &mut Command, program: &Path, peers: &[Vec<u8>]) -> Result<Vec<OwnedFd>> {
    let Some(first) = peers.first() else {
        return Ok(Vec::new());
    };
    let library = library_for(program)?;
    let library = inherited_file(library).context("cannot prepare the sockets' library")?;
    let messages = inherited_file(&peers.concat()).context("cannot store the sockets' bytes")?;
    let description = format!("{} {} {}", messages.as_raw_fd(), peers.len(), first.len());
    command.env("KLEE_REPLAY_PEERS", description);
    let path = format!("/proc/self/fd/{}", library.as_raw_fd());
    command.env("LD_PRELOAD", appended("LD_PRELOAD", &path));
    // AddressSanitizer otherwise refuses to start after another library.
    command.env(
        "ASAN_OPTIONS",
        appended("ASAN_OPTIONS", "verify_asan_link_order=0"),
    );
    Ok(vec![library, messages])
}

fn library_for(program: &Path) -> Result<&'static [u8]> {
    let mut start = [0; START_OF_32_BIT_PROGRAM.len()];
    // Starting the program will report one that cannot be read.
    _ = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    let library = match start {
        START_OF_32_BIT_PROGRAM => I386_LIBRARY,
        _ => LIBRARY,
    };
    ensure!(
        !library.is_empty(),
        "the sockets of a 32-bit program need a klee-replay built with gcc-multilib installed"
    );
    Ok(library)
}

fn inherited_file(bytes: &[u8]) -> Result<OwnedFd> {
    let mut file = File::from(memfd_create("klee-replay", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    let spare = rustix::io::fcntl_dupfd_cloexec(&file, FIRST_SPARE_DESCRIPTOR)?;
    rustix::io::fcntl_setfd(&spare, rustix::io::FdFlags::empty())?;
    Ok(spare)
}

fn appended(variable: &str, item: &str) -> OsString {
    let mut list = env::var_os(variable).unwrap_or_default();
    if !list.is_empty() {
        list.push(":");
    }
    list.push(item);
    list
}
