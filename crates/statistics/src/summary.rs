//! Works out the table: a row for each run from its database, and their total.
//!
//! Invariant: what a database does not hold is a blank, never a zero.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use klee_support::records::run_stats::{Number, Reader, Values};
use klee_support::records::{Covered, DatabaseError, FileCoverage};

use crate::columns::{
    self, COVERAGE_COLUMNS, Code, Column, FILE, KLEE_COLUMNS, PATH, Selection, Source, split,
};
use crate::runs::Run;
use crate::table::{Cell, Table};

const MICROSECONDS_PER_SECOND: f64 = 1e6;
const MEBIBYTE: f64 = (1 << 20) as f64;
const LIBRARIES: &str = "(libraries)";
const NO_COVERAGE: &str = "No run tells your code from the libraries': KLEE does not record that";

/// A run's cells, by heading.
type Record = BTreeMap<String, Cell>;

pub fn tabulate(runs: &[Run], selection: &Selection) -> Result<Table> {
    let records = || runs.iter().map(summarise).collect::<Result<Vec<_>>>();
    let is_in = |records: &[Record], heading: &str| {
        records.iter().any(|record| record.contains_key(heading))
    };
    let (records, mut headings) = match selection {
        Selection::FileCoverage => return tabulate_files(runs),
        Selection::Usual => (records()?, split(columns::USUAL)),
        Selection::More => (
            records()?,
            [columns::USUAL, columns::MORE].map(split).concat(),
        ),
        Selection::AbsoluteTimes => (records()?, split(columns::ABSOLUTE_TIMES)),
        Selection::RelativeTimes => (records()?, split(columns::RELATIVE_TIMES)),
        Selection::UserCoverage => {
            let records = records()?;
            ensure!(is_in(&records, COVERAGE_COLUMNS[0].0), NO_COVERAGE);
            (records, headings_of(COVERAGE_COLUMNS))
        }
        Selection::All => {
            let (records, mut headings) = (records()?, headings_of(KLEE_COLUMNS));
            let known = [headings.clone(), headings_of(COVERAGE_COLUMNS)].concat();
            let all: BTreeSet<_> = records.iter().flat_map(Record::keys).cloned().collect();
            headings.extend(all.into_iter().filter(|heading| !known.contains(heading)));
            (records, headings)
        }
        Selection::Listed(list) => {
            let headings = split(list);
            ensure!(
                !headings.is_empty(),
                "No column name specified for --print-columns."
            );
            let records = records()?;
            let mut missing = headings.clone();
            missing.retain(|heading| !is_in(&records, heading));
            missing.sort();
            ensure!(
                missing.is_empty(),
                "Column(s) not found: {}",
                missing.join(", ")
            );
            (records, headings)
        }
    };
    headings.retain(|heading| is_in(&records, heading));
    let row = |record: &Record| {
        let cell = |heading| record.get(heading).cloned().unwrap_or(Cell::Blank);
        headings.iter().map(cell).collect()
    };
    let totals = headings.iter().map(|heading| total(heading, &records));
    Ok(Table {
        rows: records.iter().map(row).collect(),
        total: (records.len() > 1).then(|| totals.collect()),
        headings,
    })
}

fn headings_of(columns: &[Column]) -> Vec<String> {
    let headings = columns.iter().map(|(heading, ..)| *heading);
    std::iter::once(PATH)
        .chain(headings)
        .map(str::to_owned)
        .collect()
}

fn tabulate_files(runs: &[Run]) -> Result<Table> {
    let mut rows = Vec::new();
    for run in runs {
        let mut files = run.read(Reader::coverage)?;
        files.sort_by_key(|part| (part.file.is_none(), part.file.clone()));
        rows.extend(files.into_iter().map(|FileCoverage { file, covered }| {
            vec![
                Cell::Text(run.name.clone()),
                Cell::Text(file.unwrap_or_else(|| LIBRARIES.to_owned())),
                Cell::Number(instruction_coverage(covered)),
                Cell::Number(branch_coverage(covered)),
                Cell::Number(Number::Integer(covered.instructions as i64)),
                Cell::Number(Number::Integer(covered.branches as i64)),
            ]
        }));
    }
    ensure!(!rows.is_empty(), NO_COVERAGE);
    let headings = [PATH, FILE, "ICov(%)", "BCov(%)", "ICount", "Branches"];
    Ok(Table {
        headings: headings.map(str::to_owned).to_vec(),
        rows,
        total: None,
    })
}

