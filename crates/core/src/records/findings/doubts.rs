//! Decides whether a fault that came after an approximation is a bug.

use klee_support::records::finding::DOUBT_MARK;

use crate::fault_kind::FaultKind;
use crate::records::ended_path::EndedPath;
use crate::stop::Fault;
use crate::summary::Loss;

/// Gives the fault as it is to be reported, if the path's approximations change that. It may become
/// doubtful, or need a test on which they were all exact.
pub(crate) fn weigh(path: &mut EndedPath, fault: &Fault) -> Option<Fault> {
    if fault.loss.is_some() {
        return None;
    }
    if path.state.process.extras.native.is_misled {
        let message = format!(
            "{}, perhaps only because a native library had lost its state",
            fault.message
        );
        let doubtful = Fault::new(FaultKind::External, message).losing(Loss::ExternalCallFailed);
        return Some(doubtful.with_detail(fault.detail.clone()));
    }
    let doubts = &path.state.record.doubts;
    if doubts.unconditional.is_none() && doubts.conditional.is_empty() {
        return None;
    }
    let conditions = Vec::from_iter(
        doubts
            .conditional
            .iter()
            .map(|(_, is_exact)| is_exact.clone()),
    );
    let doubt = doubts.unconditional.clone().or_else(|| {
        let unmet = path
            .oracle
            .meet_all(&mut path.state.condition, &conditions)
            .err()?;
        Some(doubts.conditional[unmet].0.clone())
    });
    let mut fault = fault.clone();
    match doubt {
        None => drop(fault.preferences.splice(..0, conditions)),
        Some(doubt) => {
            fault.message += DOUBT_MARK;
            fault.loss = Some(Loss::DoubtfulFault);
            fault.doubt = Some(doubt);
        }
    }
    Some(fault)
}
