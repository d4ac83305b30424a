//! What a faulty access set out to do, kept as terms until the fault is reported.

use klee_expr::Term;
use klee_support::records::finding::Operation;

use crate::memory::Origin;

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub operation: Operation,
    pub address: Term,
    pub size: Option<Term>,
    pub origin: Option<Origin>,
}
