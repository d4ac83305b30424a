//! The corpus of a libFuzzer harness, and the options that its [flags](super::fuzzer_flags) become.

use std::path::PathBuf;

use klee_cli::TimeSpan;
use klee_core::Config;
use klee_core::config::Limits;
use klee_driver::Fuzzing;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Corpus")]
pub struct FuzzingOptions {
    /// Start from the raw inputs in this directory; the first one is created, and gets the new
    /// inputs. Or run only this file. After sources, a path needs no option.
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// Try the words of this libFuzzer dictionary in the inputs. Also -dict=FILE.
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    /// Halt after N paths, each input of the corpus counting as one. The whole corpus is always
    /// run, so 0 runs only that. Also -runs=N.
    #[arg(long, value_name = "N")]
    max_runs: Option<u64>,
    /// End a path whose instructions have taken this long, with a timeout.err; 0 is never. Also
    /// -timeout=SECONDS.
    #[arg(long, value_name = "TIME", default_value_t = Limits::default().path_time.into())]
    max_path_time: TimeSpan,
    /// Also write the input of each bug to PREFIX followed by crash- and its SHA-1. Also
    /// -artifact_prefix=PREFIX.
    #[arg(long, value_name = "PREFIX")]
    artifact_prefix: Option<PathBuf>,
    /// Use this seed, and say so. It is what -seed=0 becomes.
    #[arg(long, value_name = "N", hide = true)]
    generated_seed: Option<u64>,
    /// Note that this flag of libFuzzer was given, and has no effect.
    #[arg(long, value_name = "NAME", hide = true)]
    unused_fuzzer_flag: Vec<String>,
}

impl FuzzingOptions {
    pub fn to_request(&self) -> Fuzzing {
        Fuzzing {
            corpus: self.corpus.clone(),
            dictionary: self.dictionary.clone(),
            runs: self.max_runs,
            artifact_prefix: self.artifact_prefix.clone(),
        }
    }

    pub fn apply(&self, config: &mut Config) {
        config.limits.path_time = self.max_path_time.limit();
        config.search.random_seed = self.generated_seed.unwrap_or(config.search.random_seed);
    }

    pub fn notes(&self) -> Vec<String> {
        let unused = self.unused_fuzzer_flag.iter();
        let unused = unused.map(|name| format!("libFuzzer's -{name} has no effect in this engine"));
        let seed = (self.generated_seed).map(|seed| format!("running with -seed={seed}"));
        unused.chain(seed).collect()
    }
}
