//! What the runtime of Rust programs needs (`runtime/rust/kani/engine.rs`).

use klee_memory::{Blank, Contents};

use super::declaration::{Arguments, Builtin, Returned};
use crate::machine::Machine;
use crate::stop::Flow;

pub(super) const BUILTINS: &[Builtin] = &[Builtin::new(&["__klee_follow_model"], 0, follow_model)];

/// Restricts the path to the one input that its model stands for. That is no loss, since the
/// caller goes on only to word a finding that holds for all inputs of the path.
fn follow_model(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    let inputs = Vec::from_iter(machine.state.condition.inputs().objects().iter().cloned());
    for input in inputs {
        let (mut contents, size) = (
            Contents::new(Blank::Zero),
            input.bytes_in(machine.model()).len(),
        );
        contents.store_array(0, size as u64, input.array, 0);
        for offset in 0..size as u64 {
            if let Some(byte) = contents.load(machine.algebra(), offset, 1).as_term() {
                let (_, is_example) = machine.example_of(byte);
                machine.assume(&is_example)?;
            }
        }
    }
    Ok(Returned::Nothing)
}
