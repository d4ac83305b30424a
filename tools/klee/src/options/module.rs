//! How the module is transformed before it runs.

use klee_core::Config;
use klee_core::config::OutputConfig;
use klee_module::{LoadConfig, SwitchType};

use super::{name_in, one_of};

const SWITCH_TYPES: &[(&str, SwitchType)] = &[
    ("internal", SwitchType::Internal),
    ("simple", SwitchType::Simple),
    ("llvm", SwitchType::Llvm),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Module")]
pub struct ModuleOptions {
    /// Run LLVM's optimisations first. This changes the number of paths.
    #[arg(long)]
    optimize: bool,
    /// Do not inline under --optimize.
    #[arg(long)]
    disable_inlining: bool,
    /// Let --optimize change functions that call a klee_ function.
    #[arg(long, hide = true)]
    #[arg(default_value_t = LoadConfig::default().klee_call_optimisation)]
    klee_call_optimisation: bool,
    /// Drop symbols and debug information under --optimize.
    #[arg(long, hide = true)]
    strip_all: bool,
    /// Drop debug information under --optimize.
    #[arg(long, hide = true)]
    strip_debug: bool,
    /// Call FUNCTION in place of each function whose whole name matches the regular expression.
    #[arg(long, value_name = "PATTERN:FUNCTION")]
    function_alias: Vec<String>,
    /// Run a switch as one fork for each destination, as a chain of comparisons, or as a binary
    /// search.
    #[arg(long, value_name = "TYPE")]
    #[arg(value_parser = one_of(SWITCH_TYPES))]
    #[arg(default_value = name_in(SWITCH_TYPES, LoadConfig::default().switch_type))]
    switch_type: SwitchType,
    /// Do not verify the IR.
    #[arg(long, hide = true)]
    disable_verify: bool,
    /// Verify the IR after each optimisation pass.
    #[arg(long, hide = true)]
    verify_each: bool,
    /// Write the final module as text, to assembly.ll. run.stats and run.istats imply it.
    #[arg(long)]
    #[arg(default_value_t = OutputConfig::default().source)]
    output_source: bool,
    /// Write the final module as bitcode, to final.bc.
    #[arg(long)]
    output_module: bool,
}

impl ModuleOptions {
    pub fn apply(&self, config: &mut Config) {
        let module = &mut config.module;
        module.optimize = self.optimize;
        module.disable_inlining = self.disable_inlining;
        module.klee_call_optimisation = self.klee_call_optimisation;
        module.strip_all = self.strip_all;
        module.strip_debug = self.strip_debug;
        module.function_aliases.clone_from(&self.function_alias);
        module.switch_type = self.switch_type;
        module.disable_verify = self.disable_verify;
        module.verify_each = self.verify_each;
        module.keep_bitcode = self.output_module;
        config.output.source = self.output_source;
    }
}
