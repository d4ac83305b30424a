//! Stops a run from outside: on a signal, and when the watchdog finds it overdue.
//!
//! Invariant: each first asks for an orderly halt. A second Ctrl-C and the watchdog then end the
//! process with status 1, in a way that needs no help from the engine. No other signal does:
//! `timeout` and job schedulers send theirs to the process and to its group.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use klee_core::Halt;
use klee_support::say;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

/// The least time that the watchdog leaves for writing the live paths' tests.
const SHORTEST_GRACE: Duration = Duration::from_secs(15);
/// After Ctrl-C, how long the steps before and after the exploration may go on.
const INTERRUPT_GRACE: Duration = Duration::from_millis(700);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Gives a flag that Ctrl-C sets.
pub fn on_interrupt(halt: &Halt) -> io::Result<Arc<AtomicBool>> {
    // The halt's own flag will not do: after a time limit has set it, one Ctrl-C would be fatal.
    let interrupted = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, 1, Arc::clone(&interrupted))?;
    flag::register(SIGINT, Arc::clone(&interrupted))?;

    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXCPU])?;
    // Whoever starts a run with `nohup` wants it to go on.
    if !is_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    let halt = halt.clone();
    thread::spawn(move || {
        for signal in signals.forever() {
            let cause = match signal {
                SIGINT => "ctrl-c",
                _ => low_level::signal_name(signal).unwrap_or("a signal"),
            };
            halt.hurry();
            say(format_args!(
                "{cause} detected, requesting interpreter to halt."
            ));
            if signal == SIGINT {
                exit_unless_exploring(&halt);
            }
        }
    });
    Ok(interrupted)
}

fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|digits| u64::from_str_radix(digits.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Makes a write past `ulimit -f` an error that can be reported, and not the end of the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}

/// Loading a module and building natively heed no halt, and lose nothing when they are cut short.
fn exit_unless_exploring(halt: &Halt) -> ! {
    let mut since = Instant::now();
    while since.elapsed() < INTERRUPT_GRACE {
        thread::sleep(POLL_INTERVAL);
        if halt.has_work_at_stake() {
            since = Instant::now();
        }
    }
    say("ERROR: interrupted");
    low_level::exit(1)
}

pub fn start_watchdog(limit: Duration, halt: &Halt) {
    let halt = halt.clone();
    thread::spawn(move || {
        let tolerance = limit / 10;
        thread::sleep(limit.saturating_add(tolerance));
        say("WATCHDOG: time expired, requesting a halt");
        halt.request();
        thread::sleep(tolerance.max(SHORTEST_GRACE));
        say("WATCHDOG: the run did not halt in time; ending it");
        low_level::exit(1);
    });
}
