//! Copies the host memory that a library points to into the path.
//!
//! Invariant: host memory becomes an object only if a library gave out a pointer into it, so a
//! wild pointer of the program's is still an error.

use std::collections::VecDeque;
use std::ops::Range;

use klee_memory::{Allocator, Blank, Contents, ObjectKind, Origin, Request};
use klee_native::{Extent, ExtentKind};

use super::addresses::{self, LARGEST_COPY, may_be_host_address, words_in};
use super::connection;
use super::problem::{self, Problem};
use crate::machine::Machine;
use crate::oracle::Permit;
use crate::state::{Connection, Mirror};
use crate::stop::Flow;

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

/// Stores `bytes`, but leaves a symbolic byte whose example value is the same.
pub(crate) fn overwrite(machine: &mut Machine, origin: Origin, offset: u64, bytes: &[u8]) {
    let (algebra, end) = (machine.algebra(), offset + bytes.len() as u64);
    let old = addresses::image_of(
        machine,
        &machine.state.process.memory.object(origin).contents,
        offset..end,
    );
    let contents = &mut machine.state.process.memory.object_mut(origin).contents;
    if old.examples.is_empty() {
        return contents.store_bytes(offset, bytes);
    }
    for (offset, (new, old)) in (offset..).zip(bytes.iter().zip(old.bytes)) {
        if *new != old || !contents.load(algebra, offset, 1).is_symbolic() {
            contents.store_bytes(offset, &[*new]);
        }
    }
}

/// The object that a word from the callee points to. Host memory there is brought up to date,
/// with what it points to in turn.
pub(crate) fn import_pointer(
    machine: &mut Machine,
    peer: &mut Peer,
    word: u64,
) -> Result<Option<Origin>, Problem> {
    if !may_be_host_address(word) {
        return Ok(addresses::pointee(machine, word).map(|object| object.origin));
    }
    let Some(session) = peer.session.as_mut() else {
        return Ok(None);
    };
    let Some(origin) = import_address(machine, session, word)? else {
        return Ok(None);
    };
    peer.has_given_memory = true;
    let mut pointers = VecDeque::from(refresh(machine, session, origin, word)?);
    let direct = pointers.len();
    for count in 0..EAGER_POINTERS {
        let Some(pointer) = pointers.pop_front() else {
            break;
        };
        let is_new = addresses::pointee(machine, pointer).is_none();
        if (is_new || count < direct)
            && let Some(target) = import_address(machine, session, pointer)?
        {
            let further = refresh(machine, session, target, pointer)?;
            if machine.state.process.memory.object(target).kind != ObjectKind::Static {
                pointers.extend(further);
            }
        }
    }
    Ok(Some(origin))
}

/// Reads again what `address` points to, which another path's call may have changed. Gives
/// the host pointers in there.
fn refresh(
    machine: &mut Machine,
    session: &mut Session,
    origin: Origin,
    address: u64,
) -> Result<Vec<u64>, Problem> {
    let object = machine.state.process.memory.object(origin);
    if !object.is_live()
        || !machine
            .state
            .process
            .extras
            .native
            .mirrors
            .contains_key(&origin)
    {
        return Ok(Vec::new());
    }
    let (start, offset) = (object.address, address - object.address);
    let range = match object.kind {
        ObjectKind::Heap(_) => 0..object.capacity,
        _ => offset..object.capacity.min(offset + STATIC_RESULT_SIZE),
    };
    let bytes = session
        .connection
        .process
        .read(session.permit, start + range.start..start + range.end)?;
    if bytes != addresses::image_of(machine, &object.contents, range.clone()).bytes {
        overwrite(machine, origin, range.start, &bytes);
    }
    let words = words_in(range.start, &bytes).map(|(_, word)| word);
    Ok(words.filter(|word| may_be_host_address(*word)).collect())
}

