//! The names in a run's directory that one crate writes and another reads. Those of the
//! [records](crate::records) are with their formats.
//!
//! Invariant: a test's file name is one valid component of a path, whatever its suffix.

pub const INFO: &str = "info";
pub const MESSAGES: &str = "messages.txt";
pub const WARNINGS: &str = "warnings.txt";
/// The log files, in the order of [`Extent::log_lengths`](crate::Extent::log_lengths).
pub const LOGS: [&str; 2] = [MESSAGES, WARNINGS];
/// The module of a run that was built from sources or given a harness.
pub const BUILT_MODULE: &str = "program.bc";

/// Linux's limit on one component of a path, in bytes.
const LONGEST_NAME: usize = 255;
const LEAST_DIGITS: usize = 6;

/// `testNNNNNN.SUFFIX`. What a file name cannot hold of `suffix` is replaced or cut.
pub fn test_file(number: u64, suffix: &str) -> String {
    let mut name = format!("test{number:0LEAST_DIGITS$}.");
    name.extend(suffix.chars().map(|character| match character {
        '/' | '\0' => '_',
        other => other,
    }));
    name.truncate(name.floor_char_boundary(LONGEST_NAME));
    name
}

/// The number and the suffix in the name of a [`test_file`].
pub fn split_test_file(name: &str) -> Option<(u64, &str)> {
    let (digits, suffix) = name.strip_prefix("test")?.split_once('.')?;
    let number = digits
        .parse()
        .ok()
        .filter(|_| digits.len() >= LEAST_DIGITS)?;
    Some((number, suffix))
}
