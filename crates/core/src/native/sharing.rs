//! Notices when a path uses state that another path has left in their common process.
//!
//! Invariant: a library's state is opaque, so any call that is not known to be stateless counts as
//! both a use and a change. A path sees only its own changes if the process has counted no more
//! than the path knows of.

use super::connection::Connection;
use super::{may_be_host_address, symbols};
use crate::executor::Executor;

/// Counts of the calls that may have changed a process.
#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    all: u64,
    /// Those of the settings that even a stateless function depends on, such as the locale.
    settings: u64,
}

impl Executor<'_> {
    /// Accounts for a call that is about to be made. A path that is being rebuilt has no
    /// `connection`.
    pub(super) fn note_shared_state(
        &mut self,
        connection: Option<&mut Connection>,
        name: &str,
        is_foreign: bool,
    ) {
        let is_stateful = match is_foreign {
            true => !symbols::is_stateless_in_cxx(name),
            false => !symbols::is_stateless(name),
        };
        let known = self.state.extras().native.changes;
        let is_overtaken = connection.is_some_and(|Connection { changes, .. }| {
            let is_overtaken =
                changes.settings != known.settings || is_stateful && changes.all != known.all;
            if is_stateful {
                changes.all += 1;
                changes.settings += u64::from(symbols::changes_settings(name));
                self.state.extras_mut().native.changes = *changes;
            }
            is_overtaken
        });
        if self.choose(|_| is_overtaken) {
            self.note_approximation(format!(
                "external call {name} may use state that another path has changed"
            ));
        }
    }

    /// Whether a library may have given the path `address` as that of one of its functions.
    pub fn may_be_native_function(&self, address: u64) -> bool {
        let native = &self.state.extras().native;
        may_be_host_address(address) && (native.connection.is_some() || native.has_library_state)
    }
}