/// The object for the host memory at `address`, if there is any.
fn import_address(
    machine: &mut Machine,
    session: &mut Session,
    address: u64,
) -> Result<Option<Origin>, Problem> {
    let known = addresses::pointee(machine, address)
        .map(|object| (object.origin, object.address + object.capacity));
    if known.is_some_and(|(_, end)| address < end) {
        return Ok(known.map(|(origin, _)| origin));
    }
    // Just past a known object, another may start.
    match session.connection.process.extent(session.permit, address)? {
        Some(extent) if known.is_none_or(|(_, end)| extent.range.end > end) => {
            import_extent(machine, session, extent).map(Some)
        }
        _ => Ok(known.map(|(origin, _)| origin)),
    }
}

fn import_extent(
    machine: &mut Machine,
    session: &mut Session,
    Extent { range, kind }: Extent,
) -> Result<Origin, Problem> {
    let (address, size) = (range.start, range.end - range.start);
    if size > LARGEST_COPY {
        return Err(Problem::Failed(format!(
            "it gave out {size} bytes of memory, too many to copy"
        )));
    }
    let contents = match session.connection.constants.get(&address) {
        Some(contents) => contents.clone(),
        None => contents_of(&session.connection.process.read(session.permit, range)?),
    };
    let request = match kind {
        ExtentKind::HeapBlock => Request {
            kind: ObjectKind::Heap(Allocator::Malloc),
            allocated_at: Some(machine.user_pc()),
            ..Request::fixed(size)
        },
        ExtentKind::Writable | ExtentKind::ReadOnly => Request::fixed(size),
    };
    let object = machine
        .state
        .process
        .memory
        .place(address, request)
        .ok_or_else(|| {
            Problem::Failed(format!(
                "it gave out memory at {address:#x}, where the path has another object"
            ))
        })?;
    object.contents = contents.clone();
    object.is_read_only = kind == ExtentKind::ReadOnly;
    let origin = object.origin;
    if object.is_read_only {
        session.connection.constants.insert(address, contents);
    } else {
        let mirror = Mirror {
            host_address: address,
            exchanged: contents,
        };
        machine
            .state
            .process
            .extras
            .make_mut()
            .native
            .mirrors
            .insert_mut(origin, mirror);
    }
    Ok(origin)
}

/// Makes an object of the host memory at `address`, if it has none yet and the host memory
/// that the path knows points there.
pub(crate) fn import_if_host_memory(machine: &mut Machine, address: u64) -> Flow {
    let is_known = |address| {
        addresses::pointee(machine, address)
            .is_some_and(|object| address - object.address < object.capacity)
    };
    if !may_be_host_address(address)
        || machine.state.process.extras.native.mirrors.is_empty()
        || is_known(address)
    {
        return Ok(());
    }
    let permit = machine.state.close_log(machine.question(), None)?;
    import_if_given_out(machine, &permit, address)
        .map_err(|problem| problem::stop_for(machine, problem, "reading a library's memory"))
}

fn import_if_given_out(
    machine: &mut Machine,
    permit: &Permit,
    address: u64,
) -> Result<(), Problem> {
    let shared = connection::connect(machine, permit)?;
    let connection = &mut *shared.lock();
    let session = &mut Session { connection, permit };
    let extent = session.connection.process.extent(session.permit, address)?;
    if extent.is_some_and(|extent| is_pointed_to_by_host(machine, &extent.range)) {
        import_address(machine, session, address)?;
    }
    Ok(())
}

fn is_pointed_to_by_host(machine: &Machine, range: &Range<u64>) -> bool {
    machine
        .state
        .process
        .extras
        .native
        .mirrors
        .iter()
        .any(|(origin, mirror)| {
            let image = addresses::image_of(
                machine,
                &mirror.exchanged,
                0..machine.state.process.memory.object(*origin).capacity,
            );
            words_in(0, &image.bytes).any(|(_, word)| range.contains(&word))
        })
}

/// The native side of one call, from which memory is imported.
pub(crate) struct Peer<'a> {
    /// The process that made the call, or `None` if the call is replayed from the log.
    pub session: Option<Session<'a>>,
    pub has_given_memory: bool,
}

/// A native process, with the log's leave to ask it.
pub(crate) struct Session<'a> {
    pub connection: &'a mut Connection,
    pub permit: &'a Permit,
}
