//! Why a request to a native process gave no result, and what that means for the path.

use klee_native::Failure;

use crate::event::Event;
use crate::fault_kind::FaultKind;
use crate::machine::Machine;
use crate::stop::{Detail, Fault, Stop};
use crate::summary::Loss;

/// Why a native call gave no result.
pub(crate) enum Problem {
    /// The reason, for the error file.
    Failed(String),
    Process(Failure),
    Stop(Stop),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Process(failure)
    }
}

impl From<Stop> for Problem {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::Stop(fault.into())
    }
}

pub(crate) fn stop_for(machine: &Machine, problem: Problem, name: &str) -> Stop {
    let reason = match problem {
        Problem::Stop(stop) => return stop,
        Problem::Process(Failure::Interrupted) => return Stop::Interrupted,
        Problem::Process(Failure::Exited(status)) => {
            let warning = format!("external call {name} ended the program with status {status}");
            machine.warn_once(&warning, &warning);
            let skipped =
                format!("external call {name} exited without the program's exit handlers");
            machine.notice(Event::Lost(Loss::LeftOut(skipped)));
            return Stop::Exit;
        }
        Problem::Process(Failure::TimedOut) => {
            "it did not return within --max-external-call-time".into()
        }
        Problem::Process(failure @ Failure::Unconfined(_)) => {
            let warning = format!("external call refused: {failure}; {TO_LIFT_CONFINEMENT}");
            machine.warn_once(&warning, &warning);
            failure.to_string()
        }
        Problem::Process(failure) => failure.to_string(),
        Problem::Failed(reason) => reason,
    };
    Fault::new(FaultKind::External, format!("failed external call: {name}"))
        .losing(Loss::ExternalCallFailed)
        .with_detail(Detail::Text(format!("\t{reason}\n")))
        .into()
}

pub(crate) const TO_LIFT_CONFINEMENT: &str =
    "--confine-external-calls=false lets native calls change files and reach the network";
