//! Each thread's `errno`, which is an object from its first use on.

use super::{Arguments, Builtin, Returned};
use crate::executor::Executor;
use crate::memory::{Blank, ObjectKind, Origin};
use crate::stop::Flow;
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__errno_location"], 0, errno_location),
    Builtin::new(&["klee_get_errno"], 0, |executor, _| {
        Ok(Returned::Value(executor.errno()?, 32))
    }),
];

fn errno_location(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let origin = executor.errno_object()?;
    Ok(args.result(executor.state.memory.object(origin).pointer()))
}

impl Executor<'_> {
    fn errno_object(&mut self) -> Flow<Origin> {
        if let Some(origin) = self.state.thread().errno {
            return Ok(origin);
        }
        let origin = self
            .allocate(ObjectKind::Static, 4.into(), 4, Blank::Zero)?
            .origin;
        self.state.thread_mut().errno = Some(origin);
        Ok(origin)
    }

    pub fn errno(&mut self) -> Flow<Value> {
        let origin = self.errno_object()?;
        Ok(self
            .state
            .memory
            .object(origin)
            .contents
            .load(self.algebra(), 0, 4))
    }

    pub fn set_errno(&mut self, error: i32) -> Flow {
        let origin = self.errno_object()?;
        self.state
            .memory
            .object_mut(origin)
            .contents
            .store_bytes(0, &error.to_le_bytes());
        Ok(())
    }
}
