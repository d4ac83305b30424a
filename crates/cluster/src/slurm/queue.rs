//! The text that Slurm's commands take and give.
//!
//! Invariant: a task counts as ended only in a state that is known to be final.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::error::{ClusterError, Result};

/// The task's id, its index, state and reason, and last the name, which may hold anything.
pub const FORMAT: &str = "--format=%i|%K|%T|%r|%j";
const FINAL_STATES: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

#[derive(Debug, PartialEq, Eq)]
pub struct Task {
    /// Slurm's id of the task, as `ARRAY_INDEX`.
    pub id: String,
    /// `None` for a line that stands for several tasks.
    pub unit: Option<usize>,
    pub state: State,
}

#[derive(Debug, PartialEq, Eq)]
pub enum State {
    /// Pending, held or suspended, for this reason.
    Waiting(String),
    Running,
    /// The job is ending, and its processes may still be saving their work.
    Completing,
}

impl Task {
    /// Reads a line of `squeue`. It gives `None` unless the task is of this split and has not
    /// ended.
    pub fn parse(line: &str, split: u64) -> Option<Self> {
        let fields: Vec<_> = line.trim().splitn(5, '|').collect();
        let [id, index, state, reason, name] = fields[..] else {
            return None;
        };
        let first: usize = name.rsplit_once('+')?.1.parse().ok()?;
        (name == job_name(split, first) && !FINAL_STATES.contains(&state)).then(|| Self {
            id: id.to_owned(),
            unit: (index.parse().ok()).and_then(|index| first.checked_add(index)),
            state: match state {
                "RUNNING" | "SIGNALING" | "RESIZING" => State::Running,
                "COMPLETING" | "STAGE_OUT" => State::Completing,
                _ => State::Waiting(reason.to_owned()),
            },
        })
    }

    pub fn array(&self) -> &str {
        self.id.split('_').next().unwrap_or_default()
    }
}

/// The job name of the array whose index 0 is the unit `first`.
pub fn job_name(split: u64, first: usize) -> String {
    format!("klee-{split:016x}+{first}")
}

/// Sends Slurm's own remarks, such as that a job ran out of memory, to the job's log. A pattern
/// cannot hold a backslash, so under such a path they are dropped.
pub fn log_pattern(logs: &Path) -> OsString {
    let mut pattern = Vec::new();
    for &byte in logs.as_os_str().as_bytes() {
        match byte {
            b'\\' => return "/dev/null".into(),
            b'%' => pattern.extend(b"%%"),
            _ => pattern.push(byte),
        }
    }
    pattern.extend(b"/%x_%a.log");
    OsString::from_vec(pattern)
}

/// Ascending numbers as `--array` takes them.
pub fn ranges(indices: impl Iterator<Item = usize>) -> String {
    let indices: Vec<_> = indices.collect();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = indices.chunk_by(|left, right| left + 1 == *right);
    Vec::from_iter(runs.map(range)).join(",")
}

/// How many indices an array may have, from `scontrol show config`.
pub fn array_size(settings: &str) -> Result<usize> {
    let setting = |wanted: &str| {
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        Some(pairs.find(|(name, _)| name.trim() == wanted)?.1.trim())
    };
    let parameters = setting("SchedulerParameters").unwrap_or_default();
    let tasks = (parameters.split(',')).find_map(|it| it.strip_prefix("max_array_tasks="));
    let limits = [setting("MaxArraySize"), tasks].into_iter().flatten();
    match limits.filter_map(|limit| limit.parse().ok()).min() {
        Some(size @ 1..) => Ok(size),
        _ => Err(ClusterError::Usage(
            "this Slurm allows no job arrays: its MaxArraySize is 0 or not shown".into(),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_known_by_name() {
        let waiting = |reason: &str| State::Waiting(reason.into());
        let cases = [
            ("3|RUNNING|None", Some((Some(1003), State::Running))),
            ("3|SIGNALING|None", Some((Some(1003), State::Running))),
            ("3|STAGE_OUT|None", Some((Some(1003), State::Completing))),
            ("3|COMPLETING|None", Some((Some(1003), State::Completing))),
            (
                "0|PENDING|Priority",
                Some((Some(1000), waiting("Priority"))),
            ),
            ("0-9|NOVEL|None", Some((None, waiting("None")))),
            ("3|NODE_FAIL|None", None),
        ];
        for (fields, expected) in cases {
            let line = format!("7_3|{fields}|{}", job_name(0xab, 1000));
            let task = Task::parse(&line, 0xab).map(|task| (task.unit, task.state));
            assert_eq!(task, expected, "{line}");
            assert_eq!(Task::parse(&line, 0xac), None, "{line}");
        }
    }

    #[test]
    fn a_path_is_no_pattern() {
        assert_eq!(log_pattern(Path::new("/a%j")), "/a%%j/%x_%a.log");
        assert_eq!(log_pattern(Path::new("/a\\b")), "/dev/null");
    }

    #[test]
    fn indices_are_joined_into_ranges() {
        assert_eq!(ranges([0, 1, 2, 5, 7, 8].into_iter()), "0-2,5,7-8");
    }

    #[test]
    fn the_lower_limit_on_arrays_holds() {
        let limited = "MaxArraySize = 1001\nSchedulerParameters = defer,max_array_tasks=50";
        assert_eq!(array_size(limited).ok(), Some(50));
        assert_eq!(array_size("MaxArraySize    = 1001").ok(), Some(1001));
        assert_eq!(array_size("MaxArraySize    = 0").ok(), None);
    }
}
