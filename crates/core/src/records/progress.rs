//! Says how the run is doing: on one line that is rewritten, or on a plain line now and then.
//!
//! Invariant: the live line fits the terminal, and is drawn only while the run is in its foreground.

use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use klee_support::records::coverage::Share;
use rustix::fs::FileType;
use rustix::termios;

use super::{Records, lock};
use crate::config::{Config, ProgressStyle};

const LIVE_INTERVAL: Duration = Duration::from_millis(200);
const USUAL_WIDTH: usize = 80;

pub(super) struct Progress {
    is_live: bool,
}

struct Figures {
    time: Duration,
    ended_paths: u64,
    live_paths: u64,
    lines: Share,
    findings: usize,
    solver_share: f64,
}

/// Whether nothing writes to the terminal behind the console's back.
fn has_terminal_to_itself(config: &Config) -> bool {
    let is_piped = rustix::fs::fstat(io::stdout()).is_ok_and(|status| {
        matches!(
            FileType::from_raw_mode(status.st_mode),
            FileType::Fifo | FileType::Socket
        )
    });
    io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
        && !is_piped
        && config.debug.trace_to_stderr.is_none()
}

impl Progress {
    /// Gives the progress display and the time between its lines, if the run shows one.
    pub fn new(config: &Config) -> Option<(Self, Duration)> {
        let is_live = match config.output.progress {
            ProgressStyle::None => return None,
            ProgressStyle::Auto => has_terminal_to_itself(config),
            ProgressStyle::Live => true,
            ProgressStyle::Plain => false,
        };
        let interval = if is_live {
            LIVE_INTERVAL
        } else {
            config.output.progress_interval
        };
        Some((Self { is_live }, interval))
    }

    pub fn show(&self, records: &Records) {
        let figures = Self::measure(records);
        if !self.is_live {
            let line = figures.line(usize::MAX);
            return records
                .console
                .stderr_only(format_args!("KLEE: progress: {line}"));
        }
        let foreground = termios::tcgetpgrp(io::stderr()).ok();
        if foreground.is_none_or(|group| group == rustix::process::getpgrp()) {
            let size = termios::tcgetwinsize(io::stderr()).ok();
            let columns = size
                .map(|size| usize::from(size.ws_col))
                .filter(|columns| *columns > 0);
            let room = columns.unwrap_or(USUAL_WIDTH) - 1;
            records.console.show_status(&figures.line(room));
        }
    }

    fn measure(records: &Records) -> Figures {
        let accounts = records.ledger.totals().0;
        let (time, work) = (records.wall_time(), records.work());
        let available = time.as_secs_f64() * records.image.config.search.workers.get() as f64;
        Figures {
            time,
            ended_paths: accounts.completed_paths + accounts.partial_paths,
            live_paths: work.live_states + records.paths_on_disk.load(Relaxed),
            lines: lock(&records.timeline).update(records),
            findings: accounts.findings.len(),
            solver_share: (work.solver_time.as_secs_f64() / available).min(1.0),
        }
    }
}

impl Figures {
    /// Gives the line to show, in at most `room` columns.
    fn line(&self, room: usize) -> String {
        let seconds = self.time.as_secs();
        let clock = match seconds / 3600 {
            0 => format!("{}:{:02}", seconds / 60, seconds % 60),
            hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
        };
        let (ended, live, findings) = (self.ended_paths, self.live_paths, self.findings);
        let lines = (self.lines.percent()).map_or("n/a".to_owned(), |share| format!("{share:.1}%"));
        let solver = self.solver_share * 100.0;
        let mut line = format!(
            "{clock} | paths {ended} done, {live} open | lines {lines} | findings {findings} | solver {solver:.0}%"
        );
        if line.len() > room {
            line = format!(
                "{clock} paths {ended}+{live} lines {lines} findings {findings} solver {solver:.0}%"
            );
        }
        line.truncate(room);
        line
    }
}
