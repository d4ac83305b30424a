//! Turns the records of runs into SARIF, lcov and an HTML page.
//!
//! Invariant: a report reads `summary.json`, `coverage.json` and the sources, and never a test, so
//! its cost does not depend on how many there are. The program's text stays text in every format.

mod html;
mod lcov;
mod results;
mod sarif;

pub use self::results::{ReportError, Results};
