//! Runs instructions.
//!
//! There are two tiers. [`fast`] runs the common instructions on concrete words and gives up,
//! having changed nothing, at anything else. The modules beside it define every instruction in
//! full, one family each.

mod access;
mod arithmetic;
mod call;
mod control;
mod endless;
mod fast;
mod hash_table;
mod load;
mod optimism;
mod pure;
mod stack;
mod unvouched;
mod unwind;
mod varargs;

use klee_ir::{Inst, Trap};

pub(crate) use self::call::Passed;
pub(crate) use self::endless::Trial;
pub(crate) use self::fast::FastCode;

use self::pure::pure_inst;
pub(crate) use self::unwind::landing_pad_of;
use crate::executor::Executor;
pub(crate) use crate::executor::Usage;
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::{PoisonCause, Value};

const NANOSECONDS_PER_INSTRUCTION: u64 = 10;

impl Executor<'_> {
    /// Runs the path until it forks, ends or has used up about `quantum` instructions.
    pub fn run(&mut self, quantum: u64) -> Flow {
        let before = self.bench.solver.work();
        let outcome = self.take_turn(quantum);
        let work = (self.bench.solver.work() - before) / NANOSECONDS_PER_INSTRUCTION;
        self.state.guide.solver_work = work.try_into().unwrap_or(u32::MAX);
        outcome
    }

    fn take_turn(&mut self, quantum: u64) -> Flow {
        if !self.take_up()? {
            return Ok(());
        }
        let limit = self.bench.instructions.saturating_add(quantum);
        let was_seeded = self.state.is_seeded();
        while self.bench.instructions < limit
            && self.bench.offspring.is_empty()
            && !self.bench.is_review_due()
            && !self.engine.halt.is_requested()
            && was_seeded == self.state.is_seeded()
        {
            let until_trial = self.until_trial();
            if until_trial == 0 {
                self.hold_trial()?;
                continue;
            }
            let share = if self.has_threads() {
                self.share_processor()
            } else {
                u64::MAX
            };
            let budget = share
                .min(until_trial)
                .min(limit.saturating_sub(self.bench.instructions));
            let used = self.run_fast(budget);
            self.count_instructions(used);
            if used < budget {
                match self.bench.tally.times_instructions {
                    true => self.timed(Self::step)?,
                    false => self.step()?,
                }
            }
        }
        Ok(())
    }

    fn count_instructions(&mut self, count: u64) {
        self.bench.instructions += count;
        self.state.progress.instructions += count;
    }

    fn step(&mut self) -> Flow {
        match self.engine.program.code[self.state.pc()] {
            // On trial an uninitialised value stands for any, also once it is frozen.
            Inst::Freeze { dst, src } if self.is_on_trial() => {
                self.set(dst, self.operand(src).clone())
            }
            ref inst @ pure_inst!() => {
                let (dst, result) = pure::compute(self.algebra(), inst, |it| self.operand(it));
                self.set(dst, result);
            }
            Inst::Binary {
                op,
                flags,
                width,
                dst,
                lhs,
                rhs,
            } => {
                let result = self.binary(
                    op,
                    flags,
                    width,
                    &self.operand(lhs).clone(),
                    &self.operand(rhs).clone(),
                )?;
                self.set(dst, result);
            }
            Inst::Guard {
                hazard,
                dst,
                src,
                valid,
                ..
            } => {
                let result = self.guard(
                    self.operand(src).clone(),
                    &self.operand(valid).clone(),
                    PoisonCause::Hazard(hazard),
                )?;
                self.set(dst, result);
            }
            Inst::Check { hazard, valid } => self.require(
                &self.operand(valid).clone(),
                PoisonCause::Hazard(hazard),
                Detail::None,
            )?,
            Inst::Float { op, dst, ref args } => {
                let result = self.float(op, args)?;
                self.set(dst, result);
            }

            Inst::Alloca {
                dst,
                size,
                count,
                align,
                is_dynamic,
            } => self.alloca(dst, size, count, align, is_dynamic)?,
            Inst::StackSave { dst } => {
                self.set(dst, Value::Word(self.state.thread().locals.len() as u64))
            }
            Inst::StackRestore { mark } => self.restore_stack(mark),
            Inst::Lifetime { starts, pointer } => self.mark_lifetime(pointer, starts),
            Inst::Address {
                dst,
                base,
                index,
                offset,
            } => self.set(dst, self.address(base, index, offset)),
            Inst::ThreadLocal { dst, pointer } => self.set(dst, self.thread_local(pointer)),
            Inst::Load {
                width,
                align,
                dst,
                pointer,
                offset,
            } => {
                let pointer = self.pointer_at(pointer, offset)?;
                let pointer = self.evidently_pinned(pointer);
                let value = self.load_aligned(&pointer, width, align)?;
                self.set(dst, value);
            }
            Inst::Store {
                width,
                src,
                pointer,
                offset,
            } => {
                let pointer = self.pointer_at(pointer, offset)?;
                let value = self.operand(src).clone();
                let pointer = self.evidently_pinned(pointer);
                let pointer = self.slot_for(&value, width, pointer)?;
                self.store(&pointer, width, &value)?;
            }
            Inst::Copy {
                may_overlap,
                to,
                from,
                length,
            } => {
                let [to, from, length] =
                    [to, from, length].map(|operand| self.operand(operand).clone());
                let (to, from, length) =
                    (self.pinned(to)?, self.pinned(from)?, self.pinned(length)?);
                self.copy(&to, &from, &length, may_overlap)?;
            }
            Inst::Fill { to, byte, length } => {
                let [to, byte, length] =
                    [to, byte, length].map(|operand| self.operand(operand).clone());
                self.fill(&to, &byte, &length)?;
            }
            Inst::Atomic => {
                let site = self.engine.program.code_sites[self.state.pc()];
                self.state.thread_mut().pc += 1;
                return self.before_atomic(site);
            }
            Inst::Caveat(ref caveat) => self.heed(caveat),
            Inst::VaStart { list } => self.start_varargs(list)?,

            Inst::Jump { edge } => {
                self.take_edge(edge);
                return Ok(());
            }
            Inst::Branch {
                condition,
                on_true,
                on_false,
            } => return self.branch(condition, on_true, on_false),
            Inst::Switch(ref switch) => return self.switch(switch),
            Inst::Call(ref call) => return self.call(call),
            Inst::Return {
                ref values,
                noundef,
            } => return self.return_from_call(values, noundef),
            // Unwinding has written its registers.
            Inst::LandingPad(_) => {}
            Inst::Resume { exception, .. } => return self.unwind(&self.operand(exception).clone()),
            Inst::Trap(ref trap) => return Err(trap_fault(trap).into()),
        }
        self.state.thread_mut().pc += 1;
        Ok(())
    }
}

fn trap_fault(trap: &Trap) -> Fault {
    match trap {
        Trap::Unreachable => {
            Fault::new(FaultKind::Execution, "reached \"unreachable\" instruction")
        }
        Trap::Abort => Fault::new(FaultKind::Abort, "abort failure"),
        Trap::IllegalLabel => Fault::new(FaultKind::Execution, "indirectbr: illegal label address"),
        Trap::FalseAssumption => Fault::new(
            FaultKind::Execution,
            "__builtin_assume of a false condition",
        ),
        Trap::Unsupported(what) => Fault::unsupported(&**what),
    }
}