fn summarise(run: &Run) -> Result<Record> {
    let mut record = run.read(|stats| {
        let mut record = Record::new();
        let Some(values) = stats.last_row()? else {
            return Ok(record);
        };
        for (name, value) in stats.columns().iter().zip(&values) {
            if !columns::is_known(name) {
                record.insert(name.clone(), Cell::from(*value));
            }
        }
        let files = stats.coverage()?;
        let last = LastRow {
            stats,
            values,
            files,
        };
        for (heading, source, _) in KLEE_COLUMNS.iter().chain(COVERAGE_COLUMNS) {
            if let Some(number) = last.evaluate(*source)? {
                record.insert((*heading).to_owned(), Cell::Number(number));
            }
        }
        Ok(record)
    })?;
    record.insert(PATH.to_owned(), Cell::Text(run.name.clone()));
    Ok(record)
}

struct LastRow<'a> {
    stats: &'a Reader,
    values: Values,
    files: Vec<FileCoverage>,
}

impl LastRow<'_> {
    fn evaluate(&self, source: Source) -> Result<Option<Number>, DatabaseError> {
        let seconds = |name| Some(self.value(name)?.as_f64() / MICROSECONDS_PER_SECOND);
        Ok(match source {
            Source::Count(name) => self.value(name),
            Source::Seconds(name) => seconds(name).map(Number::Real),
            Source::ShareOfTime(name) => seconds(name)
                .zip(seconds("WallTime").filter(|wall| *wall > 0.0))
                .map(|(part, wall)| Number::Real(100.0 * part / wall)),
            Source::Mebibytes(bytes) => self
                .evaluate(*bytes)?
                .map(|bytes| Number::Real(bytes.as_f64() / MEBIBYTE)),
            Source::Maximum(name) => self.stats.maximum_and_mean(name)?.map(|(most, _)| most),
            Source::Mean(name) => self.stats.maximum_and_mean(name)?.map(|(_, mean)| mean),
            Source::InstructionCount(code) => self
                .instructions(code)
                .map(|covered| Number::Integer(covered.instructions as i64)),
            Source::InstructionCoverage(code) => self.instructions(code).map(instruction_coverage),
            Source::BranchCoverage(code) => self.branches(code).map(branch_coverage),
            Source::QuerySize => self
                .count("NumQueryConstructs")
                .zip(self.count("NumQueries"))
                .map(|(terms, queries)| Number::Integer((terms / queries.max(1)) as i64)),
        })
    }

    fn value(&self, column: &str) -> Option<Number> {
        *self.values.get(self.stats.position(column)?)?
    }

    fn count(&self, column: &str) -> Option<u64> {
        Some(self.value(column)?.as_f64() as u64)
    }

    fn instructions(&self, code: Code) -> Option<Covered> {
        if code != Code::All {
            return self.part(code);
        }
        let covered_instructions = self.count("CoveredInstructions")?;
        Some(Covered {
            instructions: covered_instructions.checked_add(self.count("UncoveredInstructions")?)?,
            covered_instructions,
            ..Covered::default()
        })
    }

    fn branches(&self, code: Code) -> Option<Covered> {
        if code != Code::All {
            return self.part(code);
        }
        Some(Covered {
            branches: self.count("NumBranches")?,
            full_branches: self.count("FullBranches")?,
            partial_branches: self.count("PartialBranches")?,
            ..Covered::default()
        })
    }

    fn part(&self, code: Code) -> Option<Covered> {
        let mut total = Covered::default();
        for part in &self.files {
            if part.file.is_some() == (code == Code::User) {
                total += part.covered;
            }
        }
        (!self.files.is_empty()).then_some(total)
    }
}

fn instruction_coverage(covered: Covered) -> Number {
    percentage(
        covered.covered_instructions as f64,
        covered.instructions as f64,
    )
}

fn branch_coverage(covered: Covered) -> Number {
    let sides = 2.0 * covered.full_branches as f64 + covered.partial_branches as f64;
    percentage(sides, 2.0 * covered.branches as f64)
}

/// `part` as a percentage of `whole`, which is 100 if both are zero.
fn percentage(part: f64, whole: f64) -> Number {
    Number::Real(if whole == 0.0 {
        100.0
    } else {
        100.0 * part / whole
    })
}

fn total(heading: &str, records: &[Record]) -> Cell {
    if heading == PATH {
        return Cell::Text(format!("Total ({})", records.len()));
    }
    let numbers = records
        .iter()
        .filter_map(|record| match record.get(heading)? {
            Cell::Number(number) => Some(*number),
            _ => None,
        });
    let sum = numbers.clone().reduce(|sum, next| match (sum, next) {
        (Number::Integer(sum), Number::Integer(next)) => Number::Integer(sum.saturating_add(next)),
        _ => Number::Real(sum.as_f64() + next.as_f64()),
    });
    Cell::from(if heading.starts_with("Avg") || heading.ends_with("(%)") {
        sum.map(|sum| Number::Real(sum.as_f64() / records.len() as f64))
    } else if heading.starts_with("Max") {
        numbers.max_by(|one, other| one.as_f64().total_cmp(&other.as_f64()))
    } else {
        sum
    })
}
