//! What a path's log holds of a native call, so that a replay need not make it again.
//!
//! Invariant: a call is logged only if the path got nothing but bytes from it. One that gives out
//! the host's memory closes the log.

use klee_checkpoint::wire::{Reader, put_bytes, put_number};
use klee_expr::Terms;
use klee_native::{Change, Results, Return};

use crate::oracle::{Loggable, PathCondition};

impl Loggable for Return {
    fn write(&self, _: &PathCondition, out: &mut Vec<u8>) {
        for registers in self.results.taken() {
            put_bytes(out, registers);
        }
        put_number(out, u64::from(self.errno as u32));
        put_number(out, self.has_forked.into());
        put_bytes(out, self.denial.as_deref().unwrap_or_default().as_bytes());
        self.output.iter().for_each(|text| put_bytes(out, text));
        put_number(out, self.released.len() as u64);
        for address in &self.released {
            put_number(out, *address);
        }
        for change in &self.changes {
            put_number(out, change.watch as u64);
            put_number(out, change.offset);
            put_bytes(out, &change.bytes);
        }
    }

    fn read(bytes: &[u8], _: &PathCondition, _: &Terms) -> Option<Self> {
        let mut reader = Reader(bytes);
        let mut returned = Self {
            results: Results::from_taken([reader.bytes()?, reader.bytes()?])?,
            errno: reader.number()? as i32,
            has_forked: reader.number()? != 0,
            denial: Some(String::from_utf8_lossy(reader.bytes()?).into_owned())
                .filter(|name| !name.is_empty()),
            output: [reader.bytes()?.to_vec(), reader.bytes()?.to_vec()],
            released: (0..reader.number()?)
                .map(|_| reader.number())
                .collect::<Option<_>>()?,
            changes: Vec::new(),
        };
        while !reader.0.is_empty() {
            returned.changes.push(Change {
                watch: reader.number()? as usize,
                offset: reader.number()?,
                bytes: reader.bytes()?.to_vec(),
            });
        }
        Some(returned)
    }
}
