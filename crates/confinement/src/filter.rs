//! The seccomp filters.

use std::fs::File;
use std::io::{Read, Seek};

use libc::{AF_UNIX, EPERM, O_ACCMODE, O_CREAT, O_RDWR, O_TRUNC, O_WRONLY, SOCK_STREAM};
use libseccomp::{
    ScmpAction, ScmpArch, ScmpArgCompare, ScmpCompareOp, ScmpFilterContext, ScmpSyscall,
};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::Error;
use crate::calls::{GOVERNED_BY_LANDLOCK, HARMLESS, OPENING, harmless_requests};
use crate::files::Coverage;

/// The bits of a socket's type that are no flags.
const SOCKET_TYPE: i32 = 0xf;
/// The value of libseccomp's optimisation that sorts the calls into a binary tree.
const BINARY_TREE: u32 = 2;

/// The BPF program of a filter that passes on to its listener each call that could change a file
/// or reach another process. The listener can so count what it denies.
pub fn notifying_filter() -> Result<Vec<u8>, Error> {
    let mut filter = ScmpFilterContext::new(ScmpAction::Notify)?;
    allow_harmless(&mut filter)?;
    for (name, flags) in OPENING {
        let only_reads = has_bits(flags, O_ACCMODE | O_CREAT | O_TRUNC, 0);
        allow_if(&mut filter, name, &[only_reads])?;
    }
    // Such a socket reaches nothing until it is connected.
    allow_if(&mut filter, "socket", &is_local_stream())?;
    let file = memfd_create("klee-filter", MemfdFlags::CLOEXEC).map_err(std::io::Error::from)?;
    let (mut file, mut program) = (File::from(file), Vec::new());
    filter.export_bpf(&file)?;
    file.rewind()?;
    file.read_to_end(&mut program)?;
    Ok(program)
}

/// A filter that denies what Landlock cannot: the network, and the modes, owners and times of files.
pub(crate) fn beside_landlock(coverage: Coverage) -> Result<ScmpFilterContext, Error> {
    let mut filter = ScmpFilterContext::new(ScmpAction::Errno(EPERM))?;
    filter.add_arch(ScmpArch::X86)?;
    allow_harmless(&mut filter)?;
    allow(&mut filter, GOVERNED_BY_LANDLOCK)?;
    if coverage.truncation {
        allow(&mut filter, "open openat truncate truncate64")?;
    } else {
        for (name, flags) in OPENING {
            allow_if(&mut filter, name, &[has_bits(flags, O_TRUNC, 0)])?;
            for mode in [O_WRONLY, O_RDWR] {
                allow_if(&mut filter, name, &[has_bits(flags, O_ACCMODE, mode)])?;
            }
        }
    }
    match coverage.signals {
        true => allow(&mut filter, "kill rt_sigqueueinfo")?,
        false => allow_if(&mut filter, "kill", &[equals(0, 0)])?,
    }
    Ok(filter)
}

/// The name of a system call of x86-64, for messages.
pub fn call_name(number: i32) -> String {
    let name = ScmpSyscall::from(number).get_name();
    name.unwrap_or_else(|_| format!("system call {number}"))
}

fn allow_harmless(filter: &mut ScmpFilterContext) -> Result<(), Error> {
    filter.set_ctl_optimize(BINARY_TREE)?;
    allow(filter, HARMLESS)?;
    allow_if(filter, "prlimit64", &[equals(0, 0)])?;
    // A pair of datagram sockets could send to any other.
    allow_if(filter, "socketpair", &is_local_stream())?;
    harmless_requests().try_for_each(|it| allow_if(filter, "ioctl", &[equals(1, it as i32)]))
}

fn allow(filter: &mut ScmpFilterContext, names: &str) -> Result<(), Error> {
    (names.split_whitespace()).try_for_each(|name| allow_if(filter, name, &[]))
}

fn allow_if(
    filter: &mut ScmpFilterContext,
    name: &str,
    conditions: &[ScmpArgCompare],
) -> Result<(), Error> {
    // A call that is newer than the installed libseccomp stays denied.
    if let Ok(call) = ScmpSyscall::from_name(name) {
        filter.add_rule_conditional(ScmpAction::Allow, call, conditions)?;
    }
    Ok(())
}

fn is_local_stream() -> [ScmpArgCompare; 2] {
    [equals(0, AF_UNIX), has_bits(1, SOCKET_TYPE, SOCK_STREAM)]
}

/// Compares an argument of 32 bits, whose register may hold anything above them.
fn equals(argument: u32, value: i32) -> ScmpArgCompare {
    has_bits(argument, -1, value)
}

fn has_bits(argument: u32, mask: i32, value: i32) -> ScmpArgCompare {
    let [mask, value] = [mask, value].map(|bits| u64::from(bits.cast_unsigned()));
    ScmpArgCompare::new(argument, ScmpCompareOp::MaskedEqual(mask), value)
}
