//! Copies what a callee wrote, and the host memory that it points to, into the path.
//!
//! Invariant: host memory becomes an object only if a library gave out a pointer into it, so a
//! wild pointer of the program's is still an error.

use std::collections::VecDeque;
use std::ops::Range;

use klee_native::{Change, Extent, ExtentKind, Return};

use super::connection::{Connection, Mirror, lock};
use super::export::{Export, GUARD, LARGEST_COPY};
use super::logged::Peer;
use super::{Problem, WORD, may_be_host_address, words_in};
use crate::executor::Executor;
use crate::memory::{Allocator, Blank, Contents, ObjectKind, Origin, Request};
use crate::stop::{Detail, Fault, FaultKind, Flow};

/// How much is taken to be one static result, like that of `localtime`, whose size nobody states.
const STATIC_RESULT_SIZE: u64 = 256;
/// How many pointers are followed from a result at once, before another path can change what they
/// point to. The rest are followed when the program does.
const EAGER_POINTERS: usize = 256;
/// Zeros take no memory if they are left unwritten.
const CHUNK: usize = 64;

fn contents_of(bytes: &[u8]) -> Contents {
    let mut contents = Contents::new(Blank::Zero);
    for (offset, chunk) in (0..).step_by(CHUNK).zip(bytes.chunks(CHUNK)) {
        if chunk.iter().any(|byte| *byte != 0) {
            contents.store_bytes(offset, chunk);
        }
    }
    contents
}

