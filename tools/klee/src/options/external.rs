//! Calls to functions that have no bitcode.

use klee_cli::TimeSpan;
use klee_core::config::{ExternalCalls, ExternalConfig, ExternalWarnings};

use super::{name_in, one_of};

const POLICIES: &[(&str, ExternalCalls)] = &[
    ("none", ExternalCalls::None),
    ("concrete", ExternalCalls::Concrete),
    ("all", ExternalCalls::All),
    ("over-approx", ExternalCalls::OverApproximate),
];

const WARNINGS: &[(&str, ExternalWarnings)] = &[
    ("none", ExternalWarnings::None),
    ("once-per-function", ExternalWarnings::OncePerFunction),
    ("all", ExternalWarnings::All),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "External calls")]
pub struct ExternalOptions {
    /// Which undefined functions run natively: none, those with concrete arguments, all with their
    /// arguments fixed, or all on example values that stay unconstrained.
    #[arg(long, value_name = "POLICY")]
    #[arg(value_parser = one_of(POLICIES))]
    #[arg(default_value = name_in(POLICIES, ExternalConfig::default().policy))]
    external_calls: ExternalCalls,
    /// Keep native calls from changing files and reaching the network. On unless --compat is given.
    #[arg(long)]
    confine_external_calls: Option<bool>,
    /// How often to warn of a native call.
    #[arg(long, value_name = "WHEN")]
    #[arg(value_parser = one_of(WARNINGS))]
    #[arg(default_value = name_in(WARNINGS, ExternalConfig::default().warnings))]
    external_call_warnings: ExternalWarnings,
    /// At the start, also warn of the undefined symbols that are harmless.
    #[arg(long)]
    warn_all_external_symbols: bool,
    /// End a path whose native call takes longer than this; 0 waits for ever.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = ExternalConfig::default().time_limit.into())]
    max_external_call_time: TimeSpan,
}

impl ExternalOptions {
    pub fn to_config(&self, compat: bool) -> ExternalConfig {
        ExternalConfig {
            policy: self.external_calls,
            warnings: self.external_call_warnings,
            warn_all_symbols: self.warn_all_external_symbols,
            is_confined: self
                .confine_external_calls
                .unwrap_or(!compat && ExternalConfig::default().is_confined),
            time_limit: self.max_external_call_time.limit(),
        }
    }
}
