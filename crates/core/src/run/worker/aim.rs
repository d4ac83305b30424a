//! What a worker does about the lines that its run is aimed at, apart from searching for them.

use super::Worker;

impl Worker<'_> {
    /// Called between turns. Waits while the run's detour is taken.
    pub(super) fn review_aim(&self) {
        let (engine, image) = (self.engine, &self.engine.image);
        let limits = &image.config.limits;
        if limits.halt_at_aim && image.aim.is_reached(|it| engine.coverage.is_covered(*it)) {
            engine.halt.request();
        }
        if limits.detour.is_some() {
            drop(engine.pause.read());
        }
    }
}