impl Executor<'_> {
    pub(super) fn import_changes(
        &mut self,
        peer: &mut Peer,
        name: &str,
        export: &Export,
        returned: &Return,
    ) -> Result<(), Problem> {
        for change in &returned.changes {
            let origin = export.watched[change.watch];
            let bytes = self.legal_part(name, origin, change)?;
            self.overwrite(origin, change.offset, bytes);
        }
        for change in &returned.changes {
            let origin = export.watched[change.watch];
            // The libraries' own memory changes all the time, and is no result.
            let is_result = !origin.is_placed();
            for (offset, word) in words_in(change.offset, &change.bytes) {
                let target = if is_result {
                    self.import_pointer(peer, word)?
                } else {
                    self.pointee(word)
                        .map(|object| object.origin)
                        .filter(|target| !target.is_placed())
                };
                if let Some(target) = target {
                    self.mark_pointer(origin, offset, target);
                }
            }
        }
        let at = self.engine.user_pc(self.state);
        for address in &returned.released {
            let block = self.pointee(*address).filter(|object| {
                object.address == *address
                    && object.is_live()
                    && matches!(object.kind, ObjectKind::Heap(_))
            });
            if let Some(origin) = block.map(|object| object.origin) {
                self.state.memory.free(origin, at, None);
            }
        }
        Ok(())
    }

    /// The changed bytes without those of the guard.
    fn legal_part<'c>(&self, name: &str, origin: Origin, change: &'c Change) -> Flow<&'c [u8]> {
        let object = self.state.memory.object(origin);
        if object.is_read_only {
            return Err(
                Fault::new(FaultKind::External, "external modified read-only object").into(),
            );
        }
        let room = object.capacity.saturating_sub(change.offset) as usize;
        let (inside, beyond) = change.bytes.split_at(room.min(change.bytes.len()));
        if GUARD.starts_with(beyond) {
            return Ok(inside);
        }
        let address = self
            .terms()
            .word(self.pointer_width(), object.address + object.capacity);
        Err(
            Fault::memory(&format!("out of bound write by external call {name}"))
                .with_detail(Detail::Address {
                    address,
                    origin: Some(origin),
                })
                .into(),
        )
    }

    /// Stores `bytes`, but leaves a symbolic byte whose example value is the same.
    fn overwrite(&mut self, origin: Origin, offset: u64, bytes: &[u8]) {
        let (algebra, end) = (self.algebra(), offset + bytes.len() as u64);
        let old = self.image_of(&self.state.memory.object(origin).contents, offset..end);
        let contents = &mut self.state.memory.object_mut(origin).contents;
        if old.examples.is_empty() {
            return contents.store_bytes(offset, bytes);
        }
        for (offset, (new, old)) in (offset..).zip(bytes.iter().zip(old.bytes)) {
            if *new != old || !contents.load(algebra, offset, 1).is_symbolic() {
                contents.store_bytes(offset, &[*new]);
            }
        }
    }

    fn mark_pointer(&mut self, holder: Origin, offset: u64, target: Origin) {
        let algebra = self.algebra();
        let object = self.state.memory.object_mut(holder);
        if offset + WORD <= object.capacity
            && !object
                .contents
                .load(algebra, offset, WORD as u32)
                .is_symbolic()
        {
            object.contents.mark_pointer(offset, WORD, target);
        }
    }

    /// The object that a word from the callee points to. Host memory there is brought up to date,
    /// with what it points to in turn.
    pub(super) fn import_pointer(
        &mut self,
        peer: &mut Peer,
        word: u64,
    ) -> Result<Option<Origin>, Problem> {
        if !may_be_host_address(word) {
            return Ok(self.pointee(word).map(|object| object.origin));
        }
        let Some(connection) = peer.connection.as_deref_mut() else {
            return Ok(None);
        };
        let Some(origin) = self.import_address(connection, word)? else {
            return Ok(None);
        };
        peer.has_given_memory = true;
        let mut pointers = VecDeque::from(self.refresh(connection, origin, word)?);
        let direct = pointers.len();
        for count in 0..EAGER_POINTERS {
            let Some(pointer) = pointers.pop_front() else {
                break;
            };
            let is_new = self.pointee(pointer).is_none();
            if (is_new || count < direct)
                && let Some(target) = self.import_address(connection, pointer)?
            {
                let further = self.refresh(connection, target, pointer)?;
                if self.state.memory.object(target).kind != ObjectKind::Static {
                    pointers.extend(further);
                }
            }
        }
        Ok(Some(origin))
    }

    /// Reads again what `address` points to, which another path's call may have changed. Gives
    /// the host pointers in there.
    fn refresh(
        &mut self,
        connection: &mut Connection,
        origin: Origin,
        address: u64,
    ) -> Result<Vec<u64>, Problem> {
        let object = self.state.memory.object(origin);
        if !object.is_live() || !self.state.extras().native.mirrors.contains_key(&origin) {
            return Ok(Vec::new());
        }
        let (start, offset) = (object.address, address - object.address);
        let range = match object.kind {
            ObjectKind::Heap(_) => 0..object.capacity,
            _ => offset..object.capacity.min(offset + STATIC_RESULT_SIZE),
        };
        let bytes = connection.process.read(
            start + range.start..start + range.end,
            self.engine.patience(),
        )?;
        if bytes != self.image_of(&object.contents, range.clone()).bytes {
            self.overwrite(origin, range.start, &bytes);
        }
        let words = words_in(range.start, &bytes).map(|(_, word)| word);
        Ok(words.filter(|word| may_be_host_address(*word)).collect())
    }

    /// The object for the host memory at `address`, if there is any.
    fn import_address(
        &mut self,
        connection: &mut Connection,
        address: u64,
    ) -> Result<Option<Origin>, Problem> {
        let known = self
            .pointee(address)
            .map(|object| (object.origin, object.address + object.capacity));
        if known.is_some_and(|(_, end)| address < end) {
            return Ok(known.map(|(origin, _)| origin));
        }
        // Just past a known object, another may start.
        match connection.process.extent(address, self.engine.patience())? {
            Some(extent) if known.is_none_or(|(_, end)| extent.range.end > end) => {
                self.import_extent(connection, extent).map(Some)
            }
            _ => Ok(known.map(|(origin, _)| origin)),
        }
    }

    fn import_extent(
        &mut self,
        connection: &mut Connection,
        Extent { range, kind }: Extent,
    ) -> Result<Origin, Problem> {
        let (address, size) = (range.start, range.end - range.start);
        if size > LARGEST_COPY {
            return Err(Problem::Failed(format!(
                "it gave out {size} bytes of memory, too many to copy"
            )));
        }
        let contents = match connection.constants.get(&address) {
            Some(contents) => contents.clone(),
            None => contents_of(&connection.process.read(range, self.engine.patience())?),
        };
        let request = match kind {
            ExtentKind::HeapBlock => Request {
                kind: ObjectKind::Heap(Allocator::Malloc),
                allocated_at: Some(self.engine.user_pc(self.state)),
                ..Request::fixed(size)
            },
            ExtentKind::Writable | ExtentKind::ReadOnly => Request::fixed(size),
        };
        let object = self.state.memory.place(address, request).ok_or_else(|| {
            Problem::Failed(format!(
                "it gave out memory at {address:#x}, where the path has another object"
            ))
        })?;
        object.contents = contents.clone();
        object.is_read_only = kind == ExtentKind::ReadOnly;
        let origin = object.origin;
        if object.is_read_only {
            connection.constants.insert(address, contents);
        } else {
            let mirror = Mirror {
                host_address: address,
                exchanged: contents,
            };
            self.state
                .extras_mut()
                .native
                .mirrors
                .insert_mut(origin, mirror);
        }
        Ok(origin)
    }

    /// Makes an object of the host memory at `address`, if it has none yet and the host memory
    /// that the path knows points there.
    pub fn import_if_host_memory(&mut self, address: u64) -> Flow {
        let is_known = |address| {
            self.pointee(address)
                .is_some_and(|object| address - object.address < object.capacity)
        };
        if !may_be_host_address(address)
            || self.state.extras().native.mirrors.is_empty()
            || is_known(address)
        {
            return Ok(());
        }
        self.close_log()?;
        self.import_if_given_out(address)
            .map_err(|problem| self.stop_for(problem, "reading a library's memory"))
    }

    fn import_if_given_out(&mut self, address: u64) -> Result<(), Problem> {
        let shared = self.connection()?;
        let connection = &mut *lock(&shared);
        let extent = connection.process.extent(address, self.engine.patience())?;
        if extent.is_some_and(|extent| self.is_pointed_to_by_host(&extent.range)) {
            self.import_address(connection, address)?;
        }
        Ok(())
    }

    fn is_pointed_to_by_host(&self, range: &Range<u64>) -> bool {
        self.state
            .extras()
            .native
            .mirrors
            .iter()
            .any(|(origin, mirror)| {
                let image = self.image_of(
                    &mirror.exchanged,
                    0..self.state.memory.object(*origin).capacity,
                );
                words_in(0, &image.bytes).any(|(_, word)| range.contains(&word))
            })
    }
}
