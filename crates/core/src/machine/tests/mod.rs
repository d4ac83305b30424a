//! Tests of the machine alone: on small modules, with no solver, no worker and no output directory.

mod generator;

mod compiled;
mod scripted;
mod tiers;

use std::cell::RefCell;

use klee_module::LoadConfig;
use klee_native::Failure;
use rustix::io::Errno;

use super::{FastCode, Machine, PerWorker, bind, enter_program};
use crate::config::Config;
use crate::coverage::Coverage;
use crate::event::Event;
use crate::halt::Halt;
use crate::host::{Host, NativeProcess, Query, Reply};
use crate::image::Image;
use crate::observer::{Context, Observer};
use crate::oracle::{Oracle, Permit};
use crate::state::{State, initial_state};
use crate::stop::Flow;

/// All that a machine is made of, but for its oracle and its path.
struct Fixture {
    image: Image,
    code: FastCode,
    coverage: Coverage,
    halt: Halt,
    heard: Heard,
    local: PerWorker,
}

/// The forks and losses that the machine has reported.
#[derive(Default)]
struct Heard(RefCell<Vec<String>>);

impl Observer for Heard {
    fn notice(&self, event: Event, _: &Context) {
        self.0.borrow_mut().extend(match event {
            Event::Forked { cause, .. } => Some(format!("fork at {cause:?}")),
            Event::Lost(loss) => Some(loss.to_string()),
            _ => None,
        });
    }
}

/// A host that has a working directory and nothing else.
struct BareHost;

impl Host for BareHost {
    fn query(&self, _: &Permit, query: Query) -> Reply {
        match query {
            Query::WorkingDirectory => Ok(b"/scripted".to_vec()),
            _ => Err(Errno::NOENT),
        }
    }

    fn is_terminal(&self, _: &Permit, _: u64) -> bool {
        false
    }

    fn read_input(&self, _: &Permit, _: u64, _: u64) -> Flow<Reply> {
        Ok(Ok(Vec::new()))
    }

    fn start_process(&self, _: &Permit) -> Result<Box<dyn NativeProcess>, Failure> {
        Err(Failure::TimedOut)
    }
}

impl Fixture {
    /// `body` is a module in LLVM's text, without its target.
    fn new(body: &str, config: Config) -> Self {
        let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
        let text = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{body}");
        std::fs::write(&file, &text).unwrap();
        let loading = LoadConfig {
            input: file.path().into(),
            ..LoadConfig::default()
        };
        let program = klee_module::load(&loading)
            .unwrap_or_else(|error| panic!("{error}\n{text}"))
            .program;
        let bindings = bind(&program);
        let image = Image::new(config, program, bindings, None);
        Self {
            code: FastCode::new(&image),
            coverage: Coverage::new(&image.program),
            halt: Halt::default(),
            heard: Heard::default(),
            local: PerWorker::new(&image, None),
            image,
        }
    }

    fn machine<'a>(
        &'a mut self,
        oracle: &'a mut dyn Oracle,
        state: &'a mut State,
    ) -> (Machine<'a>, &'a FastCode) {
        let machine = Machine {
            image: &self.image,
            coverage: &self.coverage,
            halt: &self.halt,
            host: &BareHost,
            oracle,
            observer: &self.heard,
            local: &mut self.local,
            state,
            mode: super::Mode::Path,
        };
        (machine, &self.code)
    }

    /// Gives the program's first path, at its first instruction.
    fn start(&mut self, oracle: &mut dyn Oracle) -> State {
        let mut state = initial_state(&self.image, 1, &[]).unwrap();
        enter_program(&mut self.machine(oracle, &mut state).0);
        state
    }
}
