//! What a run tells its user: tests, error reports, the `info` file and the closing lines.

mod blame;
mod bounds;
mod error_file;
mod finding;
mod fingerprint;
mod info;
mod inputs;
mod known;
mod ledger;
mod referee;
mod test_case;
mod xml;

pub(crate) use self::bounds::counted;
pub(crate) use self::error_file::{stack_trace, thread_trace};
pub(crate) use self::info::InfoFile;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::xml::write_metadata as write_xml_metadata;
pub(crate) use crate::stop::Attempt;
