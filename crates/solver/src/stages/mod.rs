//! The steps of the chain, from the cheapest to the most general.
//!
//! Invariant: each is declared once, in the table below, which gives it its place in the order,
//! its switch and its row in the statistics.

mod algebra;
mod backtracking;
mod byte_sets;
mod cache;
mod detached;
mod diagrams;
mod enumeration;
mod guesses;
mod narrowing;
mod outline;
mod parity;
mod ranges;
mod relaxation;
mod repair;
mod scan;
mod sums;
mod tables;
mod window;

use crate::blast::BitBlasting;
use crate::stage::Stage;

/// A row is a variant, its name, and a function from the SAT conflict budget to the stage.
macro_rules! stages {
    ($($(#[$doc:meta])* $kind:ident $name:literal => $create:expr,)*) => {
        /// A step of the chain.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum StageKind {
            $($(#[$doc])* $kind,)*
            /// The back end, which is always there.
            Backend,
        }

        impl StageKind {
            pub const ALL: [Self; [$($name),*].len() + 1] = [$(Self::$kind,)* Self::Backend];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                    Self::Backend => "back end",
                }
            }

            /// `None` for the back end, which the configuration chooses.
            pub(crate) fn create(self, conflict_budget: u32) -> Option<Box<dyn Stage>> {
                match self {
                    $(Self::$kind => {
                        let create: fn(u32) -> _ = $create;
                        Some(Box::new(create(conflict_budget)))
                    })*
                    Self::Backend => None,
                }
            }
        }
    };
}

stages! {
    /// The values left for each input byte.
    ByteSets "byte-sets" => |_| byte_sets::ByteSets,
    /// Comparisons of one term with constants.
    Ranges "ranges" => |_| ranges::Ranges,
    /// Earlier answers and unsatisfiable subsets.
    Cache "cache" => |_| cache::Cache::default(),
    /// Equations, multiplied out.
    Algebra "algebra" => algebra::Algebra::new,
    /// A long sum of parts that each depend on one byte.
    Sums "sums" => |_| sums::Sums::default(),
    /// Every value of a few bytes.
    Enumeration "enumeration" => |_| enumeration::Enumeration::default(),
    /// Recent solutions, and the path's model with a few bytes changed.
    Guesses "guesses" => |_| guesses::Guesses::default(),
    /// Equations of exclusive ors, by Gaussian elimination.
    Parity "parity" => |_| parity::Parity::default(),
    /// The query without its large constraints, which are repaired afterwards.
    Relaxation "relaxation" => relaxation::Relaxation::new,
    /// The outermost parts of a goal on very many bytes.
    Outline "outline" => outline::Outline::new,
    /// A goal on very many bytes, of which only the last ones may change.
    Window "window" => window::Window::new,
    /// Reads of a large table of known values.
    Tables "tables" => tables::Tables::new,
    /// Bit-blasting into incremental CaDiCaL.
    Sat "sat" => BitBlasting::new,
    /// Every state of a loop that scans the input.
    Scan "scan" => scan::Scan::new,
    /// A search over whole values, for many variables with few values each.
    Backtracking "backtracking" => backtracking::Backtracking::new,
    /// A decision diagram for each bit, for a query on few bytes.
    Diagrams "diagrams" => |_| diagrams::Diagrams::default(),
}

impl StageKind {
    /// Whether it may run a search of its own, which a solver that the user has chosen should do.
    pub fn searches(self) -> bool {
        use StageKind::{Algebra, Backend, Outline, Relaxation, Tables, Window};
        matches!(self, Algebra | Relaxation | Outline | Window | Tables)
            || self.is_core() && self != Backend
    }

    /// Whether this is a search, which KLEE's statistics and logs call the (core) solver. These
    /// come last.
    pub fn is_core(self) -> bool {
        matches!(
            self,
            Self::Sat | Self::Scan | Self::Backtracking | Self::Diagrams | Self::Backend
        )
    }
}
