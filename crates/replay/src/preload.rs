//! Gives the program the libraries that play those of a test's inputs which no file can hold: its
//! peers (`peers.c`), and its clock and random bytes (`chance.c`).

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use klee_support::posix::Inputs;
use rustix::fs::{MemfdFlags, memfd_create};

/// A library as it is built for x86-64 and for i386.
macro_rules! library {
    ($name:literal) => {
        [
            include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".so")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-i386.so")),
        ]
    };
}

const PEERS: [&[u8]; 2] = library!("peers");
const CHANCE: [&[u8]; 2] = library!("chance");
/// After the test's random bytes come this many of the model's fixed ones.
const FIXED_RANDOM_BYTES: usize = 1 << 20;
const START_OF_32_BIT_PROGRAM: [u8; 5] = *b"\x7fELF\x01";
/// Above the numbers that a program is likely to get, which are the same as in the model.
const FIRST_SPARE_DESCRIPTOR: i32 = 500;

/// The descriptors returned must stay open until the program has started.
pub fn preload(command: &mut Command, program: &Path, inputs: &Inputs) -> Result<Vec<OwnedFd>> {
    let (mut libraries, mut files) = (Vec::new(), Vec::new());
    let mut pass = |variable, bytes: &[u8], counts: String| -> Result<()> {
        let file = inherited_file(bytes).context("cannot store the test's inputs")?;
        command.env(variable, format!("{} {counts}", file.as_raw_fd()));
        files.push(file);
        Ok(())
    };
    if !inputs.peers.is_empty() {
        let count = inputs.peers.len().to_string();
        pass("KLEE_REPLAY_PEERS", &messages(inputs), count)?;
        libraries.push(PEERS);
    }
    if !inputs.clock.is_empty() {
        pass("KLEE_REPLAY_CLOCK", &inputs.clock, String::new())?;
    }
    if !inputs.random.is_empty() {
        let fixed = fixed_random_bytes().take(FIXED_RANDOM_BYTES);
        let bytes: Vec<_> = inputs.random.iter().copied().chain(fixed).collect();
        pass("KLEE_REPLAY_RANDOM", &bytes, String::new())?;
    }
    if !inputs.clock.is_empty() || !inputs.random.is_empty() {
        libraries.push(CHANCE);
    }
    if libraries.is_empty() {
        return Ok(files);
    }
    let mut paths = Vec::new();
    for library in libraries {
        let file = inherited_file(build_for(program, library)?)
            .context("cannot prepare the library that plays the test's inputs")?;
        paths.push(format!("/proc/self/fd/{}", file.as_raw_fd()));
        files.push(file);
    }
    command.env("LD_PRELOAD", appended("LD_PRELOAD", &paths.join(":")));
    // AddressSanitizer otherwise refuses to start after another library, and a sanitizer's
    // allocator reads the clock.
    let no_clock = "allocator_release_to_os_interval_ms=-1";
    let options = format!("verify_asan_link_order=0:{no_clock}");
    command.env("ASAN_OPTIONS", appended("ASAN_OPTIONS", &options));
    for variable in ["MSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS"] {
        command.env(variable, appended(variable, no_clock));
    }
    Ok(files)
}

/// The peers' messages as `peers.c` reads them.
fn messages(inputs: &Inputs) -> Vec<u8> {
    let mut file = Vec::new();
    for (peer, bytes) in inputs.peers.iter().enumerate() {
        let cuts = inputs.peer_cuts.get(peer).map_or(&[][..], Vec::as_slice);
        let words = [&[cuts.len() + 1], cuts, &[bytes.len()]].concat();
        file.extend(words.iter().flat_map(|word| (*word as u32).to_le_bytes()));
        file.extend(bytes);
    }
    file
}

/// The generator of `runtime/posix/device.c`.
fn fixed_random_bytes() -> impl Iterator<Item = u8> {
    let next = |state: &u64| {
        let product = state.wrapping_mul(6364136223846793005);
        Some(product.wrapping_add(1442695040888963407))
    };
    std::iter::successors(next(&0), next).map(|state| (state >> 56) as u8)
}

fn build_for(program: &Path, [x86_64, i386]: [&'static [u8]; 2]) -> Result<&'static [u8]> {
    let mut start = [0; START_OF_32_BIT_PROGRAM.len()];
    // Starting the program will report one that cannot be read.
    _ = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    let library = match start {
        START_OF_32_BIT_PROGRAM => i386,
        _ => x86_64,
    };
    ensure!(
        !library.is_empty(),
        "the sockets, clock and random bytes of a 32-bit program need a klee-replay built with \
         gcc-multilib installed"
    );
    Ok(library)
}

fn inherited_file(bytes: &[u8]) -> Result<OwnedFd> {
    let mut file = File::from(memfd_create("klee-replay", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    file.rewind()?;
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
