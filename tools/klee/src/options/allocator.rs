//! KLEE's options for its allocator. There is one allocator here, and it never reuses an address.

use std::str::FromStr;

use klee_cli as cli;
use klee_core::Config;
use klee_module::RegionStarts;

use super::semantics::MEMORY;
use super::unless_zero;

const PAGE_SIZE: u64 = 4096;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = MEMORY)]
pub struct AllocatorOptions {
    /// Say where the regions of memory are. Addresses depend on the path alone even if this is off.
    #[arg(long, hide = true)]
    kdalloc: Option<bool>,
    /// Start the read-only variables at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", hide = true)]
    kdalloc_constants_start_address: Option<PageAddress>,
    /// Start the writable variables at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", hide = true)]
    kdalloc_globals_start_address: Option<PageAddress>,
    /// Start the heap at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", hide = true)]
    kdalloc_heap_start_address: Option<PageAddress>,
    /// Start the stack at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", hide = true)]
    kdalloc_stack_start_address: Option<PageAddress>,
}

#[derive(Clone, Copy, Debug)]
struct PageAddress(u64);

impl FromStr for PageAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match cli::unsigned::<u64>(text)? {
            address if address.is_multiple_of(PAGE_SIZE) => Ok(Self(address)),
            _ => Err(format!("'{text}' is not page aligned!")),
        }
    }
}

impl AllocatorOptions {
    pub fn apply(&self, config: &mut Config) {
        let start = |address: Option<PageAddress>| unless_zero(address?.0);
        let starts = RegionStarts {
            constants: start(self.kdalloc_constants_start_address),
            globals: start(self.kdalloc_globals_start_address),
            heap: start(self.kdalloc_heap_start_address),
            stack: start(self.kdalloc_stack_start_address),
        };
        config.module.region_starts = starts;
        // Whoever asks for anything of the allocator is told what it does.
        config.debug.describe_allocator =
            self.kdalloc.is_some() || starts != RegionStarts::default();
    }
}
