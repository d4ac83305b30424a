//! The program's environment variables, and which of their values a checkpoint may hold.
//!
//! Invariant: an inherited value is saved only once some path has read it, since it may be a secret.
//! No path depends on an unread value or its length, so a resumed run can take it from its own
//! environment.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use klee_checkpoint::Invocation;
use klee_memory::{ObjectIndex, Origin};

use crate::config::ProcessConfig;

/// An inherited variable takes a multiple of this many addresses, which hides its length.
const ROOM_UNIT: u64 = 1024;

pub(crate) struct Environment {
    variables: Vec<Variable>,
    is_inherited: bool,
    /// The number of the first variable's object. The others follow it.
    first_object: AtomicU64,
}

pub(crate) struct Variable {
    /// `NAME=value`.
    pub entry: Vec<u8>,
    /// Where the value starts in `entry`.
    pub value_offset: u64,
    /// The addresses that it takes, which are at least as many as `entry` has bytes.
    pub room: u64,
    /// Whether the first run had a value that this run lacks. The value is empty then.
    pub is_missing: bool,
    is_saved: AtomicBool,
}

impl Environment {
    pub fn new(config: &ProcessConfig) -> Self {
        let is_inherited = config.inherits_environment;
        let variables = match &config.first_run {
            Some(first) if !first.rooms.is_empty() => (first.environment.iter())
                .zip(&first.rooms)
                .map(|(saved, room)| Variable::resumed(saved, (*room).into(), &config.environment))
                .collect(),
            first => (first.as_ref())
                .map_or(&config.environment, |first| &first.environment)
                .iter()
                .map(|entry| Variable::new(entry.as_bytes(), is_inherited))
                .collect(),
        };
        Self {
            variables,
            is_inherited,
            first_object: AtomicU64::new(0),
        }
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The `NAME=value` entries, for a native process.
    pub fn entries(&self) -> Vec<OsString> {
        let present = self.variables.iter().filter(|it| !it.is_missing);
        present
            .map(|variable| OsString::from_vec(variable.entry.clone()))
            .collect()
    }

    pub fn set_first_object(&self, origin: Origin) {
        if let ObjectIndex::Numbered(number) = origin.index() {
            self.first_object.store(number, Relaxed);
        }
    }

    /// The variable that this object holds, if it holds one.
    #[inline]
    pub fn variable_in(&self, origin: Origin) -> Option<&Variable> {
        let ObjectIndex::Numbered(number) = origin.index() else {
            return None;
        };
        let position = number.wrapping_sub(self.first_object.load(Relaxed));
        self.variables.get(position as usize)
    }

    /// Writes the names, and the values that may be saved.
    pub fn save(&self, invocation: &mut Invocation) {
        let saved = |variable: &Variable| match variable.is_saved.load(Relaxed) {
            true => OsString::from_vec(variable.entry.clone()),
            false => OsString::from_vec(variable.name().to_vec()),
        };
        invocation.environment = self.variables.iter().map(saved).collect();
        let inherited = self.variables.iter().filter(|_| self.is_inherited);
        invocation.rooms = inherited.map(|variable| variable.room as u32).collect();
    }
}

impl Variable {
    fn new(entry: &[u8], is_inherited: bool) -> Self {
        let length = entry.len() as u64;
        let equals = entry.iter().position(|byte| *byte == b'=');
        Self {
            entry: entry.to_vec(),
            value_offset: equals.map_or(length, |position| position as u64 + 1),
            room: length.next_multiple_of(if is_inherited { ROOM_UNIT } else { 1 }),
            is_missing: false,
            is_saved: (!is_inherited).into(),
        }
    }

    /// `saved` is an entry, or a bare name whose value is to be found among `present`.
    fn resumed(saved: &OsString, room: u64, present: &[OsString]) -> Self {
        let saved = saved.as_bytes();
        let (is_saved, start) = (saved.contains(&b'='), [saved, b"="].concat());
        let mut present = present.iter().map(|entry| entry.as_bytes());
        let entry = match is_saved {
            true => Some(saved),
            false => present.find(|entry| entry.starts_with(&start) && entry.len() as u64 <= room),
        };
        let variable = Self::new(entry.unwrap_or(&start), true);
        Self {
            room: room.max(variable.entry.len() as u64),
            is_missing: entry.is_none(),
            is_saved: is_saved.into(),
            ..variable
        }
    }

    pub fn name(&self) -> &[u8] {
        let start = &self.entry[..self.value_offset as usize];
        start.strip_suffix(b"=").unwrap_or(start)
    }

    /// Called whenever a path uses the value.
    pub fn note_read(&self) {
        if !self.is_missing && !self.is_saved.load(Relaxed) {
            self.is_saved.store(true, Relaxed);
        }
    }
}
