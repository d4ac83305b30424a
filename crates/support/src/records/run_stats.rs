//! Writes and reads `run.stats`: the table `stats` with a row per interval, and the table
//! `coverage` with the latest coverage of each file.
//!
//! Invariant: the reader assumes no column, so it takes the files of any KLEE release.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::{Covered, DatabaseError, FileCoverage, Row, database};

pub const FILE_NAME: &str = "run.stats";

const COVERAGE_TABLE: &str = "CREATE TABLE coverage (File TEXT, Instructions INTEGER, \
    CoveredInstructions INTEGER, NumBranches INTEGER, FullBranches INTEGER, PartialBranches INTEGER)";

pub struct Writer {
    connection: Connection,
    insert: String,
    is_shared: bool,
}

fn insertion(row: &Row) -> String {
    let holes = vec!["?"; row.columns().len()];
    format!("INSERT INTO stats VALUES ({})", holes.join(","))
}

impl Writer {
    /// Makes the file with its first row.
    pub fn create(path: &Path, row: &Row, files: &[FileCoverage]) -> Result<Self, DatabaseError> {
        let declare = |(name, _): (String, i64)| match name.as_str() {
            "UserTime" | "WallTime" => name + " REAL",
            _ => name + " INTEGER",
        };
        let columns: Vec<_> = row.columns().into_iter().map(declare).collect();
        let writer = Self {
            connection: database::create(path)?,
            insert: insertion(row),
            is_shared: false,
        };
        let transaction = writer.connection.unchecked_transaction()?;
        transaction.execute(&format!("CREATE TABLE stats ({})", columns.join(",")), ())?;
        transaction.execute(COVERAGE_TABLE, ())?;
        writer.insert(row, files)?;
        transaction.commit()?;
        Ok(writer)
    }

    /// Goes on with the file of an earlier run, without its rows from after `row`.
    pub fn reopen(path: &Path, row: &Row, files: &[FileCoverage]) -> Result<Self, DatabaseError> {
        let connection = database::reopen(path)?;
        let since = row.wall_time.as_micros() as i64;
        connection.execute("DELETE FROM stats WHERE WallTime >= ?", [since])?;
        let writer = Self {
            connection,
            insert: insertion(row),
            is_shared: true,
        };
        writer.commit(row, files)?;
        Ok(writer)
    }

    /// Adds a row while the run goes on.
    pub fn append(&mut self, row: &Row, files: &[FileCoverage]) -> Result<(), DatabaseError> {
        if !self.is_shared {
            database::share(&self.connection)?;
            self.is_shared = true;
        }
        self.commit(row, files)
    }

    /// Adds the last row.
    pub fn finish(self, row: &Row, files: &[FileCoverage]) -> Result<(), DatabaseError> {
        self.commit(row, files)
    }

    fn commit(&self, row: &Row, files: &[FileCoverage]) -> Result<(), DatabaseError> {
        let transaction = self.connection.unchecked_transaction()?;
        transaction.execute("DELETE FROM coverage", ())?;
        self.insert(row, files)?;
        Ok(transaction.commit()?)
    }

    fn insert(&self, row: &Row, files: &[FileCoverage]) -> rusqlite::Result<()> {
        let values = row.columns().into_iter().map(|(_, value)| value);
        self.connection
            .execute(&self.insert, params_from_iter(values))?;
        let mut insert = self
            .connection
            .prepare("INSERT INTO coverage VALUES (?,?,?,?,?,?)")?;
        for FileCoverage { file, covered } in files {
            insert.execute((
                file,
                covered.instructions as i64,
                covered.covered_instructions as i64,
                covered.branches as i64,
                covered.full_branches as i64,
                covered.partial_branches as i64,
            ))?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Real(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

/// A value for each of [`Reader::columns`]; `None` where the file holds no number.
pub type Values = Vec<Option<Number>>;

pub struct Reader {
    connection: Connection,
    columns: Vec<String>,
}

impl Reader {
    /// The file of a run that was killed as it began has no columns and no rows.
    pub fn open(path: &Path) -> Result<Self, DatabaseError> {
        let connection = database::open(path)?;
        let columns = connection
            .prepare("SELECT name FROM pragma_table_info('stats')")?
            .query_map((), |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        Ok(Self {
            connection,
            columns,
        })
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name == column)
    }

    /// All rows, oldest first.
    pub fn rows(&self) -> Result<Vec<Values>, DatabaseError> {
        self.select("SELECT * FROM stats ORDER BY rowid")
    }

    pub fn last_row(&self) -> Result<Option<Values>, DatabaseError> {
        let mut rows = self.select("SELECT * FROM stats ORDER BY rowid DESC LIMIT 1")?;
        Ok(rows.pop())
    }

    /// A column's maximum and mean over all rows.
    pub fn maximum_and_mean(
        &self,
        column: &'static str,
    ) -> Result<Option<(Number, Number)>, DatabaseError> {
        if self.position(column).is_none() {
            return Ok(None);
        }
        let rows = self.select(&format!("SELECT max({column}), avg({column}) FROM stats"))?;
        Ok(rows.first().and_then(|row| row[0].zip(row[1])))
    }

    /// Empty for KLEE's files, which do not tell libraries from the user's code.
    pub fn coverage(&self) -> Result<Vec<FileCoverage>, DatabaseError> {
        if !self.connection.table_exists(None, "coverage")? {
            return Ok(Vec::new());
        }
        let mut select = self.connection.prepare("SELECT * FROM coverage")?;
        let files = select.query_map((), |row| {
            let count = |index: usize| row.get::<_, u32>(index).map(u64::from);
            Ok(FileCoverage {
                file: row.get(0)?,
                covered: Covered {
                    instructions: count(1)?,
                    covered_instructions: count(2)?,
                    branches: count(3)?,
                    full_branches: count(4)?,
                    partial_branches: count(5)?,
                },
            })
        })?;
        Ok(files.collect::<Result<_, _>>()?)
    }

    fn select(&self, query: &str) -> Result<Vec<Values>, DatabaseError> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let mut statement = self.connection.prepare(query)?;
        let width = statement.column_count();
        let rows = statement.query_map((), |row| {
            let number = |index| {
                Ok(match row.get_ref(index)? {
                    ValueRef::Integer(value) => Some(Number::Integer(value)),
                    ValueRef::Real(value) => Some(Number::Real(value)),
                    _ => None,
                })
            };
            (0..width).map(number).collect()
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
