//! Code that has no harness: functions, patches and firmware.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use klee_cli::FIRST_TOPIC;
use klee_core::Config;
use klee_driver::{Functions, Request};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Functions, patches and firmware")]
pub struct FunctionOptions {
    /// Check this function for all arguments, with a harness that klee writes. Where several have the
    /// name, give FILE:NAME, NAME(TYPES) or more of its path.
    #[arg(long, value_name = "NAME", help_heading = FIRST_TOPIC)]
    function: Option<String>,
    /// Check every public function, on all cores, within --max-time or else 60 s.
    #[arg(long)]
    all_functions: bool,
    /// Give --function only the arguments for which this expression of its language is true.
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// Compare --function with its new version or its Rust port in this source file, or its old one at this git revision.
    #[arg(long, value_name = "VERSION")]
    pub against: Option<OsString>,
    /// Follow up to N pointers in a row from an argument, as along a list.
    #[arg(long, value_name = "N", default_value_t = Functions::default().max_links)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=64))]
    max_links: u32,
    /// Write the harness of --function to this new file.
    #[arg(long, value_name = "FILE")]
    save_harness: Option<PathBuf>,
    /// Aim at the lines that this applied patch changes, or that differ from this git revision, and report on each.
    #[arg(long, value_name = "PATCH")]
    diff: Option<OsString>,
    /// Give all the time of --diff to the program's entry, and call no changed function directly.
    #[arg(long)]
    no_direct_calls: bool,
    /// Compile for this target, such as thumbv7em-none-eabi, aarch64-none-elf or riscv32-unknown-elf.
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Declare memory-mapped registers, as in 0x40011000:0x400. Each volatile read of one is a new input.
    #[arg(long, value_name = "ADDRESS:SIZE", value_delimiter = ',', value_parser = parse_range)]
    mmio: Vec<Range<u64>>,
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let number = |word: &str| match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    };
    let range = text.split_once(':').and_then(|(start, size)| {
        let start = number(start)?;
        Some(start..start.checked_add(number(size)?)?)
    });
    let range = range.filter(|it| !it.is_empty() && it.end - it.start < 1 << 32);
    range.ok_or_else(|| {
        "expected an address and a size of under 4 GiB, as in 0x40011000:0x400".into()
    })
}

impl FunctionOptions {
    pub fn add_to(&self, mut request: Request) -> Request {
        let target = self
            .target
            .iter()
            .map(|triple| format!("--target={triple}").into());
        request.sources.flags.extend(target);
        request.patch.clone_from(&self.diff);
        request.allows_direct_calls = !self.no_direct_calls;
        request.functions = Functions {
            name: self.function.clone(),
            are_all_wanted: self.all_functions,
            assumptions: self.assume.clone(),
            against: self.against.clone(),
            max_links: self.max_links,
            harness_file: self.save_harness.clone(),
            fitted_length: None,
        };
        request
    }

    /// Ranges that overlap or touch become one.
    pub fn apply(&self, config: &mut Config) {
        let (mut ranges, joined) = (self.mmio.clone(), &mut config.module.registers);
        ranges.sort_by_key(|range| range.start);
        for range in ranges {
            match joined.last_mut().filter(|last| last.end >= range.start) {
                Some(last) => last.end = last.end.max(range.end),
                None => joined.push(range),
            }
        }
        // A loop that polls a register has endless paths, unless those that repeat a state are pruned.
        config.output.only_covering_new |=
            !joined.is_empty() && !config.output.are_kept_tests_chosen;
    }
}
