//! Notices when a path uses state that another path has left in their common process.
//!
//! Invariant: a library's state is opaque, so any call that is not known to be stateless counts as
//! both a use and a change. A path sees only its own changes if the process has counted no more
//! than the path knows of.

use super::{policy, symbols};
use crate::machine::Machine;
use crate::state::{Connection, LibraryState};
use crate::summary::Loss;

/// Accounts for a call that is about to be made. A path that is being rebuilt has no
/// `connection`.
pub(super) fn note_shared_state(
    machine: &mut Machine,
    connection: Option<&mut Connection>,
    name: &str,
    is_foreign: bool,
) {
    let is_stateful = match is_foreign {
        true => !symbols::is_stateless_in_cxx(name),
        false => !symbols::is_stateless(name),
    };
    let known = machine.state.process.extras.native.changes;
    let is_overtaken = connection.is_some_and(|Connection { changes, .. }| {
        let is_overtaken =
            changes.settings != known.settings || is_stateful && changes.all != known.all;
        if is_stateful {
            changes.all += 1;
            changes.settings += u64::from(symbols::changes_settings(name));
            machine.state.process.extras.make_mut().native.changes = *changes;
        }
        is_overtaken
    });
    if machine.choose(|_| is_overtaken) {
        policy::note_approximation(
            machine,
            format!("external call {name} may use state that another path has changed"),
        );
    }
}

/// Notes that the path's native process may now hold state that later calls depend on.
pub(super) fn note_library_state(machine: &mut Machine) {
    let native = &machine.state.process.extras.native;
    let (before, had_state) = (native.library_state, native.has_library_state);
    // Logged, so that a path that is rebuilt once more still knows.
    let misleads = machine.choose(|_| before != LibraryState::Intact);
    let after = match machine.state.condition.is_replaying() {
        true => LibraryState::LostAtCheckpoint,
        false => LibraryState::Intact,
    };
    if had_state && before == after && !misleads {
        return;
    }
    if before == LibraryState::LostAtCheckpoint {
        machine.lose(Loss::LeftOut(
            "state of native libraries lost at a checkpoint".into(),
        ));
    }
    let native = &mut machine.state.process.extras.make_mut().native;
    (native.has_library_state, native.library_state) = (true, after);
    native.is_misled |= misleads;
}
