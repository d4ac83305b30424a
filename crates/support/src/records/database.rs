//! Opens SQLite files for one writer and any number of readers.
//!
//! Invariant: nothing waits for the disk. What was committed survives the death of the process,
//! though not that of the machine.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use rusqlite::{Connection, ErrorCode, OpenFlags};

/// SQLite's `user_version`. It is 0 unless it is set, and so in KLEE's files too.
const VERSION: i64 = 0;

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error("{}", describe(.0))]
    Sqlite(rusqlite::Error),
    #[error("it has format version {0}, but this release reads version {VERSION}")]
    Version(i64),
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

fn describe(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// A new database with no journal, which is cheapest for a run that ends at once.
pub(super) fn create(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.pragma_update(None, "synchronous", "OFF")?;
    connection.pragma_update(None, "journal_mode", "OFF")?;
    Ok(connection)
}

/// An existing database, to write more into.
pub(super) fn reopen(path: &Path) -> Result<Connection, DatabaseError> {
    let connection = of_known_version(Connection::open(path)?)?;
    connection.pragma_update(None, "synchronous", "OFF")?;
    share(&connection)?;
    Ok(connection)
}

/// Switches to a write-ahead log, so that readers do not hold the writer up and a kill cannot tear
/// a transaction.
pub(super) fn share(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")
}

pub(super) fn open(path: &Path) -> Result<Connection, DatabaseError> {
    // SQLite would take a relative path that starts with `file:` for a URI.
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // Only a connection that may write clears the log's files away afterwards.
    let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let probe = connection.pragma_query_value(None, "schema_version", |_| Ok(()));
    of_known_version(
        match probe.as_ref().map_err(rusqlite::Error::sqlite_error_code) {
            Err(Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) => open_immutable(&path),
            _ => probe.map(|()| connection),
        }?,
    )
}

fn of_known_version(connection: Connection) -> Result<Connection, DatabaseError> {
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        VERSION => Ok(connection),
        other => Err(DatabaseError::Version(other)),
    }
}

/// Opens a database in a directory in which the log's index cannot be made.
fn open_immutable(path: &Path) -> rusqlite::Result<Connection> {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_bytes() {
        _ = write!(uri, "%{byte:02x}");
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(uri + "?immutable=1", flags)
}
