//! One path: everything that a fork copies.
//!
//! Invariant: a state owns its data and holds no solver, so any worker can run it. Each of its parts
//! merges and saves itself, and destructures itself to do so, so that a new field cannot be forgotten.

mod checking;
mod doubts;
mod family;
mod native;
mod process;
mod races;
mod record;
mod scheduler;
mod search;
mod start;
mod switching;
mod values;
mod widths;

use klee_checkpoint::wire::Reader;
use klee_ir::{Pc, Program};
use klee_memory::{Memory, Thread};

pub(crate) use self::checking::FuzzCall;
pub(crate) use self::family::{Family, KERNEL_PREFIX, LASTING_PREFIX};
pub(crate) use self::native::{Changes, Connection, LibraryState, Mirror, SharedConnection};
pub(crate) use self::process::Process;
pub(crate) use self::record::{AssumptionPlace, TestRecord};
pub(crate) use self::scheduler::ThreadStatus;
pub(crate) use self::search::SearchData;
pub(crate) use self::start::initial_state;
pub(crate) use self::widths::{Widths, live_width};
use crate::image::Image;
use crate::oracle::{Log, PathCondition, Permit, Question, Saveable};
use crate::shared::Shared;
use crate::stop::Flow;

#[derive(Clone)]
pub(crate) struct State {
    /// Which inputs follow the path.
    pub condition: PathCondition,
    /// What the program is doing on it.
    pub process: Process,
    /// What its test and its finding will show, beside the inputs.
    pub record: Shared<TestRecord>,
    pub search: SearchData,
}

// The allocator's next size of block is 384 bytes, which costs a million paths 64 MB more.
const _: () = assert!(size_of::<State>() <= 320);

impl State {
    fn new(id: u64, thread: Thread, memory: Memory) -> Self {
        Self {
            condition: PathCondition::new(id),
            process: Process::new(thread, memory),
            record: Shared::default(),
            search: SearchData::default(),
        }
    }

    /// Gives a copy for the inputs of `condition`, which an oracle has split off this path's.
    pub fn fork(&mut self, condition: PathCondition) -> Box<Self> {
        self.thread_mut().prepare_to_fork();
        let mut copy = Box::new(Self {
            condition,
            process: self.process.clone(),
            record: self.record.clone(),
            search: self.search.clone(),
        });
        // Only one of the two can take the credit for the code that they have covered.
        copy.search.has_covered_new = false;
        if !copy.record.covered_sites.is_empty() {
            copy.record.make_mut().covered_sites.clear();
        }
        copy
    }

    #[inline]
    pub fn thread(&self) -> &Thread {
        self.process.thread()
    }

    #[inline]
    pub fn thread_mut(&mut self) -> &mut Thread {
        self.process.thread_mut()
    }

    #[inline]
    pub fn pc(&self) -> Pc {
        self.process.pc()
    }

    /// Gives paths that have moved to another worker their own copy of what every fork shares, so
    /// that the two workers do not count references in one cache line.
    pub fn detach_all(states: &mut [Self]) {
        PathCondition::detach_all(states.iter_mut().map(|state| &mut state.condition));
        Shared::detach_all(states.iter_mut().map(|state| &mut state.process.extras));
        Shared::detach_all(states.iter_mut().map(|state| &mut state.record));
    }

    /// Whether its log alone gives it back, with nothing lost.
    pub fn can_leave_memory(&self) -> bool {
        !self.condition.log().is_closed() && !self.process.extras.native.has_library_state
    }

    /// Makes this path stand for `other` too, if the two differ in nothing but values. The result
    /// has exactly the inputs of both, and behaves for each as its own path would have.
    pub fn absorb(&mut self, other: &Self, image: &Image) -> bool {
        let (
            Self {
                condition,
                process,
                record,
                search,
            },
            terms,
        ) = (self, &image.algebra.terms);
        // A failed allocation parts paths that have the same inputs, so no condition tells them apart.
        if image.config.semantics.malloc_may_fail
            || !process.can_merge_with(&other.process)
            || !record.can_merge_with(&other.record)
        {
            return false;
        }
        let Some(divergence) = condition.divergence_from(&other.condition, terms) else {
            return false;
        };
        process.merge(&other.process, &divergence.is_ours, image);
        condition.merge(&other.condition, divergence, terms);
        record.make_mut().merge(&other.record);
        search.merge(&other.search);
        true
    }

    /// See [`PathCondition::close_log`].
    pub fn close_log(&mut self, question: Question, unanswered: Option<Permit>) -> Flow<Permit> {
        let Self {
            condition,
            process,
            record,
            search,
        } = self;
        condition.close_log(question, unanswered, |out| {
            save_rest(search, record, process, out)
        })
    }

    /// Ends a replay with what the path saved of itself. Fails if this is not that path.
    pub fn restore(&mut self, ending: &[u8], program: &Program) -> Option<()> {
        let (
            Self {
                condition,
                process,
                record,
                search,
            },
            saved,
        ) = (self, &mut Reader(ending));
        condition.restore(saved)?;
        search.restore(saved)?;
        TestRecord::restore(record, saved, program)?;
        process.restore(saved)
    }
}

/// The process comes last, for [`Process::saved_instructions`].
fn save_rest(search: &SearchData, record: &TestRecord, process: &Process, out: &mut Vec<u8>) {
    search.save(out);
    record.save(out);
    process.save(out);
}

impl Saveable for State {
    fn log(&self) -> &Log {
        self.condition.log()
    }

    fn save_ending(&self, out: &mut Vec<u8>) {
        let Self {
            condition,
            process,
            record,
            search,
        } = self;
        condition.save(out);
        save_rest(search, record, process, out);
    }

    fn input_size(&self) -> u64 {
        self.condition.inputs().total_size()
    }

    fn visit_inputs(&self, mut visit: impl FnMut(&[u8], &[u8])) {
        for input in self.condition.inputs().objects() {
            visit(&input.name, &input.bytes_in(self.condition.model()));
        }
    }
}

const _: fn() = || {
    fn can_move_between_workers<T: Send>() {}
    can_move_between_workers::<State>();
};
