//! Chooses among items whose number is not known in advance.

/// How many distinct questions each solver gets before it starts to skip some.
#[derive(Clone, Copy, Debug)]
pub struct Quotas {
    pub boolector: u64,
    /// The quota of the second solver, among the queries that Boolector gets.
    pub second: u64,
}

/// Takes all of the first `quota` items, every second of the next `quota`, then every third, and so on.
pub struct Sample {
    quota: u64,
    seen: u64,
}

impl Sample {
    pub fn new(quota: u64) -> Self {
        Self { quota, seen: 0 }
    }

    pub fn takes_next(&mut self) -> bool {
        self.seen += 1;
        self.quota > 0 && self.seen.is_multiple_of(self.seen.div_ceil(self.quota))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_items_are_taken_ever_more_rarely() {
        let mut sample = Sample::new(4);
        let taken: Vec<_> = (1..=16).filter(|_| sample.takes_next()).collect();
        assert_eq!(taken, [1, 2, 3, 4, 6, 8, 9, 12, 16]);
    }
}
