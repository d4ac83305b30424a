//! Where [events](Event) go, and what their hearer may look at.
//!
//! An event is delivered by a call and not through a buffer. It can so borrow the call stack that
//! it is charged to, where a buffer would have to copy it, and the start of a long query is known
//! while that query runs.

use klee_ir::Pc;

use crate::coverage::Counters;
use crate::event::Event;
use crate::oracle::Site;
use crate::state::Process;

pub(crate) trait Observer {
    fn notice(&self, event: Event, context: &Context);
}

/// The path that an event is about, as it is at that moment, and its worker's counts.
pub(crate) struct Context<'a> {
    pub path: u64,
    pub process: &'a Process,
    pub counters: &'a Counters,
}

/// The observer of a path whose events must not count: one that is being rebuilt, or is on trial.
pub(crate) struct Unobserved;

impl Observer for Unobserved {
    fn notice(&self, _: Event, _: &Context) {}
}

/// Gives the oracle a way to report events, and no way to see the process.
pub(crate) struct ObservedSite<'a> {
    pub observer: &'a dyn Observer,
    pub context: Context<'a>,
}

impl Site for ObservedSite<'_> {
    fn pc(&self) -> Pc {
        self.context.process.pc()
    }

    fn call_path(&self) -> u64 {
        self.context.process.thread().call_path()
    }

    fn instructions(&self) -> u64 {
        self.context.counters.instructions
    }

    fn notice(&self, event: Event) {
        self.observer.notice(event, &self.context);
    }
}
